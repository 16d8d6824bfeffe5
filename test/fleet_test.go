package test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"drover/test/harness"
	"drover/test/testservers"
)

const (
	// Each cappedCall reserves 0.004 USD on outputPriced, and usesItsCap costs exactly that.
	outputPriced = "models: [{name: m, provider: up, price: {input: 0, output: 100}}]\n"
	cappedCall   = `{"model":"m","max_tokens":40,"messages":[{"role":"user","content":"go"}]}`
)

var usesItsCap = saysHelloUsing(`{"prompt_tokens":10,"completion_tokens":40}`)

// replicas starts two gateways on one Redis and one upstream. redis is the inside of their redis section.
func replicas(t *testing.T, redis, config string, answers ...harness.Answer) ([2]*harness.Gateway, *harness.Upstream) {
	t.Helper()
	config += "\nredis: {" + redis + "}"
	first, up := serve(t, config, answers...)
	return [2]*harness.Gateway{first, harness.Start(t, oneProvider+"%s", up.URL, config)}, up
}

func redisAt(url string) string { return fmt.Sprintf("url: %q", url) }

// onRedis starts a server, and returns the configuration's section for it.
func onRedis(t *testing.T) string { return "redis: {" + redisAt(testservers.Redis(t).PatientURL) + "}" }

// rush is a stampede over both replicas. It prints the counts, with success under the empty code.
func rush(fleet [2]*harness.Gateway, n int, body string, headers ...string) string {
	return fmt.Sprint(stampede(n, func(i int) *harness.Reply { return fleet[i%2].Chat(body, headers...) }))
}

func wantOutcomes(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("the replies were %s, want %s", got, want)
	}
}

// startStream returns once a stream is running, with what hangs it up.
func startStream(t *testing.T, g *harness.Gateway, text string) context.CancelFunc {
	t.Helper()
	ctx, hangUp := context.WithCancel(t.Context())
	resp, err := g.Open(ctx, "POST", "/v1/chat/completions", question("m", text, streamed+`,"max_tokens":40`))
	if err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("the stream did not start: %v, %v", resp, err)
	}
	t.Cleanup(func() { resp.Body.Close() })
	return hangUp
}

var streamsForEver = harness.Steps(harness.Events(helloChunk), harness.Until(nil))

func TestReplicasShareBucketsAndCoolDowns(t *testing.T) {
	t.Parallel()
	fleet, up := replicas(t, redisAt(testservers.Redis(t).PatientURL), `retry: {max_attempts: 1}
models:
  - {name: few, provider: up, limits: {rpm: 3, max_wait: 0s}}
  - {name: small, provider: up, limits: {tpm: 600, max_wait: 0s}}
  - {name: busy, provider: up, limits: {max_wait: 0s}}`, byField("model", map[string]harness.Answer{
		"small": saysHelloUsing(`{"prompt_tokens":3000,"completion_tokens":5}`),
		"busy":  harness.JSON(429, `{"error":{"message":"slow down"}}`, "Retry-After", "50"),
	}))
	wantOutcomes(t, rush(fleet, 20, question("few", "go", "")), "map[:3 rate_limit_exceeded:17]")
	fleet[0].Chat(question("small", "go", "")).Want(200)
	fleet[1].Chat(question("small", "go", "")).Want(429, "error.code", "rate_limit_exceeded")
	fleet[0].Chat(question("busy", "go", "")).Want(429)
	fleet[1].Chat(question("busy", "go", "")).Want(429)
	if calls := callsTo(up, "busy"); calls != 1 {
		t.Errorf("a provider that asked for a pause got %d calls", calls)
	}
}

func TestSlotIsSharedAndIsFreeOnceAReplyEndsOrIsAbandoned(t *testing.T) {
	t.Parallel()
	fleet, _ := replicas(t, redisAt(testservers.Redis(t).PatientURL), oneModel+"keys: [{name: one, key: any-key, limits: {concurrency: 1, max_wait: 0s}}]",
		byQuestion(map[string]harness.Answer{"hold": streamsForEver, "stream": streamsHello}))
	hangUp := startStream(t, fleet[0], "hold")
	wantOutcomes(t, rush(fleet, 4, question("m", "go", "")), "map[rate_limit_exceeded:4]")
	hangUp()
	awaitLimits(t, fleet[1], "keys.0.in_flight", 0)
	for range 25 {
		fleet[1].Chat(question("m", "go", "")).Want(200)
		fleet[0].Chat(question("m", "stream", streamed)).Want(200)
	}
	fleet[1].Admin("GET", "/admin/limits", "").Want(200, "keys.0.in_flight", "0")
}

