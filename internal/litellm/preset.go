package litellm

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"drover/internal/config"
)

// ownFields are parameters that LiteLLM passes on as they are, and that only servers with OpenAI's APIs take.
var ownFields = []string{"logit_bias", "min_p", "repetition_penalty", "chat_template_kwargs", "dimensions"}

// readPreset carries the parameters that an entry adds to each call.
func (c *converter) readPreset(params *value, mode string, p *provider) (defaults, extra map[string]any) {
	defaults, extra = map[string]any{}, map[string]any{}
	isChat := mode == "" || mode == "chat" || mode == "responses"
	for _, field := range params.keys() {
		switch {
		case isChat && slices.Contains(config.DefaultFields, field):
			c.carryField(defaults, "defaults", field, params.get(field))
		case slices.Contains(ownFields, field) && !slices.Contains([]string{"anthropic", "gemini", "bedrock", "vertex"}, p.Type):
			c.carryField(extra, "extra_body", field, params.get(field))
		}
	}
	if defaults["max_tokens"] != nil && defaults["max_completion_tokens"] != nil {
		params.get("max_tokens").drop("", "max_completion_tokens wins")
		delete(defaults, "max_tokens")
	}
	written := params.get("extra_body")
	for _, field := range written.keys() {
		c.carryField(extra, "extra_body", field, written.get(field))
	}
	return defaults, extra
}

// carryField enters a field that the gateway would take under a model's key, and notes any other.
func (c *converter) carryField(into map[string]any, key, field string, v *value) {
	if !v.given() {
		return
	}
	budget := maxFreeValues
	carried := v.freeForm(&budget)
	if budget < 0 {
		v.drop("", "it has more than %d values", maxFreeValues)
		return
	}
	// A variable's value is not known yet, so only check can judge it.
	if fault := faultIn(key, field, carried); fault != nil && v.variableName() == "" {
		v.drop(fault.Suggestion, "%s", strings.TrimSpace(strings.Replace(fault.Path, key+"."+field, "it", 1)+" "+fault.Message))
		return
	}
	if c.rehearsal && v.variableName() != "" {
		return
	}
	into[field] = carried
}

func faultIn(key, field string, value any) *config.Fault {
	text, err := yaml.Marshal(map[string]any{key: map[string]any{field: value}})
	if err != nil {
		return &config.Fault{Path: field, Message: "cannot be written as YAML"}
	}
	if faults := config.CheckPreset(text); len(faults) > 0 {
		return &faults[0]
	}
	return nil
}

// maxFreeValues bounds a value that YAML's aliases can blow up, or make endless.
const maxFreeValues = 4096

// freeForm carries a value of any shape, with the order of its keys, and takes what it holds from a budget.
func (v *value) freeForm(budget *int) *yaml.Node {
	*budget--
	switch {
	case !v.given() || *budget < 0:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
	case v.isMapping():
		mapping, keys := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}, v.keys()
		slices.SortStableFunc(keys, func(a, b string) int { return v.get(a).compare(v.get(b)) })
		for _, key := range keys {
			mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, v.get(key).freeForm(budget))
		}
		return mapping
	case v.node.Kind == yaml.SequenceNode:
		list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, item := range v.items() {
			list.Content = append(list.Content, item.freeForm(budget))
		}
		return list
	case v.variableName() != "":
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: v.carry("sample")}
	case v.node.ShortTag() == "!!str":
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: literal(v.node.Value), Style: yaml.DoubleQuotedStyle}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: v.node.Value}
}

// compare orders two values by their place in the file.
func (v *value) compare(other *value) int {
	if v.line != other.line || !v.given() || !other.given() {
		return v.line - other.line
	}
	return v.node.Column - other.node.Column
}
