package schema

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// maxSteps bounds visits to subschemas, and so the memory of their faults. maxTime covers visits that are slow.
	maxSteps = 1 << 18
	maxTime  = time.Second
	// maxValues bounds a value, which the library needs decoded.
	maxValues = 1 << 19
	// What counts as one more step: so many items of a list, bytes of a string, or levels of the value.
	itemsPerStep, bytesPerStep, levelsPerStep = 16, 1024, 16
)

// meter ends a check, by a panic, once it has done too much or nobody waits for it.
type meter struct {
	ctx                 context.Context
	deadline            time.Time
	steps, most, weight int

	patterns     map[string]*pattern
	instructions int
}

func (m *meter) reset(ctx context.Context, most int, deadline time.Time) {
	m.ctx, m.deadline, m.steps, m.most, m.weight = ctx, deadline, 0, most, 1
}

func (m *meter) spend(steps int) {
	m.steps += steps * m.weight
	if m.steps > m.most || m.ctx.Err() != nil || time.Until(m.deadline) < 0 {
		panic(ErrTooCostly)
	}
}

// attach makes each visit to s and its subschemas count. It poses as a format,
// which is the one hook that the library calls before it descends.
func (m *meter) attach(s *jsonschema.Schema, seen map[*jsonschema.Schema]bool) error {
	if seen[s] {
		return nil
	}
	seen[s] = true
	if s.DynamicRef != nil || s.RecursiveRef != nil { // Their targets are hidden, and would go uncounted.
		return errors.New("it uses $dynamicRef or $recursiveRef")
	}
	children, listed := subschemas(s), listedIn(s)
	if s.Enum != nil || s.Const != nil { // These come before the format, unless they are moved.
		s.AllOf = append(s.AllOf, &jsonschema.Schema{Location: s.Location, DraftVersion: s.DraftVersion, Enum: s.Enum, Const: s.Const})
		s.Enum, s.Const = nil, nil
	}
	s.Format = m.counting(s.Format, 1+len(s.AllOf)+len(s.AnyOf)+len(s.OneOf)+listed/itemsPerStep, s.UniqueItems)
	for _, child := range children {
		if err := m.attach(child, seen); err != nil {
			return err
		}
	}
	return nil
}

func (m *meter) counting(format *jsonschema.Format, steps int, unique bool) *jsonschema.Format {
	if format == nil {
		format = &jsonschema.Format{Validate: func(any) error { return nil }}
	}
	return &jsonschema.Format{Name: format.Name, Validate: func(v any) error {
		switch v := v.(type) {
		case string:
			m.spend(steps + len(v)/bytesPerStep)
		case []any:
			m.spend(steps + len(v))
			if unique {
				m.spend(comparing(v) / itemsPerStep)
			}
		case map[string]any:
			m.spend(steps + len(v))
		default:
			m.spend(steps)
		}
		return format.Validate(v)
	}}
}

// listedIn counts what each visit to s goes through, other than subschemas.
func listedIn(s *jsonschema.Schema) int {
	const perName = itemsPerStep / 2 // A missing one is copied into the fault.
	n := perName*len(s.Required) + len(s.DependentSchemas)
	for _, names := range s.DependentRequired {
		n += 1 + perName*len(names)
	}
	for _, either := range s.Dependencies {
		names, _ := either.([]string)
		n += 1 + perName*len(names)
	}
	if s.Enum != nil {
		n += sizeOf(s.Enum.Values)
	}
	if s.Const != nil {
		n += sizeOf(*s.Const)
	}
	return n
}

// sizeOf counts the items that comparing or hashing a value goes through.
func sizeOf(v any) int {
	size := 1
	switch v := v.(type) {
	case string:
		size += len(v) * itemsPerStep / bytesPerStep
	case json.Number: // It is parsed each time.
		size = 2 * itemsPerStep
	case []any:
		for _, item := range v {
			size += sizeOf(item)
		}
	case map[string]any:
		for name, member := range v {
			size += sizeOf(name) + sizeOf(member)
		}
	}
	return size
}

// comparing is the most that proving a list unique goes through: hashes of nested items can all be made to collide.
func comparing(list []any) int {
	nested := 0
	for _, item := range list {
		switch item.(type) {
		case []any, map[string]any:
			nested++
		}
	}
	return sizeOf(list) + nested*nested/2
}

func subschemas(s *jsonschema.Schema) []*jsonschema.Schema {
	all := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, s.PrefixItems, []*jsonschema.Schema{
		s.Ref, s.Not, s.If, s.Then, s.Else, s.PropertyNames, s.UnevaluatedProperties, s.Contains, s.Items2020, s.UnevaluatedItems, s.ContentSchema,
	})
	all = slices.AppendSeq(all, maps.Values(s.Properties))
	all = slices.AppendSeq(all, maps.Values(s.PatternProperties))
	all = slices.AppendSeq(all, maps.Values(s.DependentSchemas))
	for _, either := range slices.AppendSeq([]any{s.AdditionalProperties, s.Items, s.AdditionalItems}, maps.Values(s.Dependencies)) {
		switch either := either.(type) {
		case *jsonschema.Schema:
			all = append(all, either)
		case []*jsonschema.Schema:
			all = append(all, either...)
		}
	}
	return slices.DeleteFunc(all, func(s *jsonschema.Schema) bool { return s == nil })
}
