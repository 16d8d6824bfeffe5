package test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"drover/test/harness"
)

func copiesOf(n int, piece string) string { return strings.Repeat(piece+",", n-1) + piece }

func TestARequestTakesAtMostEightTimesItsSize(t *testing.T) {
	t.Parallel()
	const (
		chat, messages, responses, embeddings = "/v1/chat/completions", "/v1/messages", "/v1/responses", "/v1/embeddings"
		text, short                           = `{"type":"text","text":"a"}`, `{"role":"user","content":"a"},{"role":"assistant","content":"b"}`
		last                                  = `{"role":"user","content":"go"}`
	)
	g, _ := serve(t, oneModel, func(w http.ResponseWriter, seen *harness.Seen) {
		if strings.HasSuffix(seen.URL.Path, "/embeddings") {
			harness.JSON(200, `{"data":[`+list(2048, func(i int) string { return fmt.Sprintf(`{"index":%d,"embedding":[1]}`, i) })+`]}`)(w, seen)
		} else {
			saysHello(w, seen)
		}
	})
	for _, c := range []struct {
		name, path, members string
		times               int
		piece               string
		status              int
	}{
		{"short messages", chat, `"messages":[%s]`, 50_000, short, 200},
		{"short messages", messages, `"max_tokens":9,"messages":[%s]`, 50_000, short, 200},
		{"short messages", responses, `"input":[%s]`, 50_000, short, 200},
		{"short blocks", messages, `"max_tokens":9,"messages":[%s]`, 100_000, `{"role":"user","content":[` + text + `]}`, 200},
		{"token arrays", embeddings, `"input":[%s]`, 2048, "[" + copiesOf(1000, "7") + "]", 200},
		{"short parts", messages, `"max_tokens":9,"messages":[{"role":"user","content":[%s]}]`, 200_000, `{"type":"text","text":"one word"}`, 200},
		{"tiny parts", chat, `"messages":[{"role":"user","content":[%s]}]`, 400_000, text, 413},
		{"tiny results", responses, `"input":[{"type":"function_call_output","call_id":"c","output":[%s]}]`, 400_000, `{"type":"a"}`, 413},
		{"a tiny system prompt", messages, `"max_tokens":9,"messages":[` + last + `],"system":[%s]`, 400_000, `{"type":"a"}`, 413},
		{"tiny stops", chat, `"messages":[` + last + `],"stop":[%s]`, 1 << 20, `""`, 400},
		{"tiny settings", responses, `"input":"go","text":{%s}`, 1 << 19, `"":0`, 400},
		{"zeros for MCP", "/mcp", `"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":{"a":[%s]}}`, 1 << 20, "0", 413},
		{"zeros", chat, `"messages":[` + last + `],"many":[%s]`, 8 << 20, "0", 413},
	} {
		body := `{"model":"m",` + fmt.Sprintf(c.members, copiesOf(c.times, c.piece)) + `}`
		before := g.Metric("go_memstats_alloc_bytes_total")
		g.Post(c.path, body).Want(c.status)
		// All that was allocated counts here, garbage too, so the allowance is twice that for what is held.
		took := int(g.Metric("go_memstats_alloc_bytes_total") - before)
		most := 8*len(body) + 16<<20
		if c.path == responses { // The stored copy has a bound of its own, and is written before it is stored.
			most += 2 * len(body)
		}
		if took == 0 || took > most {
			t.Errorf("%s at %s: %d KiB took %d KiB", c.name, c.path, len(body)>>10, took>>10)
		}
	}
}

func TestACostlySchemaGoesOnUncheckedAndThatIsSaid(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, oneModel+"policy: {tool_arguments: repair, structured_output: repair}", byQuestion(map[string]harness.Answer{
		"call": harness.JSON(200, `{"choices":[{"message":{"tool_calls":[{"id":"c","function":{"name":"f","arguments":"{}"}}]},"finish_reason":"tool_calls"}]}`),
		"say":  harness.JSON(200, `{"choices":[{"message":{"content":"{}"},"finish_reason":"stop"}]}`),
	}))
	schema := fmt.Sprintf(`{"type":"object","required":["x"],"properties":{%q:{"properties":{%s}}}}`,
		strings.Repeat("n", 15_000), list(4000, func(i int) string { return fmt.Sprintf(`"%d":{}`, i) }))
	for _, stream := range []string{"", streamed} {
		tools := `,"tools":[{"type":"function","function":{"name":"f","parameters":` + schema + `}}]`
		g.Chat(question("m", "call", tools+stream)).Want(200, "header:x-gateway-adjusted", "tools.f=unchecked")
		format := `,"response_format":{"type":"json_schema","json_schema":{"name":"r","schema":` + schema + `}}`
		g.Chat(question("m", "say", format+stream)).Want(200, "header:x-gateway-adjusted", "response_format=unchecked")
	}
}

func TestRestoredTurnsAreRoutedByTheirSizeAndBounded(t *testing.T) {
	t.Parallel()
	const turns, thinking = 5, 3 << 20
	g, up := serve(t, `models:
  - {name: m, provider: up, fallbacks: [small]}
  - {name: small, provider: up, context_window: 8000, fallbacks: [other]}
  - {name: other, provider: up, context_window: 9000}`, func(w http.ResponseWriter, seen *harness.Seen) {
		harness.JSON(200, fmt.Sprintf(`{"choices":[{"message":{"reasoning_details":[{"type":"reasoning.text","text":%[1]q}],"reasoning_content":%[1]q,
			"tool_calls":[{"id":"call_random%[2]dxyz","function":{"name":"f","arguments":"{}"}}]},"finish_reason":"tool_calls"}]}`,
			strings.Repeat(fmt.Sprint(seen.Number), thinking/2), seen.Number))(w, seen)
	})
	history := `{"role":"user","content":"go"}`
	for i := range turns {
		g.Chat(question("m", "go", "")).Want(200)
		history += fmt.Sprintf(`,{"role":"assistant","tool_calls":[{"id":"call_random%dxyz","type":"function","function":{"name":"f","arguments":"{}"}}]},
			{"role":"tool","tool_call_id":"call_random%[1]dxyz","content":"ok"}`, i)
	}
	g.Chat(`{"model":"small","messages":[`+history+`]}`).Want(400, "error.code", "context_length_exceeded")
	if calls := len(up.Seen()); calls != turns {
		t.Fatal("a history that fits no window went upstream")
	}
	g.Chat(`{"model":"m","messages":[`+history+`]}`).Want(200, "header:x-gateway-adjusted", "turn_memory=oldest_left_out")
	for i := range turns {
		restored := strings.Contains(lastSeen(up).JSON.Raw, strings.Repeat(fmt.Sprint(i), 1000))
		if restored != (i >= turns-2) {
			t.Errorf("turn %d restored: %v", i, restored)
		}
	}
}
