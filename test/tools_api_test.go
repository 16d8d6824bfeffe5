package test

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"drover/test/harness"
)

const hostedSearch = `
tools:
  - name: search
    parameters: {type: object, properties: {searchText: {type: string}}, required: [searchText]}
    http: {url: %q}
    cache: {ttl: 2h, scope: shared}
  - {name: weather, cache: {scope: shared}}
keys:
  - {name: a, key: key-a, tools: [search]}
  - {name: b, key: key-b, tools: ["s*"]}
  - {name: outsider, key: key-c}
`

func TestAnHTTPToolIsCheckedCachedAndKeptFromOtherKeys(t *testing.T) {
	up := harness.NewUpstream(t, harness.JSON(200, `{"found":1}`))
	g := harness.Start(t, hostedSearch, up.URL)
	const call, body = "/v1/tools/search/call", `{"arguments":{"searchText":"tea"},"result":"planted"}`

	g.Key = "key-a"
	g.Do("GET", "/v1/tools", "").Want(200, "data.#", "1", "data.0.function.parameters.required.0", "searchText")
	g.Post(call, `{"arguments":{"searchText":1}}`).Want(400, "error.param", "arguments")
	g.Post("/v1/tools/weather/call", `{}`).Want(404)
	g.Post(call, body).Want(200, "result.found", "1", "cached", "false")
	g.Post("/v1/tool_cache/weather/set", body).Want(200)

	g.Key = "key-c"
	g.Do("GET", "/v1/tools", "").Want(200, "data.#", "0")
	for _, path := range []string{call, "/v1/tool_cache/search/get", "/v1/tool_cache/search/set", "/v1/tool_cache/search/invalidate"} {
		g.Post(path, body).Want(403, "error.code", "not_allowed")
	}
	g.Post("/v1/tool_cache/weather/get", body).Want(200, "result", "planted")

	g.Key = "key-b"
	g.Post(call, body).Want(200, "result.found", "1", "cached", "true")
	g.Post(call, body, "Cache-Control", "no-cache").Want(200, "cached", "false")
	g.Admin("GET", "/admin/tools", "").Want(200, "data.0.hits", "1", "data.0.misses", "1", "data.0.cache.ttl_seconds", "7200", "data.1.run_by", "client")
	g.Admin("DELETE", "/admin/tools/search/cache", "").Want(200, "removed", "1")
	g.Post(call, body).Want(200, "cached", "false")

	if seen := up.Seen(); len(seen) != 3 || seen[0].JSON.Raw != `{"searchText":"tea"}` {
		t.Errorf("the tool ran %d times", len(seen))
	}
	if metrics := g.Admin("GET", "/metrics", "").Body; !strings.Contains(metrics, `gateway_tool_calls_total{outcome="ok",tool="search"} 3`) {
		t.Error("the calls are not in the metrics")
	}
}

// mcpHeaders adds names and values, in turn, to each request.
type mcpHeaders []string

func (h mcpHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for i := 0; i < len(h); i += 2 {
		r.Header.Set(h[i], h[i+1])
	}
	return http.DefaultTransport.RoundTrip(r)
}

// exampleMCPServer builds the example, and returns its path.
func exampleMCPServer(t *testing.T) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "mcp-server")
	if out, err := exec.Command("go", "build", "-o", binary, "drover/examples/mcp-server").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return binary
}

func TestAnMCPClientReachesAnMCPServerThroughTheCache(t *testing.T) {
	g := harness.Start(t, `
mcp_servers: [{name: example, command: [%q]}]
tools: [{name: take_ticket, cache: {ttl: 1h}}]
keys: [{name: a, key: key-a, tools: [take_ticket]}]
`, exampleMCPServer(t))
	g.Post("/mcp", `{}`).Want(401)

	for _, c := range []struct{ version, user, want string }{{"", "ann", "ticket 1"}, {"2025-06-18", "ann", "ticket 1"}, {"", "bo", "ticket 2"}} {
		client := &http.Client{Transport: mcpHeaders{"Authorization", "Bearer key-a", "X-Gateway-User", c.user}}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(),
			&mcp.StreamableClientTransport{Endpoint: g.URL + "/mcp", HTTPClient: client}, &mcp.ClientSessionOptions{ProtocolVersion: c.version})
		if err != nil {
			t.Fatal(err)
		}
		if listing, err := session.ListTools(t.Context(), nil); err != nil || len(listing.Tools) != 1 {
			t.Fatalf("got %+v, %v", listing, err)
		}
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "take_ticket"})
		if err != nil || result.Content[0].(*mcp.TextContent).Text != c.want {
			t.Errorf("%+v: got %+v, %v", c, result, err)
		}
		if _, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "count_words"}); err == nil || !strings.Contains(err.Error(), "may not use") {
			t.Errorf("a tool that is not allowed gave %v", err)
		}
		_ = session.Close()
	}
	g.Key = "key-a"
	g.Post("/v1/tools/take_ticket/call", `{"user":"bo"}`).Want(200, "result", "ticket 2", "cached", "true")
}
