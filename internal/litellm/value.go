package litellm

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"drover/internal/config"
)

// value is a place in LiteLLM's file, which may be empty. Where the gateway's own
// reader finds a fault, this one makes a note and goes on without the value.
// Keys that nobody asks for are noted too, so nothing is dropped in silence.
type value struct {
	c    *converter
	file string
	path string
	line int
	// node is nil for a value that is absent or null.
	node    *yaml.Node
	members map[string]*value
	// continued holds the lists of included files that follow this one.
	continued []*value
	read      bool
	// dropped is set once a note covers the whole value.
	dropped bool
	parent  *value
}

func (c *converter) value(file, path string, line int, node *yaml.Node) *value {
	if node != nil && node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node != nil && node.Tag == "!!null" {
		node = nil
	}
	return &value{c: c, file: file, path: path, line: line, node: node}
}

func (v *value) given() bool { return v.node != nil }

// or returns v if it is there, else the other.
func (v *value) or(other *value) *value {
	if !v.given() {
		return other
	}
	if other.given() && (other.node.Kind != yaml.ScalarNode || other.node.Value != v.node.Value) {
		other.drop("", "%s wins", v.path)
	}
	return v
}

func (v *value) note(suggestion, format string, args ...any) {
	path := v.path
	if path == "" {
		path = "the top level"
	}
	v.c.notes = append(v.c.notes, config.Fault{File: v.file, Line: v.line, Path: path, Message: fmt.Sprintf(format, args...), Suggestion: suggestion})
}

// drop notes why the value is not carried.
func (v *value) drop(suggestion, format string, args ...any) {
	v.dropped = true
	v.note(suggestion, "is not carried: "+format, args...)
}

func (v *value) isMapping() bool { return v.given() && v.node.Kind == yaml.MappingNode }

func (v *value) is(kind yaml.Kind, name string) bool {
	if v.given() && v.node.Kind != kind {
		v.drop("", "it must be %s", name)
	}
	return v.given() && v.node.Kind == kind
}

func (v *value) text() string {
	if !v.is(yaml.ScalarNode, "a single value") {
		return ""
	}
	return strings.TrimSpace(v.node.Value)
}

func (v *value) items() (items []*value) {
	if !v.is(yaml.SequenceNode, "a list") {
		return nil
	}
	for i, node := range v.node.Content {
		item := v.c.value(v.file, fmt.Sprintf("%s[%d]", v.path, i), node.Line, node)
		item.parent, items = v, append(items, item)
	}
	for _, more := range v.continued {
		items = append(items, more.items()...)
	}
	return items
}

func (v *value) get(key string) *value {
	v.open()
	if v.members[key] == nil {
		return v.member(key, v.line, nil)
	}
	v.members[key].read = true
	return v.members[key]
}

func (v *value) keys() []string {
	v.open()
	return slices.Sorted(maps.Keys(v.members))
}

func (v *value) member(key string, line int, node *yaml.Node) *value {
	member := v.c.value(v.file, config.PathTo(v.path, key), line, node)
	member.parent = v
	return member
}

func (v *value) open() {
	if v.members != nil {
		return
	}
	v.members = map[string]*value{}
	if v.is(yaml.MappingNode, "a mapping of keys to values") {
		v.c.mappings = append(v.c.mappings, v)
		v.gather(v.node, map[*yaml.Node]bool{})
	}
}

// gather reads as LiteLLM's parser does: the last of two equal keys wins, and "<<" fills in the rest.
func (v *value) gather(mapping *yaml.Node, visited map[*yaml.Node]bool) {
	if mapping.Kind == yaml.AliasNode {
		mapping = mapping.Alias
	}
	if visited[mapping] {
		return
	}
	visited[mapping] = true
	var merged []*yaml.Node
	if mapping.Kind == yaml.SequenceNode {
		merged = mapping.Content
	}
	for i := len(mapping.Content) - 2; i >= 0 && mapping.Kind == yaml.MappingNode; i -= 2 {
		key, node := mapping.Content[i], mapping.Content[i+1]
		switch later := v.members[key.Value]; {
		case key.Tag == "!!merge":
			merged = append(merged, node)
		case later == nil:
			v.members[key.Value] = v.member(key.Value, key.Line, node)
		case mapping == v.node:
			v.member(key.Value, key.Line, node).drop("", "line %d replaces it", later.line)
		}
	}
	for _, other := range merged {
		v.gather(other, visited)
	}
}

func (v *value) noteUnread() {
	for outer := v; outer != nil; outer = outer.parent {
		if outer.dropped {
			return
		}
	}
	for key, member := range v.members {
		// A top-level anchor is carried where it is used.
		if !member.read && member.given() && (v.path != "" || member.node.Anchor == "") {
			member.note(counterparts[key], "is not carried")
		}
	}
}

// counterparts says what takes the place of a setting that is not carried.
var counterparts = map[string]string{
	"cache":            "see policy.response_cache",
	"callbacks":        "see /metrics, traces and gateway usage",
	"cooldown_time":    "the gateway rests a failing deployment by itself",
	"database_url":     "the tables differ, so give database.url a database of its own, and make the keys again with gateway keys create",
	"drop_params":      "what a model is known to refuse is always dropped, and named in x-gateway-adjusted",
	"mcp_servers":      "see the gateway's own mcp_servers",
	"routing_strategy": "deployments are picked by weight",
	"success_callback": "see /metrics, traces and gateway usage",
}