func TestReplicasShareTurnMemory(t *testing.T) {
	t.Parallel()
	const (
		opening = `{"model":"m","tools":[{"type":"function","function":{"name":"f"}}],"messages":[{"role":"user","content":"go"}`
		config  = "providers: [{name: up, type: gemini, base_url: %q, api_key: k}]\n" + oneModel + "redis: {url: %q}"
	)
	up := harness.NewUpstream(t, harness.JSON(200, `{"candidates":[{"finishReason":"STOP",
		"content":{"role":"model","parts":[{"functionCall":{"name":"f","args":{}},"thoughtSignature":"c2lnbmVk"}]}}]}`))
	url := testservers.Redis(t).PatientURL
	id := harness.Start(t, config, up.URL, url).Chat(opening + `]}`).Want(200).Get("choices.0.message.tool_calls.0.id").Raw
	harness.Start(t, config, up.URL, url).Chat(opening + `,{"role":"assistant","tool_calls":[{"id":` + id + `,"type":"function",
		"function":{"name":"f","arguments":"{}"}}]},{"role":"tool","tool_call_id":` + id + `,"content":"1"}]}`).Want(200)
	if sent := lastSeen(up).JSON.Get("contents.1.parts.0"); sent.Get("thoughtSignature").String() != "c2lnbmVk" {
		t.Errorf("the second replica sent %s", sent)
	}
}

func TestStampedeOverReplicasSpendsEachBudgetAndNoMore(t *testing.T) {
	t.Parallel()
	fleet, _ := replicas(t, redisAt(testservers.Redis(t).PatientURL), outputPriced+`teams: [{name: team, budget: {usd: 0.02, period: total}}]
keys:
  - {name: own, key: own-key, budget: {usd: 0.008, period: total}}
  - {name: member, key: member-key, team: team}
  - {name: app, key: app-key, user_budget: {usd: 0.012, period: total}}
  - {name: frugal, key: frugal-key, budget: {usd: 0.01, period: total}}
  - {name: odd, key: odd-key, budget: {usd: 0.01, period: total}}`, func(w http.ResponseWriter, seen *harness.Seen) {
		used := seen.JSON.Get("max_tokens").Int()
		if seen.JSON.Get("messages.0.content").String() == "briefly" {
			used = 1
		}
		saysHelloUsing(fmt.Sprintf(`{"prompt_tokens":10,"completion_tokens":%d}`, used))(w, seen)
	})
	as := func(key, body string, headers ...string) string {
		return rush(fleet, 20, body, append(headers, "Authorization", "Bearer "+key)...)
	}
	wantOutcomes(t, as("own-key", cappedCall), "map[:2 insufficient_quota:18]")
	wantOutcomes(t, as("member-key", cappedCall), "map[:5 insufficient_quota:15]")
	wantOutcomes(t, as("app-key", cappedCall, "X-Gateway-User", "ann"), "map[:3 insufficient_quota:17]")
	wantOutcomes(t, as("app-key", cappedCall, "X-Gateway-User", "bob"), "map[:3 insufficient_quota:17]")
	// These reserve eight times the budget, and spend a fifth of it.
	wantOutcomes(t, as("frugal-key", question("m", "briefly", `,"max_tokens":40`)), "map[:20]")
	// The third call's cap is lowered to what is left.
	wantOutcomes(t, as("odd-key", cappedCall), "map[:3 insufficient_quota:17]")
	fleet[1].Chat(cappedCall, "Authorization", "Bearer odd-key").Want(429, "header:x-should-retry", "false")
	fleet[0].Admin("GET", "/admin/limits", "").Want(200, "teams.0.budget.spent_usd", "0.02",
		`keys.#(name=="odd").budget.spent_usd`, "0.01", `keys.#(name=="odd").budget.reserved_usd`, "0")
}

func TestKilledReplicasSlotAndMoneyReturnWhenTheLeaseEnds(t *testing.T) {
	t.Parallel()
	fleet, _ := replicas(t, redisAt(testservers.Redis(t).PatientURL)+", lease: 3s",
		outputPriced+"keys: [{name: one, key: any-key, limits: {concurrency: 1}, budget: {usd: 0.004, period: total}}]", streamsForEver, usesItsCap)
	startStream(t, fleet[0], "hold")
	fleet[1].Admin("GET", "/admin/limits", "").Want(200, "keys.0.in_flight", "1", "keys.0.budget.reserved_usd", "0.004")
	fleet[0].Kill()
	fleet[1].Chat(cappedCall).Want(200)
	fleet[1].Admin("GET", "/admin/limits", "").Want(200, "keys.0.in_flight", "0", "keys.0.budget.reserved_usd", "0")
}
