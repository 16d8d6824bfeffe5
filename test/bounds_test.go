package test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"drover/test/harness"
)

// doors lists each route that takes a model, with a least request for it. Each is left open for more members.
var doors = []struct {
	path, request, cap, history string
	// tool takes a name and a schema.
	tool string
}{
	{"/v1/chat/completions", `{"model":"m","max_tokens":9,"messages":[{"role":"user","content":"go"}]`, "max_tokens", "messages",
		`{"type":"function","function":{"name":%q,"parameters":%s}}`},
	{"/v1/messages", `{"model":"m","max_tokens":9,"messages":[{"role":"user","content":"go"}]`, "max_tokens", "messages",
		`{"name":%q,"input_schema":%s}`},
	{"/v1/messages/count_tokens", `{"model":"m","max_tokens":9,"messages":[{"role":"user","content":"go"}]`, "max_tokens", "messages",
		`{"name":%q,"input_schema":%s}`},
	{"/v1/responses", `{"model":"m","max_output_tokens":9,"input":[{"role":"user","content":"go"}]`, "max_output_tokens", "input",
		`{"type":"function","name":%q,"parameters":%s}`},
	{"/v1/embeddings", `{"model":"m","dimensions":9,"input":"go"`, "dimensions", "", ""},
}

func wantRefusal(t *testing.T, reply *harness.Reply, status int, cause string) {
	t.Helper()
	if reply.Status != status || !strings.Contains(reply.Get("error.message").String(), cause) || len(reply.Body) > 1000 {
		t.Errorf("got %d %.1000s, want %d and %q", reply.Status, reply.Body, status, cause)
	}
}

// list joins n pieces with commas.
func list(n int, piece func(i int) string) string {
	pieces := make([]string, n)
	for i := range pieces {
		pieces[i] = piece(i)
	}
	return strings.Join(pieces, ",")
}

