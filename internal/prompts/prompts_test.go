package prompts

import (
	"strings"
	"testing"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

func mustNew(t *testing.T, text, defaults string) *Template {
	t.Helper()
	template, err := New("p", text, rawjson.MustParse(defaults))
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func TestValuesStayText(t *testing.T) {
	for _, c := range []struct{ text, variables, want string }{
		{`{{.role}}: {{.a}}`, `{"a":"{{.role}} <é>"}`, "user: {{.role}} <é>"},
		{`{{if eq .role "expert"}}deep{{end}}`, `{"role":"expert"}`, "deep"},
		{`{{.role}}`, `{"role":null}`, "user"},
		{`{{.a}} {{.b}}`, `{"a":12345678901234567890,"b":1.50}`, "12345678901234567890 1.50"},
		{`{{.cart}} {{.none}}`, `{"cart":{"items":["a b","<c>"],"total":1.50},"none":[]}`, `{"items":["a b","<c>"],"total":1.50} []`},
		{`{{if eq .price "1.50"}}cheap{{end}}{{if .none}}!{{end}}`, `{"price":1.50,"none":[]}`, "cheap"},
		{`{{if gt .n 2}}{{range .list}}{{.name}},{{end}}{{end}}{{if .no}}!{{end}}`, `{"n":3,"no":false,"list":[{"name":"a"},{"name":"b"}]}`, "a,b,"},
	} {
		if got, err := mustNew(t, c.text, `{"role":"user"}`).Render(rawjson.MustParse(c.variables)); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v", c.text, got, err)
		}
	}
}

func TestBadVariablesAreA400ThatNamesThem(t *testing.T) {
	for _, c := range []struct{ text, variables, param string }{
		{`{{.who}}`, `{}`, "gateway.variables.who"},
		{`{{if .who}}x{{end}}`, `null`, "gateway.variables.who"},
		{`{{if eq .who "a"}}x{{end}}`, `{"who":null}`, "gateway.variables.who"},
		{`x`, `[]`, "gateway.variables"},
		{`{{range .n}}{{$.s}}{{end}}`, `{"n":2000,"s":"` + strings.Repeat("x", 1000) + `"}`, "gateway.variables"},
	} {
		_, err := mustNew(t, c.text, `{}`).Render(rawjson.MustParse(c.variables))
		if e := chat.AsError(err); e.Status != 400 || e.Param != c.param {
			t.Errorf("%s: got %+v", c.text, e)
		}
	}
}

func TestTheVersionFollowsTheTextAndTheDefaults(t *testing.T) {
	version := mustNew(t, "a", `{}`).Version
	if version != mustNew(t, "a", `{}`).Version || version == mustNew(t, "b", `{}`).Version || version == mustNew(t, "a", `{"x":1}`).Version {
		t.Error("the versions do not tell edits apart")
	}
}
