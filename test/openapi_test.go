package test

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"drover/internal/console"
	"drover/internal/server"
	"drover/internal/telemetry"
	"drover/test/fake"
	"drover/test/harness"
)

var pathParameter = regexp.MustCompile(`\{\w+\}|\*`)

// openAPI is docs/openapi.yaml.
type openAPI map[string]any

func readOpenAPI(t *testing.T) openAPI {
	var doc map[string]any
	text, err := os.ReadFile("../docs/openapi.yaml")
	if err == nil {
		err = yaml.Unmarshal(text, &doc)
	}
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

// operations gives each operation's place in the file, under a name such as "GET /admin/keys/*".
func (doc openAPI) operations() map[string][]string {
	places := map[string][]string{}
	for path := range doc.at("paths") {
		for method := range doc.at("paths", path) {
			if method != "parameters" {
				places[strings.ToUpper(method)+" "+pathParameter.ReplaceAllString(path, "*")] = []string{"paths", path, method}
			}
		}
	}
	return places
}

func (doc openAPI) at(place ...string) map[string]any {
	for _, name := range place {
		doc, _ = doc[name].(map[string]any)
	}
	return doc
}

func TestOpenAPIHasEveryRouteAndNoOther(t *testing.T) {
	documented, served := readOpenAPI(t).operations(), map[string]bool{}
	s := &server.Server{Telemetry: &telemetry.Telemetry{Registry: prometheus.NewRegistry()}}
	_ = chi.Walk(s.Handler().(chi.Routes), func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		// The console is pages, and MCP's own server refuses every method but POST.
		if !strings.HasPrefix(path, console.Path) && (path != "/mcp" || method == http.MethodPost) {
			served[method+" "+pathParameter.ReplaceAllString(path, "*")] = true
		}
		return nil
	})
	for route := range served {
		isAlias := served[strings.Replace(route, " /", " /v1/", 1)] && !strings.Contains(route, " /v1/") || strings.Contains(route, " /v1/v1/")
		if documented[route] == nil && !isAlias {
			t.Errorf("docs/openapi.yaml lacks %s", route)
		}
	}
	for route := range documented {
		if !served[route] {
			t.Errorf("docs/openapi.yaml has %s, which the server does not", route)
		}
	}
}

func TestRepliesMatchOpenAPI(t *testing.T) {
	g := harness.Start(t, `log: {bodies: true}
providers: [{name: up, type: openai, base_url: "%s/v1", api_key: `+fake.APIKey+`}]
models: [{name: small, provider: up, price: {input: 1, output: 2}, limits: {rpm: 60}}]
routes: [{name: auto, tiers: {simple: {models: [small]}}}]
teams: [{name: retail}]
keys: [{name: shop, key: any-key, team: retail, tools: [search], budget: {usd: 5, period: day}}]
tools: [{name: search, description: Search., parameters: {type: object}, http: {url: "%s"}, cache: {ttl: 1h}}]
prompts: [{name: support, template: Be brief.}]
`, harness.NewUpstream(t, fake.OpenAI(fake.Says("Hello"))).URL, harness.NewUpstream(t, harness.JSON(200, `[1]`)).URL)
	const ask = `{"model":"auto","max_tokens":9,"messages":[{"role":"user","content":"Hi"}],"gateway":{"prompt":"support","trace":true}}`
	const call = `{"arguments":{},"result":1}`
	id := g.Record(g.Chat(ask, "x-gateway-user", "ann", "x-gateway-tags", "a").Header).Get("id").String()

	doc := readOpenAPI(t)
	closeObjects(map[string]any(doc))
	compiler, operations := jsonschema.NewCompiler(), doc.operations()
	if err := compiler.AddResource("openapi.yaml", map[string]any(doc)); err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct{ route, parameter, body, status string }{
		{"POST /v1/chat/completions", "", ask, "200"},
		{"POST /v1/messages", "", `{}`, "default"},
		{"POST /v1/messages/count_tokens", "", ask, "200"},
		{"GET /v1/models", "", "", "200"},
		{"GET /v1/models/*", "none", "", "default"},
		{"GET /v1beta/models", "", "", "200"},
		{"POST /v1beta/models/*", "auto:generateContent", "{}", "default"},
		{"POST /v1/route", "", ask, "200"},
		{"GET /v1/usage", "", "", "200"},
		{"POST /v1/feedback", "", `{"request_id":"` + id + `","score":1}`, "200"},
		{"GET /v1/tools", "", "", "200"},
		{"POST /v1/tools/*/call", "search", call, "200"},
		{"POST /v1/tool_cache/*/set", "search", call, "200"},
		{"POST /v1/tool_cache/*/get", "search", call, "200"},
		{"POST /v1/tool_cache/*/invalidate", "search", call, "200"},
		{"GET /admin/usage", "", "", "200"},
		{"GET /admin/requests", "", "", "200"},
		{"GET /admin/requests/*", id, "", "200"},
		{"POST /admin/keys", "", `{"name":"batch","expires":"2099-01-01","limits":{"rpm":5,"max_wait":"1s"}}`, "201"},
		{"GET /admin/keys", "", "", "200"},
		{"DELETE /admin/keys/*", "batch", "", "200"},
		{"POST /admin/teams", "", `{"name":"lab","models":["auto"],"metadata":{"floor":"3"}}`, "201"},
		{"GET /admin/teams", "", "", "200"},
		{"POST /admin/warnings", "", `{"models":["atuo"]}`, "200"},
		{"GET /admin/audit", "", "", "200"},
		{"GET /admin/limits", "", "", "200"},
		{"GET /admin/tools", "", "", "200"},
		{"DELETE /admin/tools/*/cache", "search", "", "200"},
		{"GET /admin/outline", "", "", "200"},
		{"GET /admin/me", "", "", "200"},
		{"GET /auth/status", "", "", "200"},
		{"GET /readyz", "", "", "200"},
	} {
		method, path, _ := strings.Cut(strings.Replace(tt.route, "*", tt.parameter, 1), " ")
		key := g.Key
		if strings.HasPrefix(path, "/admin/") {
			key = harness.AdminKey
		}
		reply := g.Do(method, path, tt.body, "Authorization", "Bearer "+key)
		schema, err := compiler.Compile("openapi.yaml" + doc.pointer(append(operations[tt.route], "responses", tt.status)) + "/content/application~1json/schema")
		if err == nil {
			err = schema.Validate(reply.Get("@this").Value())
		}
		if err != nil || (reply.Status >= 400) != (tt.status == "default") {
			t.Errorf("%s gave %d %s\n%v", tt.route, reply.Status, reply.Body, err)
		}
	}
}

// pointer returns the JSON pointer of a place, or of what it refers to.
func (doc openAPI) pointer(place []string) string {
	if ref, ok := doc.at(place...)["$ref"].(string); ok {
		return ref
	}
	pointer := "#"
	for _, name := range place {
		pointer += "/" + strings.ReplaceAll(name, "/", "~1")
	}
	return pointer
}

// closeObjects makes a field that a schema does not name a fault. The file itself leaves room for new ones.
func closeObjects(node any) {
	if object, ok := node.(map[string]any); ok {
		for _, child := range object {
			closeObjects(child)
		}
		if object["properties"] != nil && object["additionalProperties"] == nil {
			object["additionalProperties"] = false
		}
	}
}
