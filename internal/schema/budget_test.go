package schema

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"drover/internal/rawjson"
)

func joined(n int, format string) string {
	pieces := make([]string, n)
	for i := range pieces {
		pieces[i] = strings.ReplaceAll(format, "@", fmt.Sprint(i))
	}
	return strings.Join(pieces, ",")
}

func nest(depth int, before, inner, after string) string {
	return strings.Repeat(before, depth) + inner + strings.Repeat(after, depth)
}

func costlySchemas() map[string]struct{ schema, value string } {
	long, wide := strings.Repeat("n", 15_000), `{"properties":{`+joined(1000, `"p@":{"type":"string"}`)+`}}`
	var levels []string
	for depth := 100; depth > 0; depth-- {
		levels = append(levels, `{"$ref":"#/x`+strings.Repeat("/not", depth)+`"}`)
	}
	many := "[" + joined(2000, `"v"`) + "]"
	return map[string]struct{ schema, value string }{
		"a long name over many":   {`{"properties":{"` + long + `":{"properties":{` + joined(4000, `"@":{}`) + `}}}}`, `{}`},
		"a long name over fewer":  {`{"properties":{"` + long + `":{"properties":{` + joined(500, `"@":{}`) + `}}}}`, `{}`},
		"deep and wide":           {nest(120, `{"properties":{"`+long[:100]+`":`, wide, `}}`), `{}`},
		"numbers for schemas":     {`{"anyOf":[` + joined(100_000, `0`) + `]}`, `{}`},
		"a long $id":              {`{"$id":"http://a/` + long + `/","$defs":{` + joined(1500, `"@":{"$id":"@"}`) + `}}`, `{}`},
		"references to any place": {`{"x":{` + joined(1500, `"@":{}`) + `},"allOf":[` + joined(1500, `{"$ref":"#/x/@"}`) + `]}`, `{}`},
		"references to each level": {
			`{"allOf":[` + strings.Join(levels, ",") + `],"x":` + nest(100, `{"not":`, `{"anyOf":[`+joined(300, `{"type":"null"}`)+`]}`, `}`) + `}`, `{}`,
		},
		"folded ranges":     {`{"pattern":"(?i)` + strings.Repeat(`[B-\\x{1e942}]`, 10_000) + `"}`, `"a"`},
		"Unicode classes":   {`{"pattern":"` + strings.Repeat(`\\pL`, 50_000) + `"}`, `"a"`},
		"an enum of many":   {`{"items":{"enum":[` + joined(30_000, `@`) + `]}}`, "[" + joined(2000, `-1`) + "]"},
		"many names wanted": {`{"items":{"required":[` + joined(25_000, `"@"`) + `]}}`, "[" + joined(2000, `{}`) + "]"},
		"faults far down":   {`{"items":{"$ref":"#"},"anyOf":[` + joined(100, `{"type":"array"}`) + `]}`, nest(250, "[", many, "]")},
		"a circle of many":  {`{"anyOf":[` + joined(500, `{"$ref":"#"}`) + `]}`, many},
		"unique lists":      {`{"uniqueItems":true}`, "[" + joined(20_000, `[@]`) + "]"},
	}
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestACostlySchemaGoesUncheckedForLittle(t *testing.T) {
	for name, c := range costlySchemas() {
		checker, schema, value := NewChecker(), rawjson.MustParse(c.schema), rawjson.MustParse(c.value)
		for _, most := range []uint64{64 << 20, 4 << 20} { // The second request repeats none of the work.
			bytes := allocated(func() {
				if checked, err := new(checker.Budget("k")).Check(t.Context(), schema, value); checked || err != nil {
					t.Errorf("%s was checked: %.80v", name, err)
				}
			})
			if bytes > most {
				t.Errorf("%s took %d MiB, want at most %d", name, bytes>>20, most>>20)
			}
		}
	}
}

func TestALargeOrdinarySchemaIsChecked(t *testing.T) {
	record := `{"type":"object","additionalProperties":false,"properties":{` +
		joined(10, `"field_number_@":{"anyOf":[{"type":"string","pattern":"^[a-z]{1,64}$"},{"type":"null"}]}`) + `}}`
	schema := `{"properties":{` + joined(30, `"r@":{"items":{"$ref":"#/$defs/R@"}}`) + `},"$defs":{` + joined(30, `"R@":`+record) + `}}`
	value := `{"r7":[` + joined(1000, `{"field_number_1":"a","field_number_2":null}`) + `,{"field_number_3":3}]}`
	checked, err := new(NewChecker().Budget("k")).Check(t.Context(), rawjson.MustParse(schema), rawjson.MustParse(value))
	if !checked || !strings.Contains(fmt.Sprint(err), "/r7/1000/field_number_3") {
		t.Errorf("checked %v: %v", checked, err)
	}
}

func TestOneBudgetCoversAllOfARequestsSchemas(t *testing.T) {
	budget, count := NewChecker().Budget("k"), 0
	for i := range 50 {
		schema := fmt.Sprintf(`{"title":"%d","properties":{%s}}`, i, joined(500, `"@":{}`))
		if checked, _ := budget.Check(t.Context(), rawjson.MustParse(schema), rawjson.MustParse("{}")); checked {
			count++
		}
	}
	if count == 0 || count > 10 {
		t.Errorf("%d schemas were compiled", count)
	}
}

func TestNothingIsCheckedForAClientThatHasLeft(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	leave()
	if checked, err := new(NewChecker().Budget("k")).Check(ctx, rawjson.MustParse(order), rawjson.MustParse("1")); checked || err != nil {
		t.Errorf("checked %v: %v", checked, err)
	}
}

func BenchmarkCostlySchemas(b *testing.B) {
	for name, c := range costlySchemas() {
		schema, value := rawjson.MustParse(c.schema), rawjson.MustParse(c.value)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = new(NewChecker().Budget("k")).Check(b.Context(), schema, value)
			}
		})
	}
}
