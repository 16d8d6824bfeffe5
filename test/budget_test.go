package test

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"drover/test/harness"
)

// centModel makes prompts free, so that a budget's arithmetic is exact: a reply costs a cent a token.
const centModel = "models: [{name: m, provider: up, max_output_tokens: 100, price: {input: 0, output: 10000}}]\n"

// usesTokens answers with so many tokens, or with as many as the request's cap allows.
func usesTokens(most int64) harness.Answer {
	return func(w http.ResponseWriter, seen *harness.Seen) {
		tokens := most
		if limit := seen.JSON.Get("max_tokens"); limit.Exists() {
			tokens = min(most, limit.Int())
		}
		saysHelloUsing(fmt.Sprintf(`{"prompt_tokens":10,"completion_tokens":%d}`, tokens))(w, seen)
	}
}

// stampede sends n requests at once, and counts the replies by their error code. Success is "".
func stampede(n int, send func(i int) *harness.Reply) map[string]int {
	replies := make([]*harness.Reply, n)
	var clients sync.WaitGroup
	for i := range replies {
		clients.Go(func() { replies[i] = send(i) })
	}
	clients.Wait()
	codes := map[string]int{}
	for _, reply := range replies {
		codes[reply.Get("error.code").String()]++
	}
	return codes
}

func TestAStampedeSpendsABudgetExactlyAndItStaysSpent(t *testing.T) {
	t.Parallel()
	for _, period := range []string{"day", "week", "month", "total"} {
		t.Run(period, func(t *testing.T) {
			t.Parallel()
			g, _ := serve(t, centModel+strings.ReplaceAll(`
teams: [{name: retail, budget: BUDGET}]
keys:
  - {name: own, key: own, budget: BUDGET}
  - {name: shop, key: shop, team: retail}
  - {name: till, key: till, team: retail}
  - {name: app, key: app, user_budget: BUDGET}`, "BUDGET", "{usd: 2, period: "+period+"}"), usesTokens(30))
			ask := func(key, user string) *harness.Reply {
				return g.Chat(question("m", "go", `,"max_tokens":50`), "Authorization", "Bearer "+key, "X-Gateway-User", user)
			}
			for scope, keys := range map[string][]string{"key": {"own"}, "team": {"shop", "till"}, "user": {"app"}} {
				// Six replies of 30 cents leave 20, to which the seventh is capped.
				codes := stampede(40, func(i int) *harness.Reply { return ask(keys[i%len(keys)], "ann") })
				if codes[""] != 7 || codes["insufficient_quota"] != 33 {
					t.Errorf("%s: %v", scope, codes)
				}
			}
			g.Kill()
			g.Run()
			for scope, key := range map[string]string{"key": "own", "team": "till", "user": "app"} {
				ask(key, "ann").Want(429, "error.code", "insufficient_quota", "header:x-should-retry", "false")
				g.Do("GET", "/v1/usage?user=ann", "", "Authorization", "Bearer "+key).
					Want(200, scope+".budget.spent_usd", "2", scope+".budget.reserved_usd", "0", scope+".budget.period", period)
			}
			ask("app", "bob").Want(200)
		})
	}
}

func TestReservationsAloneNeverExhaustABudget(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	g, _ := serve(t, centModel+"keys: [{name: shop, key: any-key, budget: {usd: 1.5, period: total}}]", harness.Steps(harness.Until(release), usesTokens(1)))
	done := make(chan map[string]int)
	go func() { done <- stampede(10, func(int) *harness.Reply { return g.Chat(question("m", "go", "")) }) }()
	awaitLimits(t, g, "keys.0.waiting", 9)
	g.Do("GET", "/v1/usage", "").Want(200, "key.budget.reserved_usd", "1")
	close(release)
	if codes := <-done; codes[""] != 10 {
		t.Errorf("replies: %v", codes)
	}
}

