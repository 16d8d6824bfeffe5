//go:build soak

package soak

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"drover/test/harness"
	"drover/test/testservers"
)

// The noise lasts until each kind has had its effect, within these bounds.
const leastNoise, mostNoise = 20 * time.Second, 2 * time.Minute

const neighbours = `providers: [{name: up, type: openai, base_url: %q, api_key: k}]
models:
  - {name: plain, provider: up, price: &price {input: 1, output: 2}}
  - {name: busy, provider: up, price: *price, limits: {concurrency: 4, max_wait: 10s}}
  - {name: metered, provider: up, price: *price, limits: {tpm: 60000, max_wait: 10s}}
  - {name: scarce, provider: up, limits: {rpm: 1, max_wait: 10m}}
  - {name: thinker, provider: up, fallbacks: [plain]} # With a fallback, its turns are remembered.
  - {name: caller, provider: up}
tools:
  - {name: slow, http: {url: %q, timeout: 15s}}
  - {name: instant, http: {url: %q, timeout: 5s}}
keys:
  - {name: noisy, key: any-key, tools: [slow]}
  - {name: quiet, key: quiet-key, tools: [instant], user_budget: {usd: 1}}
database: {url: %q}
`

func TestANoisyNeighbourCostsAnotherKeyNoRequest(t *testing.T) {
	database := testservers.Postgres(t).URL
	slow, instant := harness.NewPlainUpstream(t, harness.Until(nil)), harness.NewPlainUpstream(t, harness.JSON(200, "1"))
	g := harness.Start(t, neighbours, harness.ServeTLS(t, http.HandlerFunc(answerByModel)), slow.URL, instant.URL, database)
	g.Record(g.Chat(ask("plain", "go", "")).Want(200).Header)

	ctx, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	noises := newNeighbour(t, g, database).noises()
	for _, n := range noises {
		for range n.callers {
			callers.Go(func() { n.repeat(ctx) })
		}
	}

	start, rounds := time.Now(), 0
	for ; time.Since(start) < leastNoise || len(unheard(noises)) > 0; rounds++ {
		if time.Since(start) > mostNoise {
			t.Fatalf("these never had their effect: %q", unheard(noises))
		}
		quietRound(g, rounds)
		time.Sleep(100 * time.Millisecond)
	}
	t.Logf("%d quiet rounds in %.0f s; %.0f MiB resident", rounds, time.Since(start).Seconds(), g.Metric("process_resident_memory_bytes")/(1<<20))
	stop()
	callers.Wait()
	g.AwaitIdle()
}

// quietRound needs each thing that the keys share: memory, the models' queues, the database and a tool slot.
func quietRound(g *harness.Gateway, round int) {
	const key = "Bearer quiet-key"
	for model, text := range map[string]string{"plain": strings.Repeat("word ", 50_000), "busy": "go", "metered": "go"} {
		g.Chat(ask(model, text, `,"max_tokens":1`), "Authorization", key, "X-Gateway-User", fmt.Sprint(model, round)).Want(200)
	}
	g.Post("/v1/tools/instant/call", "{}", "Authorization", key).Want(200, "result", "1")
}

func ask(model, text, more string) string {
	return fmt.Sprintf(`{"model":%q,"messages":[{"role":"user","content":%q}]%s}`, model, text, more)
}

// noise is one way to be costly.
type noise struct {
	name    string
	callers int
	pause   time.Duration
	// try reports whether it had its effect, which a 503 for the key's own share of memory may prevent.
	try func(context.Context) bool
	// wanted is how often it must, and heard how often it has.
	wanted int64
	heard  atomic.Int64
}

func (n *noise) repeat(ctx context.Context) {
	for ctx.Err() == nil {
		if n.try(ctx) {
			n.heard.Add(1)
		}
		sleep(ctx, n.pause)
	}
}

func unheard(noises []*noise) (names []string) {
	for _, n := range noises {
		if n.heard.Load() < n.wanted {
			names = append(names, n.name)
		}
	}
	return names
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// answerByModel is the upstream. It keeps no request, since some are large.
func answerByModel(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A request that was cut short has nobody waiting for it.
	request := gjson.ParseBytes(body)
	message, finish := `{"content":"{}"}`, "stop"
	switch request.Get("model").Str {
	case "busy":
		time.Sleep(250 * time.Millisecond)
	case "thinker":
		message, finish = fmt.Sprintf(`{"reasoning_details":[{"type":"reasoning.text","text":%[1]q}],"reasoning_content":%[1]q,"tool_calls":[%[2]s]}`,
			strings.Repeat("x", 3<<19), callOf(request.Get("messages.0.content").Str)), "tool_calls"
	case "caller":
		events := make([]string, streamedCalls, streamedCalls+2)
		for i := range events {
			events[i] = fmt.Sprintf(`{"choices":[{"delta":{"tool_calls":[{"index":%d,"id":"call_%[1]d","function":{"name":"f","arguments":"{}"}}]}}]}`, i)
		}
		harness.Events(append(events, `{"choices":[{"delta":{},"finish_reason":"tool_calls"}]}`, "[DONE]")...)(w, nil)
		return
	}
	used := max(1, request.Get("max_tokens").Int(), request.Get("max_completion_tokens").Int())
	harness.JSON(200, fmt.Sprintf(`{"choices":[{"message":%s,"finish_reason":%q}],"usage":{"prompt_tokens":1,"completion_tokens":%d}}`, message, finish, used))(w, nil)
}

func callOf(id string) string {
	return fmt.Sprintf(`{"id":%q,"type":"function","function":{"name":"f","arguments":"{}"}}`, id)
}
