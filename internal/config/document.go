package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// document gathers the faults that are found as its nodes are read.
type document struct {
	file string
	// expand turns ${NAME} on.
	expand   bool
	files    Files
	mappings []*node
	faults   Faults
}

func (d *document) root(value *yaml.Node) *node { return d.node("", value.Line, value) }

// finish reports the keys that nobody asked for, and returns all faults.
func (d *document) finish() error {
	for _, n := range d.mappings {
		n.suggestKeys()
		n.reportUnknownKeys()
	}
	if len(d.faults) == 0 {
		return nil
	}
	slices.SortStableFunc(d.faults, func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
	return d.faults
}

var (
	syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	// anchorName may be a secret that began with an asterisk.
	anchorName = regexp.MustCompile(`anchor '.*'`)
)

// usualCauses explain syntax errors better than the parser does.
var usualCauses = []struct{ sign, cure string }{
	{"(?m)^```", "remove the ``` lines"},
	{`(?m)^\s*//`, "JSON has no comments, and YAML's start with #"},
	{`[:-]\x{a0}|(?m)^ *\x{a0}`, "replace non-breaking spaces with plain ones"},
	{`(?m)^[^#"'\n]*[^$][{\[][^#"'\n]*\$\{`, `between { } or [ ], put a variable in quotes: "${NAME}"`},
	{`^\s*[^{\s](?s:.*)\n *\t`, "indent YAML with spaces, not tabs"},
}

func asUTF8(data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	return data, err
}

// ParseFile reads YAML or JSON, in UTF-8 or with a byte order mark. Its error may be Faults.
func ParseFile(name string, data []byte) (*yaml.Node, error) {
	data, err := asUTF8(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if json.Valid(data) {
		return parseJSON(data), nil
	}
	var found []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, Faults{syntaxFault(name, data, err)}
		}
		if top := doc.Content[0]; top.Tag != nullTag {
			found = append(found, top)
		}
	}
	switch len(found) {
	case 0:
		return nil, Faults{{File: name, Message: "the file is empty"}}
	case 1:
		return found[0], nil
	}
	return nil, Faults{{File: name, Line: found[1].Line, Message: "a second YAML document starts here", Suggestion: "remove the --- above it"}}
}

func syntaxFault(name string, data []byte, err error) Fault {
	fault := Fault{File: name, Message: "the file is not valid YAML or JSON"}
	if m := syntaxError.FindStringSubmatch(err.Error()); m != nil {
		fault.Line, _ = strconv.Atoi(m[1])
		fault.Message += ": " + anchorName.ReplaceAllString(m[2], "anchor")
	}
	for _, cause := range usualCauses {
		if regexp.MustCompile(cause.sign).Match(data) {
			fault.Suggestion = cause.cure
			break
		}
	}
	return fault
}

// parseJSON turns valid JSON into YAML nodes. The YAML parser refuses some
// JSON, such as escaped surrogate pairs.
func parseJSON(data []byte) *yaml.Node {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	open := []*yaml.Node{{}}
	line, counted := 1, int64(0)
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		line += bytes.Count(data[counted:decoder.InputOffset()], []byte("\n"))
		counted = decoder.InputOffset()
		n, parent := &yaml.Node{Line: line}, open[len(open)-1]
		switch token {
		case json.Delim('}'), json.Delim(']'):
			open = open[:len(open)-1]
			continue
		case json.Delim('{'):
			n.Kind, open = yaml.MappingNode, append(open, n)
		case json.Delim('['):
			n.Kind, open = yaml.SequenceNode, append(open, n)
		case nil:
			n.Kind, n.Tag = yaml.ScalarNode, nullTag
		default:
			n.Kind, n.Value = yaml.ScalarNode, fmt.Sprint(token)
			if _, ok := token.(string); ok {
				n.Style = yaml.DoubleQuotedStyle
			}
		}
		parent.Content = append(parent.Content, n)
	}
	return open[0].Content[0]
}
