package tools

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"drover/internal/chat"
	"drover/internal/config"
)

const unsorted = `{"type":"object","properties":{"c":{"maximum":12345678901234567890},"a":{},"b":{}}}`

// TestMain lets the test binary stand in as a server on stdio.
func TestMain(m *testing.M) {
	if os.Getenv("SERVE_MCP") == "" {
		os.Exit(m.Run())
	}
	_ = newMCPServer().Run(context.Background(), &mcp.StdioTransport{})
}

func newMCPServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{PageSize: 2})
	add := func(name string, run func() *mcp.CallToolResult) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(unsorted)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return run(), nil })
	}
	say := func(text string, isError bool) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: isError}
	}
	add("pid", func() *mcp.CallToolResult { return say(strconv.Itoa(os.Getpid()), false) })
	add("env", func() *mcp.CallToolResult { return say(os.Getenv("OPENAI_API_KEY")+os.Getenv("SERVE_MCP"), false) })
	add("exit", func() *mcp.CallToolResult { os.Exit(1); return nil })
	add("fail", func() *mcp.CallToolResult { return say("bad token own-secret", true) })
	add("data.get", func() *mcp.CallToolResult {
		return &mcp.CallToolResult{StructuredContent: json.RawMessage(`{"z":12345678901234567890,"a":"é"}`)}
	})
	return server
}

const overStdio = `mcp_servers: [{name: s, command: [%q], env: {SERVE_MCP: own-secret}}]`

// serveHTTP serves MCP until the test ends. restart makes it forget its sessions.
func serveHTTP(t *testing.T, options *mcp.StreamableHTTPOptions) (cfg *config.Config, restart func()) {
	t.Helper()
	var handler atomic.Pointer[mcp.StreamableHTTPHandler]
	restart = func() {
		server := newMCPServer()
		handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options))
	}
	restart()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer own-secret" {
			t.Error("the configured header is missing")
		}
		handler.Load().ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return parse(t, `mcp_servers: [{name: s, url: %q, headers: {Authorization: Bearer own-secret}}]`, server.URL), restart
}

func TestEveryTransportKeepsTheServersOwnBytes(t *testing.T) {
	stateful, _ := serveHTTP(t, nil)
	stateless, _ := serveHTTP(t, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	for name, cfg := range map[string]*config.Config{"stdio": parse(t, overStdio, os.Args[0]), "stateful": stateful, "stateless": stateless} {
		t.Run(name, func(t *testing.T) {
			r, calls := start(t, cfg)
			for range 2 {
				offered, err := r.Offer(t.Context(), cfg, anyTool, []string{"s"})
				if err != nil || len(offered) != 5 || offered[0].Definition.Name != "data_get" || string(offered[4].Definition.Parameters.Raw()) != unsorted {
					t.Fatalf("got %v, %v", offered, err)
				}
				r.server("s").markStale()
				r.server("s").await(t.Context())
			}
			if got := r.Run(t.Context(), calls["data_get"]); got.Text != `{"z":12345678901234567890,"a":"é"}` {
				t.Errorf("got %+v", got)
			}
			if got := r.Run(t.Context(), calls["fail"]); got.Text != "The tool fail failed: bad token [redacted]" || !got.IsError {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestACommandGetsOnlyItsOwnVariables(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "provider-secret")
	r, calls := start(t, parse(t, overStdio, os.Args[0]))
	if got := r.Run(t.Context(), calls["env"]); got.Text != "own-secret" {
		t.Errorf("got %+v", got)
	}
}

func TestACommandOutlivesAReloadAndIsRestartedWhenItDies(t *testing.T) {
	r, calls := start(t, parse(t, overStdio, os.Args[0]))
	first := r.Run(t.Context(), calls["pid"])
	r.Update(parse(t, overStdio, os.Args[0]))
	if got := r.Run(t.Context(), calls["pid"]); got.IsError || got.Text != first.Text {
		t.Errorf("after a reload got %+v, want %s", got, first.Text)
	}
	if got := r.Run(t.Context(), calls["exit"]); !got.IsError {
		t.Errorf("a crash gave %+v", got)
	}
	if got := r.Run(t.Context(), calls["pid"]); got.IsError || got.Text == first.Text {
		t.Errorf("after a crash got %+v", got)
	}
}

func TestACallSurvivesAnHTTPServersRestart(t *testing.T) {
	cfg, restart := serveHTTP(t, nil)
	r, calls := start(t, cfg)
	restart()
	if got := r.Run(t.Context(), calls["pid"]); got.IsError {
		t.Errorf("got %+v", got)
	}
}

func TestOffersFollowTheKey(t *testing.T) {
	cfg := parse(t, `mcp_servers:
  - {name: s, command: [%q], env: {SERVE_MCP: x}}
  - {name: twin, command: [%[1]q], env: {SERVE_MCP: x}}
  - {name: down, command: [%q]}`, os.Args[0], t.TempDir()+"/missing")
	r, _ := start(t, cfg)
	for _, c := range []struct {
		allowed, names []string
		tools, status  int
	}{
		{nil, nil, 0, 0},
		{[]string{"*"}, nil, 10, 0},
		{[]string{"*"}, []string{}, 0, 0},
		{[]string{"twin"}, []string{"twin_pid"}, 1, 0},
		{[]string{"e*"}, []string{"s", "env"}, 2, 0},
		{[]string{"twin"}, []string{"pid"}, 0, 403},
		{[]string{"twin"}, []string{"s"}, 0, 403},
		{[]string{"*"}, []string{"down"}, 0, 503},
		{[]string{"twin", "down"}, []string{"unheard"}, 0, 503},
		{[]string{"twin"}, []string{"unheard"}, 0, 403},
	} {
		offered, err := r.Offer(t.Context(), cfg, &config.Key{Tools: c.allowed}, c.names)
		if len(offered) != c.tools || (err != nil) != (c.status != 0) || err != nil && chat.AsError(err).Status != c.status {
			t.Errorf("%+v: got %d tools, %v", c, len(offered), err)
		}
	}
}
