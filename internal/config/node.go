package config

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const nullTag, mergeTag = "!!null", "!!merge"

const notMapping = "must be a mapping of keys to values"

// node is a value in a document, or the place of one that was left out, which
// reads as zero. Reading never stops at a fault: it notes it and goes on. A key
// is made known by asking for it, so a new setting is one call of get.
type node struct {
	doc  *document
	path string
	line int
	// value is nil for a value that was left out, is null or is empty.
	value *yaml.Node
	// scalar is the text, trimmed and with its variables expanded.
	scalar, untrimmed string
	// blank is set for empty text.
	blank  bool
	failed bool

	members  []member
	children map[string]*node
	parent   *node
	list     []*node
}

type member struct{ key, value *yaml.Node }

func (d *document) node(path string, line int, value *yaml.Node) *node {
	n := &node{doc: d, path: path, line: line, value: followAlias(value)}
	switch {
	case n.value == nil:
	case n.value.Tag == nullTag:
		n.value = nil
	case n.value.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.value.Tag, "!!"):
		n.advise("put it in quotes", "starts with !, which YAML reads as a tag")
		n.value = nil
	case n.value.Kind == yaml.ScalarNode:
		n.untrimmed = n.expanded()
		if n.scalar = strings.TrimSpace(n.untrimmed); n.scalar == "" {
			n.value, n.blank = nil, true
		}
	}
	return n
}

func followAlias(value *yaml.Node) *yaml.Node {
	if value != nil && value.Kind == yaml.AliasNode {
		return value.Alias
	}
	return value
}

