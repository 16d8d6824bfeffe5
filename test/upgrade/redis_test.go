package upgrade

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"drover/test/harness"
	"drover/test/testservers"
)

// redisEntry is a key, its DUMP, and the life that it had left.
type redisEntry struct {
	Key  string
	Dump []byte
	TTL  time.Duration
}

func restoreEntries(t *testing.T, client redis.Cmdable) {
	t.Helper()
	var entries []redisEntry
	must(t, json.Unmarshal(stored(t, "redis.json"), &entries))
	for _, entry := range entries {
		must(t, client.Restore(t.Context(), entry.Key, entry.TTL, string(entry.Dump)).Err())
	}
}

func TestTheReleasesRedisEntriesOpen(t *testing.T) {
	t.Parallel()
	server := testservers.Redis(t)
	client := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer client.Close()
	restoreEntries(t, client)
	// The ledger is empty, so all that the gateway knows comes from Redis.
	p := startProviders(t)
	p.wantRedisEntries(t, p.start(t, harness.Binary, redisAt(server.PatientURL)))
}

func TestTheReleasesLimitsSpreadOverAClusterOnceAsked(t *testing.T) {
	t.Parallel()
	cluster := testservers.RedisCluster(t)
	client := cluster.Client()
	restoreEntries(t, client)
	p := startProviders(t)
	wantUnspread := func(want int64) {
		t.Helper()
		if got := client.Exists(t.Context(), "{drover}:limits:v1:scope:key:capped").Val(); got != want {
			t.Errorf("the release's key exists %d times, want %d", got, want)
		}
	}
	g := p.start(t, harness.Binary, redisAt(cluster.URL))
	ask(g, "capped-key", "m").Want(429, "error.code", "insufficient_quota")
	wantUnspread(1)

	g.Kill()
	must(t, client.Set(t.Context(), "{drover}:limits:v1:layout", "spread", 0).Err())
	p.wantRedisEntries(t, p.start(t, harness.Binary, redisAt(cluster.URL)))
	wantUnspread(0)
}

const (
	stockCall = `{"arguments":{"sku":9007199254740993,"shop":"Köln"},"user":"ann"`
	replyText = "choices.0.message.content"
	cacheUse  = "header:x-gateway-cache"
)

// conversation offers a tool, asks a question, and goes on with the later messages.
func conversation(model, tool, question string, later ...string) string {
	messages := append([]string{fmt.Sprintf(`{"role":"user","content":%q}`, question)}, later...)
	return fmt.Sprintf(`{"model":%q,"reasoning_effort":"low","tools":[{"type":"function","function":{"name":%q}}],"messages":[%s]}`,
		model, tool, strings.Join(messages, ","))
}

// round is a call and its result, as a stock client sends them back.
func round(label, tool, arguments, result string) string {
	return fmt.Sprintf(`{"role":"assistant",%s},{"role":"tool","tool_call_id":%q,"content":%q}`, toolCall(label, tool, arguments), callID(label), result)
}

func weatherIn(city string, later ...string) string {
	return conversation("m", "get_weather", city, later...)
}

func reportWeather(city, result string) string {
	return weatherIn(city, round(city, "get_weather", `{"city":"`+city+`"}`, result))
}

// makeRedisEntries leaves one of each kind for wantRedisEntries.
func makeRedisEntries(g *harness.Gateway) {
	ask(g, "any-key", "scarce").Want(200)
	ask(g, "capped-key", "m").Want(200)
	ask(g, "capped-key", "m").Want(200)
	ask(g, "member-key", "m").Want(200)
	ask(g, "app-key", "m", "X-Gateway-User", "ann").Want(200)
	ask(g, "repeater-key", "m").Want(200, cacheUse, "miss")

	g.Post("/v1/tool_cache/stock/set", stockCall+`,"result":{"left":3}}`).Want(200)
	g.Chat(weatherIn("Paris")).Want(200, cacheUse, "miss")
	g.Chat(reportWeather("Paris", "sunny")).Want(200)
	g.Chat(weatherIn("Paris")).Want(200, cacheUse, "hit")
	g.Chat(weatherIn("Oslo")).Want(200, cacheUse, "miss")

	for _, model := range []string{"gemini", "claude"} {
		g.Chat(conversation(model, "book", "Go")).Want(200, "choices.0.message.tool_calls.0.id", callID(model))
	}
}

func (p *providers) wantRedisEntries(t *testing.T, g *harness.Gateway) {
	t.Helper()
	wantSent := func(up *harness.Upstream, path, want string) {
		t.Helper()
		seen := up.Seen()
		if sent := seen[len(seen)-1].JSON; sent.Get(path).String() != want {
			t.Errorf("%s is not %q in %s", path, want, sent)
		}
	}

	// Limits and budgets.
	g.Admin("GET", "/admin/limits", "").Want(200, `keys.#(name=="capped").budget.spent_usd`, "0.008", `teams.#(name=="lab").budget.spent_usd`, "0.004")
	ask(g, "any-key", "scarce").Want(429, "error.code", "rate_limit_exceeded")
	ask(g, "capped-key", "m").Want(429, "error.code", "insufficient_quota")
	ask(g, "member-key", "m").Want(429, "error.code", "insufficient_quota")
	ask(g, "app-key", "m", "X-Gateway-User", "ann").Want(429, "error.code", "insufficient_quota")
	ask(g, "app-key", "m", "X-Gateway-User", "bob").Want(200)

	// The response cache.
	ask(g, "repeater-key", "m").Want(200, cacheUse, "hit", replyText, "Hello", "usage.completion_tokens", "40", "usage.cost", "0")

	// Turn memory: a round that the client never saw, and signed thinking.
	g.Chat(weatherIn("Paris", `{"role":"assistant","content":"It is sunny"}`, `{"role":"user","content":"Rome"}`)).Want(200)
	wantSent(p.compatible, "messages.#.role", `["user","assistant","tool","assistant","user"]`)
	g.Chat(conversation("gemini", "book", "Go", round("gemini", "book", "{}", "done"))).Want(200)
	wantSent(p.gemini, "contents.1.parts.0.thoughtSignature", "Z2VtaW5p")
	g.Chat(conversation("claude", "book", "Go", round("claude", "book", "{}", "done"))).Want(200)
	wantSent(p.anthropic, "messages.1.content.0.[thinking,signature]", `["I should book.","Y2xhdWRl"]`)

	// The tool cache: an entry that was set, one that was learned, and a call whose result was still awaited.
	g.Post("/v1/tool_cache/stock/get", stockCall+"}").Want(200, "hit", "true", "result", `{"left":3}`)
	g.Chat(weatherIn("Paris")).Want(200, cacheUse, "hit", replyText, "It is sunny")
	g.Chat(reportWeather("Oslo", "cold")).Want(200)
	g.Chat(weatherIn("Oslo")).Want(200, cacheUse, "hit", replyText, "It is cold")
}
