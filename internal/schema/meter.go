package schema

import (
	"errors"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// maxSteps bounds one check's visits to subschemas, and so its memory. maxTime covers visits that are slow.
	maxSteps = 1 << 18
	maxTime  = time.Second
	// maxInstructions bounds the compiled size of all of a schema's patterns.
	maxInstructions = 1 << 17
	// matchWorkPerStep turns a pattern's size times a text's length into steps.
	matchWorkPerStep = 512
)

// meter ends a check, by a panic, once it has done too much.
type meter struct {
	steps, instructions int
	started             time.Time
}

func (m *meter) reset() { m.steps, m.started = 0, time.Now() }

func (m *meter) spend(steps int) {
	m.steps += steps
	if m.steps > maxSteps || time.Since(m.started) > maxTime {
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
	children := subschemas(s)
	if s.Enum != nil || s.Const != nil { // These come before the format, unless they are moved.
		s.AllOf = append(s.AllOf, &jsonschema.Schema{Location: s.Location, DraftVersion: s.DraftVersion, Enum: s.Enum, Const: s.Const})
		s.Enum, s.Const = nil, nil
	}
	s.Format = m.counting(s.Format, 1+len(s.AllOf)+len(s.AnyOf)+len(s.OneOf))
	for _, child := range children {
		if err := m.attach(child, seen); err != nil {
			return err
		}
	}
	return nil
}

func (m *meter) counting(format *jsonschema.Format, steps int) *jsonschema.Format {
	if format == nil {
		format = &jsonschema.Format{Validate: func(any) error { return nil }}
	}
	return &jsonschema.Format{Name: format.Name, Validate: func(v any) error {
		switch v := v.(type) {
		case []any:
			m.spend(steps + len(v))
		case map[string]any:
			m.spend(steps + len(v))
		default:
			m.spend(steps)
		}
		return format.Validate(v)
	}}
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

// pattern is a regular expression whose matches count.
type pattern struct {
	*regexp.Regexp
	size  int
	meter *meter
}

func (p *pattern) MatchString(s string) bool {
	p.meter.spend(1 + p.size*len(s)/matchWorkPerStep)
	return p.Regexp.MatchString(s)
}

func (m *meter) compilePattern(text string) (jsonschema.Regexp, error) {
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, err
	}
	size := patternSize(parsed)
	m.instructions += size
	if m.instructions > maxInstructions {
		return nil, errors.New("the patterns are too large")
	}
	re, err := regexp.Compile(text)
	return &pattern{re, size, m}, err
}

// patternSize estimates a pattern's instructions before they are made.
func patternSize(re *syntax.Regexp) int {
	size := 1 + len(re.Rune)/2
	for _, sub := range re.Sub {
		size += patternSize(sub) * max(1, re.Min, re.Max)
	}
	return size
}