// variable matches an escaped "$${", a whole reference, or the start of a broken one.
var variable = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)(:-[^{}]*)?\}|file:([^{}]+)\})?`)

func (n *node) expanded() string {
	if !n.doc.expand {
		return n.value.Value
	}
	return variable.ReplaceAllStringFunc(n.value.Value, func(reference string) string {
		m := variable.FindStringSubmatch(reference)
		value, set := os.LookupEnv(m[1])
		switch {
		case reference == "$${":
			return "${"
		case m[3] != "":
			return n.fileText(m[3])
		case m[1] == "":
			n.advise("write ${NAME}, ${NAME:-default} or ${file:PATH}, or $${ for the text itself", "has a malformed variable")
		case value == "" && m[2] != "":
			return m[2][len(":-"):]
		case !set:
			n.advise("set it, or write ${"+m[1]+":-default}", "uses the variable %s, which is not set", m[1])
		}
		return value
	})
}

// given reports whether the value is there.
func (n *node) given() bool { return n.value != nil }

// present is given for a list or a mapping. Empty text there is a fault, or an
// empty variable could lift a key's budget or its list of models.
func (n *node) present() bool {
	if n.blank {
		n.advise("remove it, or give it a value", "is empty")
	}
	return n.given()
}

// or returns n if it is there, else the other.
func (n *node) or(other *node) *node {
	if n.given() {
		return n
	}
	return other
}

func (n *node) fail(format string, args ...any) { n.advise("", format, args...) }

// advise notes a fault, unless it would only follow from an earlier one.
func (n *node) advise(suggestion, format string, args ...any) {
	if n.failed || !n.given() && n.parent != nil && n.parent.failed {
		return
	}
	n.failed = true
	message := fmt.Sprintf(format, args...)
	if n.path == "" {
		message = "the top level " + message
	}
	n.doc.faults = append(n.doc.faults, Fault{n.doc.file, n.line, n.path, message, suggestion})
}

// required notes a fault if the value is not there.
func (n *node) required(what string) *node {
	if !n.given() {
		n.advise("give "+what, "is missing or empty")
	}
	return n
}

// get returns the value under a key of a mapping.
func (n *node) get(key string) *node {
	n.open()
	if n.children[key] == nil {
		child := n.doc.node(PathTo(n.path, key), n.line, nil)
		if i := slices.IndexFunc(n.members, func(m member) bool { return m.key.Value == key }); i >= 0 {
			child = n.doc.node(child.path, n.members[i].key.Line, n.members[i].value)
		}
		child.parent, n.children[key] = n, child
	}
	return n.children[key]
}

// keys lists a mapping's keys, in order.
func (n *node) keys() []string {
	n.open()
	keys := make([]string, len(n.members))
	for i, m := range n.members {
		keys[i] = m.key.Value
	}
	return keys
}

// items returns a list's values. A lone scalar counts as a list of one.
func (n *node) items() []*node {
	switch {
	case !n.present():
		return nil
	case n.value.Kind == yaml.ScalarNode:
		return []*node{n}
	case n.value.Kind == yaml.MappingNode:
		n.advise(`start each entry with "- "`, "must be a list")
		return nil
	}
	if n.list == nil {
		for i, item := range n.value.Content {
			n.list = append(n.list, n.doc.node(fmt.Sprintf("%s[%d]", n.path, i), item.Line, item))
		}
	}
	return n.list
}

func (n *node) open() {
	if n.children != nil {
		return
	}
	n.children = map[string]*node{}
	if n.present() {
		n.doc.mappings = append(n.doc.mappings, n)
		n.gather(n.value, map[*yaml.Node]bool{}, map[string]bool{})
	}
}

// gather adds a mapping's members, then those that it merges in with "<<".
func (n *node) gather(mapping *yaml.Node, visited map[*yaml.Node]bool, taken map[string]bool) {
	if mapping.Kind != yaml.MappingNode {
		n.fail(notMapping)
		return
	}
	if visited[mapping] {
		return
	}
	visited[mapping] = true
	var merged []*yaml.Node
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := followAlias(pair[0]), followAlias(pair[1])
		first, twice := lines[key.Value]
		switch {
		case key.Tag == mergeTag && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == mergeTag:
			merged = append(merged, value)
		case twice:
			n.keyNode(key).advise("keep one of them", "is given twice, first on line %d", first)
		case !taken[key.Value]:
			n.members = append(n.members, member{key, value})
			lines[key.Value], taken[key.Value] = key.Line, true
		}
	}
	for _, other := range merged {
		n.gather(followAlias(other), visited, taken)
	}
}

// keyTail is what follows a key that ran into its value, which may be a secret.
var keyTail = regexp.MustCompile(`(?s)([:=\s]).+`)

// PathTo names the place of a key within a path, as faults do.
func PathTo(path, key string) string {
	return strings.TrimPrefix(path+"."+keyTail.ReplaceAllString(key, "$1…"), ".")
}

func (n *node) keyNode(key *yaml.Node) *node {
	return n.doc.node(PathTo(n.path, key.Value), key.Line, nil)
}

// suggestKeys completes the fault of a value that is no mapping, once its keys have been asked for.
func (n *node) suggestKeys() {
	if !n.failed || n.path == "" || len(n.children) == 0 {
		return
	}
	if i := slices.Index(n.doc.faults, Fault{n.doc.file, n.line, n.path, notMapping, ""}); i >= 0 {
		n.doc.faults[i].Suggestion = "its keys are " + strings.Join(sortedKeys(n.children), ", ")
	}
}

func (n *node) reportUnknownKeys() {
	const mostReported = 20
	reported := 0
	for _, m := range n.members {
		key := m.key.Value
		// Top-level x- keys are a place to define anchors, as in Compose files.
		if n.children[key] != nil || n.path == "" && strings.HasPrefix(key, "x-") {
			continue
		}
		if reported++; reported > mostReported {
			return
		}
		suggestion := suggest(key, sortedKeys(n.children))
		switch {
		case n.path == "" && key == "model_list":
			suggestion = `convert a LiteLLM file with "gateway import litellm FILE"`
		case strings.Contains(key, ":"):
			suggestion = "put a space after the colon"
		case strings.Trim(key, "0123456789.") == "":
			suggestion = "write numbers without commas, as in 150_000 or 2.5"
		}
		n.keyNode(m.key).advise(suggestion, "is not a known key")
	}
}