func TestEachBoundIsRefusedByNameInEveryDialect(t *testing.T) {
	t.Parallel()
	g, up := serve(t, oneModel, saysHello)
	for _, door := range doors {
		t.Run(door.path, func(t *testing.T) {
			with := func(more string) *harness.Reply { return g.Post(door.path, door.request+","+more+"}") }
			nested := func(depth int) string { return `"deep":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) }
			tools := func(n int, schema string) string {
				return `"tools":[` + list(n, func(i int) string { return fmt.Sprintf(door.tool, fmt.Sprint("t", i), schema) }) + `]`
			}
			schema := func(size int) string { return `{"title":"` + strings.Repeat("x", size-len(`{"title":""}`)) + `"}` }

			calls := len(up.Seen())
			// No byte of the body is sent, so the answer cannot have waited for it.
			if got := sendRaw(t, g, fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer any-key\r\nContent-Length: %d\r\n\r\n",
				door.path, 32<<20+1)); !strings.HasPrefix(got, "HTTP/1.1 413") || !strings.Contains(got, "larger than 32 MiB") {
				t.Errorf("a body that is too large got %s", got)
			}
			wantRefusal(t, with(nested(257)), 400, "deeper than 256")
			wantRefusal(t, with(list(256, func(i int) string { return fmt.Sprintf(`"f%d":1`, i) })), 400, "256 fields")
			if door.tool == "" {
				wantRefusal(t, g.Post(door.path, `{"model":"m","input":[`+strings.Repeat(`"a",`, 2048)+`"a"]}`), 400, "2048 inputs")
				return
			}
			wantRefusal(t, with(tools(2049, "{}")), 400, "2048 tools")
			wantRefusal(t, with(tools(1, schema(1<<20+1))), 400, "larger than 1048576 bytes")
			wantRefusal(t, g.Post(door.path, fmt.Sprintf(`{"model":"m",%q:9,%q:[%s{}]}`, door.cap, door.history, strings.Repeat("{},", 100_000))), 400, "100000")
			if len(up.Seen()) > calls {
				t.Error("a refused request went upstream")
			}
			for _, atTheBound := range []string{nested(256), tools(2048, "{}"), tools(1, schema(1<<20))} {
				with(atTheBound).Want(200)
			}
		})
	}
	wantRefusal(t, g.Chat(question("m", "go", `,"many":[`+strings.Repeat("0,", 1<<21)+`0]`)), 413, "more than 2097152 keys and values")
	g.Chat(question("m", "go", ""), "X-Long", strings.Repeat("x", 80<<10)).Want(http.StatusRequestHeaderFieldsTooLarge)
}

func TestNoSecondSpellingOfAModelOrACapGoesUpstream(t *testing.T) {
	t.Parallel()
	g, up := serve(t, oneModel, saysHello)
	for _, door := range doors {
		for name, value := range map[string]string{"model": `"dear"`, door.cap: "99999"} {
			for _, spelling := range []string{
				name, strings.ToUpper(name), strings.ToUpper(name[:1]) + name[1:], fmt.Sprintf(`\u%04x%s`, name[0], name[1:]),
				strings.Replace(name, "s", "ſ", 1), // Go's parser, and so many a provider's, reads a long s as s.
			} {
				member := `"` + spelling + `":` + value
				for _, body := range []string{door.request + "," + member + "}", "{" + member + "," + door.request[1:] + "}"} {
					if param := g.Post(door.path, body).Want(400).Get("error.param").Str; !strings.EqualFold(param, name) {
						t.Errorf("%s was refused for %q", body, param)
					}
				}
			}
		}
	}
	for more, param := range map[string]string{
		`"Max_Tokens":99999`:                              "Max_Tokens",
		`"max_tokens":9,"MAX_COMPLETION_TOKENS":99999`:    "MAX_COMPLETION_TOKENS",
		`"max_tokens":null,"max_tokens":99999`:            "max_tokens",
		`"N":100`:                                         "N",
		`"Service_Tier":"priority"`:                       "Service_Tier",
		`"stream_options":{"Include_Usage":false}`:        "stream_options.Include_Usage",
		`"thinking":{"type":"disabled","type":"enabled"}`: "thinking.type",
	} {
		g.Chat(question("m", "go", ","+more)).Want(400, "error.param", param)
	}
	if calls := len(up.Seen()); calls > 0 {
		t.Fatalf("the upstream got %d requests", calls)
	}
	g.Chat(`{"mod\u0065l":"m","max_tokens":99999,"max_completion_tok\u0065ns":9,"messages":[{"role":"user","content":"go"}]}`).Want(200)
	if sent := lastSeen(up).JSON.Raw; strings.Contains(sent, "99999") || strings.Contains(sent, `\u0065`) {
		t.Errorf("the upstream got %s", sent)
	}
}

func TestARedirectIsNeverFollowed(t *testing.T) {
	t.Parallel()
	kinds := []string{"compatible", "openai", "azure", "anthropic", "gemini"}
	for name, start := range transports {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			elsewhere := harness.NewUpstream(t, saysHello)
			url, env := start(t, func(w http.ResponseWriter, seen *harness.Seen) {
				http.Redirect(w, seen.Request, elsewhere.URL, []int{302, 307, 308}[seen.Number%3])
			})
			g := startWith(t, env, `retry: {max_attempts: 1}
providers: [%s]
models: [%s]
tools: [{name: stock, description: Counts., http: {url: %[3]q, headers: {X-Key: secret}}}]
mcp_servers: [{name: docs, url: %[3]q, headers: {X-Key: secret}}]`,
				list(len(kinds), func(i int) string {
					return fmt.Sprintf("{name: %s, type: %[1]s, base_url: %q, api_key: secret}", kinds[i], url)
				}),
				list(len(kinds), func(i int) string { return fmt.Sprintf("{name: at-%s, provider: %[1]s}", kinds[i]) }), url)
			for _, kind := range kinds {
				wantRefusal(t, g.Chat(question("at-"+kind, "go", "")), 502, "redirect")
			}
			wantRefusal(t, g.Post("/v1/tools/stock/call", `{"arguments":{}}`), 502, "answered 30")
			g.Do("GET", "/v1/tools", "").Want(200)
			harness.Eventually(t, "the MCP server has been tried", func() bool { return strings.Contains(g.Log(), `"docs"`) })
			if followed := elsewhere.Seen(); len(followed) > 0 {
				t.Errorf("a redirect was followed with %v", followed[0].Header)
			}
		})
	}
}
