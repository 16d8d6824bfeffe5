package test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"drover/test/harness"
	"drover/test/testservers"
)

// helloEitherWay costs 20 millionths of a dollar on oneModel, streamed or not.
var helloEitherWay = byField("stream", map[string]harness.Answer{"true": streamsHello})

// receipts holds the ids of the replies that clients received in full.
type receipts struct {
	mu  sync.Mutex
	ids []string
}

func (r *receipts) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.ids)
}

// underLoad runs fault while clients send without pause, once they have had some replies.
func (r *receipts) underLoad(t *testing.T, g *harness.Gateway, fault func()) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	for _, more := range []string{"", "", streamed, streamed} {
		clients.Go(func() {
			for ctx.Err() == nil {
				r.ask(t.Context(), g, more)
			}
		})
	}
	r.awaitMore(t)
	fault()
}

func (r *receipts) awaitMore(t *testing.T) {
	t.Helper()
	enough := r.count() + 30
	harness.Eventually(t, "more replies arrive", func() bool { return r.count() >= enough })
}

func (r *receipts) ask(ctx context.Context, g *harness.Gateway, more string) {
	resp, err := g.Open(ctx, "POST", "/v1/chat/completions", question("m", "go", more))
	if err != nil {
		return
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	whole := resp.StatusCode == 200 && err == nil
	if more == streamed {
		whole = strings.Contains(string(body), "[DONE]") && !strings.Contains(string(body), `"error"`)
	}
	if whole {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.ids = append(r.ids, resp.Header.Get("X-Request-Id"))
	}
}

// wantBilledOnce checks that the ledger has every receipt, and that its totals are the sum of its records.
func (r *receipts) wantBilledOnce(t *testing.T, g *harness.Gateway) {
	t.Helper()
	var spent string
	harness.Eventually(t, "the spool has drained", func() bool {
		spent = g.Do("GET", "/v1/usage", "").Get("key.spend_usd.total").String()
		return spent != ""
	})
	tokens, billed := map[string]int64{}, int64(0)
	for cursor, more := "", true; more; more = cursor != "" {
		page := g.Admin("GET", "/admin/requests?limit=1000&cursor="+cursor, "").Want(200)
		for _, record := range page.Get("data").Array() {
			tokens[record.Get("id").Str] = record.Get("completion_tokens").Int()
			billed += record.Get("completion_tokens").Int()
		}
		cursor = page.Get("next_cursor").Str
	}
	for _, id := range r.ids {
		if tokens[id] != 5 {
			t.Fatalf("%s was received in full, and the ledger has %d of its 5 tokens", id, tokens[id])
		}
	}
	g.Admin("GET", "/admin/usage?by=key", "").Want(200, "data.0.requests", strconv.Itoa(len(tokens)),
		"data.0.completion_tokens", fmt.Sprint(billed), "data.0.cost_usd", spent)
	g.Do("GET", "/v1/usage", "").Want(200, "key.budget.reserved_usd", "0", "key.budget.spent_usd", spent)
}

const richKey = "keys: [{name: shop, key: any-key, budget: {usd: 1000, period: total}}]\n"

func TestEveryWholeReplyIsBilledOnceAcrossManyKills(t *testing.T) {
	t.Parallel()
	for _, store := range []string{"sqlite", "postgres"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			config := oneModel + richKey
			if store == "postgres" {
				config += databaseAt(testservers.Postgres(t))
			}
			g, _ := serve(t, config, helloEitherWay)
			var got receipts
			for range 10 {
				got.underLoad(t, g, g.Kill)
				tearSpool(t, g)
				g.Run()
			}
			got.wantBilledOnce(t, g)
			if strings.Contains(g.Log(), "damaged") {
				t.Errorf("a torn tail passed for damage:\n%s", g.Log())
			}
		})
	}
}

// tearSpool ends each spool file with the start of a record, as a write that was cut short would.
func tearSpool(t *testing.T, g *harness.Gateway) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(g.Dir, "data", "spool", "*.spool"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err == nil {
			err = os.WriteFile(file, append(data, data[:min(len(data), 5)]...), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestAFullDiskRefusesRequestsUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	g, up := serve(t, oneModel+richKey, helloEitherWay)
	var got receipts
	got.underLoad(t, g, func() {
		g.LimitFileSize("100") // Less than a record, so a write can also stop half-way.
		harness.Eventually(t, "the gateway is not ready", func() bool { return g.Do("GET", "/readyz", "").Status == 503 })
	})
	calls := len(up.Seen())
	g.Chat(question("m", "go", "")).Want(503, "error.code", "ledger_unavailable")
	if len(up.Seen()) != calls {
		t.Error("a call went upstream that could not be billed")
	}
	g.LimitFileSize("unlimited")
	got.underLoad(t, g, func() {})
	got.wantBilledOnce(t, g)
	g.Admin("GET", "/admin/usage?by=key", "").Want(200, "data.0.completion_tokens", strconv.Itoa(5*len(up.Seen())))
}

func TestASecondGatewayOnOneDataDirSaysWhyItStops(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, oneModel, saysHello)
	out, err := harness.Command(g.Dir, nil, "serve", "--config", "gateway.yaml", "--listen", "127.0.0.1:0").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "in use by another gateway") {
		t.Errorf("%v:\n%s", err, out)
	}
	g.Record(g.Chat(question("m", "go", "")).Want(200).Header)
}
