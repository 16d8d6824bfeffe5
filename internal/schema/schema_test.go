package schema

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drover/internal/rawjson"
)

const order = `{"type":"object","properties":{"id":{"type":"integer","maximum":9007199254740992},"unit":{"enum":["c","f"]},
	"code":{"pattern":"^[A-Z]+$"},"note":{"anyOf":[{"type":"string"},{"type":"null"}]},"parts":{"items":{"$ref":"#"}}},
	"required":["id"],"additionalProperties":false}`

func TestErrorsNameThePlaceAndTheCause(t *testing.T) {
	checker := NewChecker()
	for value, want := range map[string]string{
		`{"id":9007199254740992,"unit":"c","parts":[{"id":1.0}]}`: "<nil>",
		`{"id":9007199254740993}`:                                 "at /id: must be at most 9007199254740992, not 9007199254740993",
		`{"id":"1","unit":"k"}`:                                   "at /id: got string, want integer; at /unit: value must be one of 'c', 'f'",
		`{"id":1,"parts":[{"id":2},{}]}`:                          "at /parts/1: missing property 'id'",
		`{"id":1,"z":1,"a":1}`:                                    "additional properties 'a', 'z' not allowed",
		`{"id":1,"code":"é"}`:                                     "at /code: must match the pattern ^[A-Z]+$",
		`{"id":1,"note":1}`:                                       "at /note: fits no alternative (at /note: got number, want null | at /note: got number, want string)",
		`{"id":1e999999999}`:                                      "at /id: the number has too many digits",
		`{"id":"x","id":1}`:                                       "at /id: the property is given twice",
	} {
		if got := fmt.Sprint(checker.Check(rawjson.MustParse(order), rawjson.MustParse(value))); got != want {
			t.Errorf("%s:\n got %s\nwant %s", value, got, want)
		}
	}
}

func TestAnErrorIsShortHoweverMuchIsWrong(t *testing.T) {
	long := strings.Repeat("é", 5000)
	value := `{"id":1,"parts":[` + strings.Repeat(`{"`+long+`":1},`, 100) + `{}]}`
	if err := NewChecker().Check(rawjson.MustParse(order), rawjson.MustParse(value)); err == nil || len(err.Error()) > 2100 {
		t.Errorf("got %v", err)
	}
}

func TestReferencesAreNeverFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a schema was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte("false"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{`{"$ref":"` + server.URL + `"}`, `{"$schema":"` + server.URL + `"}`, `{"$ref":"file://` + file + `"}`} {
		schema := rawjson.MustParse(text)
		if Validate(schema) == nil || NewChecker().Check(schema, rawjson.MustParse("1")) != nil {
			t.Errorf("%s was used", text)
		}
	}
}

func TestCostlySchemasAreGivenUp(t *testing.T) {
	var doubling strings.Builder
	for i := range 60 {
		fmt.Fprintf(&doubling, `"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]},`, i, i+1)
	}
	for name, c := range map[string]struct{ schema, value string }{
		"doubling references": {`{"$ref":"#/$defs/d0","$defs":{` + doubling.String() + `"d60":false}}`, `1`},
		"doubling with depth": {`{"allOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}]}`, strings.Repeat("[", 99) + strings.Repeat("]", 99)},
		"a circle":            {`{"$ref":"#"}`, `1`},
		"a large pattern":     {`{"pattern":"` + strings.Repeat("a{1,900}", 20) + `b"}`, `"` + strings.Repeat("a", 1<<20) + `"`},
	} {
		checker, schema, value := NewChecker(), rawjson.MustParse(c.schema), rawjson.MustParse(c.value)
		if err := checker.Require(schema, value); !errors.Is(err, ErrTooCostly) {
			t.Errorf("%s: Require gave %v", name, err)
		}
		if err := checker.Check(schema, value); err != nil {
			t.Errorf("%s: Check gave %v", name, err)
		}
	}
}

func BenchmarkCachedCheck(b *testing.B) {
	checker, schema, value := NewChecker(), rawjson.MustParse(order), rawjson.MustParse(`{"id":7,"unit":"c"}`)
	for b.Loop() {
		if err := checker.Check(schema, value); err != nil {
			b.Fatal(err)
		}
	}
}