func TestABudgetLowersTheCapOpenlyAndNeedsAPrice(t *testing.T) {
	t.Parallel()
	g, up := serve(t, centModel+"keys: [{name: shop, key: any-key, budget: {usd: 0.4, period: month}}]", usesTokens(10))
	if reply := g.Chat(question("up/unpriced", "go", "")); reply.Status/100 != 4 || !strings.Contains(reply.Body, "unpriced") || len(up.Seen()) > 0 {
		t.Errorf("an unknown price got %d: %s", reply.Status, reply.Body)
	}
	g.Chat(question("m", "go", `,"max_tokens":90`)).Want(200, "header:x-gateway-adjusted", "max_tokens=40")
	if sent := lastSeen(up).JSON.Get("max_tokens").Int(); sent != 40 {
		t.Errorf("the upstream's cap is %d", sent)
	}
	if want := `gateway_budget_used_ratio{name="shop",scope="key"} 0.25`; !strings.Contains(g.Admin("GET", "/metrics", "").Body, want) {
		t.Errorf("the metrics lack %s", want)
	}
}

func TestABudgetReservesAFastCallAtItsOwnPriceBesideAServiceTier(t *testing.T) {
	t.Parallel()
	up := harness.NewUpstream(t, harness.JSON(200, `{"type":"message","content":[{"type":"text","text":"Hello"}],
		"stop_reason":"end_turn","usage":{"input_tokens":5,"output_tokens":1}}`))
	g := harness.Start(t, `providers: [{name: up, type: anthropic, base_url: %q, api_key: k}]
models: [{name: m, provider: up, upstream_model: claude-opus-4-6}]
keys: [{name: shop, key: any-key, budget: {usd: 0.1, period: total}}]`, up.URL)
	// A thousand tokens cost 2.5 cents, and 15 cents when they are fast.
	for more, fits := range map[string]bool{`,"service_tier":"auto"`: true, `,"service_tier":"auto","speed":"fast"`: false} {
		g.Post("/v1/messages", question("m", "go", `,"max_tokens":1000`+more)).Want(200)
		if sent := lastSeen(up).JSON.Get("max_tokens").Int(); (sent == 1000) != fits {
			t.Errorf("with %s the upstream's cap is %d", more, sent)
		}
	}
}

func TestAHangUpIsBilledAnEstimateAndFreesItsReservation(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, centModel+"keys: [{name: shop, key: any-key, budget: {usd: 5, period: total}}]", harness.Steps(harness.Events(helloChunk), harness.Until(nil)))
	ctx, hangUp := context.WithTimeout(t.Context(), time.Minute)
	defer hangUp()
	resp, err := g.Open(ctx, "POST", "/v1/chat/completions", question("m", "go", streamed))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if _, err := bufio.NewReader(resp.Body).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	hangUp()
	cost := g.Record(resp.Header).Want(200, "status", "499", "estimated", "true").Get("cost_usd")
	if cost.Float() == 0 {
		t.Error("the hang-up was free")
	}
	g.Do("GET", "/v1/usage", "").Want(200, "key.budget.spent_usd", cost.String(), "key.budget.reserved_usd", "0", "key.in_flight", "0")
}

func TestATeamsKeysShareItsLimitsAndSeeOnlyTheirOwnSpend(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, centModel+`
teams: [{name: retail, limits: {rpm: 2, max_wait: 0s}, budget: {usd: 4, period: total}}]
keys: [{name: shop, key: shop, team: retail}, {name: till, key: till, team: retail}, {name: lab, key: lab}]`, usesTokens(25))
	for _, g.Key = range []string{"lab", "shop", "till"} {
		g.Chat(question("m", "go", `,"user":"ann"`)).Want(200)
	}
	g.Chat(question("m", "go", "")).Want(429, "error.code", "rate_limit_exceeded")
	g.Do("GET", "/v1/usage", "", "X-Gateway-User", "ann").Want(200,
		"key.name", "till", "key.spend_usd.total", "0.25", "user.spend_usd.total", "0.25", "team.rpm", "2", "team.budget.spent_usd", "0.5")
	if want := `gateway_budget_used_ratio{name="retail",scope="team"} 0.125`; !strings.Contains(g.Admin("GET", "/metrics", "").Body, want) {
		t.Errorf("the metrics lack %s", want)
	}
}
