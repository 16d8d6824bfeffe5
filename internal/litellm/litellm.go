// Package litellm converts the configuration of a LiteLLM proxy to the gateway's.
package litellm

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"drover/internal/config"
)

// Result is a converted configuration.
type Result struct {
	// Config is YAML.
	Config string `json:"config"`
	// Variables must be set for Config to load.
	Variables []string `json:"variables"`
	// Notes say what was not carried, or was changed on the way. They quote no key or URL.
	Notes config.Faults `json:"notes"`
}

// converter holds one pass over a file.
type converter struct {
	name string
	// rehearsal puts a sample in each variable's place, so that the result can be checked anywhere.
	rehearsal bool

	out file
	// library is the file's litellm_settings.
	library     *value
	groups      map[string]*model
	credentials map[string]*value
	// catchAlls are the entries that serve any model of any maker.
	catchAlls []*value
	// defaults are the file's own environment_variables.
	defaults  map[string]string
	variables map[string]bool
	mappings  []*value
	notes     config.Faults
}

// Convert reads a LiteLLM file, and those that it includes. Even with an error, there may be notes.
func Convert(name string, data []byte) (Result, error) {
	top, err := config.ParseFile(name, data)
	if err != nil {
		return Result{}, err
	}
	result, err := (&converter{name: name}).convert(top)
	if err != nil {
		return result, err
	}
	rehearsal, err := (&converter{name: name, rehearsal: true}).convert(top)
	if err != nil {
		return result, err
	}
	_, err = config.Parse("the result", []byte(rehearsal.Config))
	if faults, ok := errors.AsType[config.Faults](err); ok {
		for i := range faults {
			faults[i].Line = 0 // Nobody sees the rehearsal's lines.
		}
	}
	return result, err
}

func (c *converter) convert(top *yaml.Node) (Result, error) {
	c.groups, c.credentials = map[string]*model{}, map[string]*value{}
	c.defaults, c.variables = map[string]string{}, map[string]bool{}
	root := c.value(c.name, "", top.Line, top)
	if err := c.include(root); err != nil {
		return Result{}, err
	}
	c.library = root.get("litellm_settings")
	c.readEnvironment(root.get("environment_variables"))
	for _, entry := range root.get("credential_list").items() {
		entry.get("credential_info") // It only describes.
		c.credentials[entry.get("credential_name").text()] = entry.get("credential_values")
	}
	list := root.get("model_list")
	c.readModels(list.items())
	if c.out.Providers == nil {
		return Result{Notes: c.sortedNotes()}, config.Faults{{
			File: c.name, Path: list.path, Message: "is missing, or has no entry that can be carried", Suggestion: "see docs/litellm.md for what can",
		}}
	}
	c.readSettings(root)
	for _, entry := range root.get("guardrails").items() {
		c.readGuardrail(entry)
	}
	for _, v := range c.mappings {
		v.noteUnread()
	}
	result := Result{Variables: append([]string{}, slices.Sorted(maps.Keys(c.variables))...), Notes: c.sortedNotes()}
	var err error
	result.Config, err = c.out.encode(result.Variables)
	return result, err
}

// sortedNotes drops repeats, which a shared credential makes.
func (c *converter) sortedNotes() config.Faults {
	slices.SortFunc(c.notes, func(a, b config.Fault) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.String(), b.String()))
	})
	return append(config.Faults{}, slices.Compact(c.notes)...)
}
