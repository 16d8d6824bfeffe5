package test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"drover/test/harness"
)

var takesAlert = harness.JSON(200, "{}")

// alertsAt waits until a hook has so many alerts, and sums each up by some fields.
func alertsAt(t *testing.T, hook *harness.Upstream, count int, fields string) string {
	t.Helper()
	harness.Eventually(t, fmt.Sprint(count, " alerts"), func() bool { return len(hook.Seen()) >= count })
	var all []string
	for _, seen := range hook.Seen() {
		all = append(all, seen.JSON.Get("["+fields+"]").Raw)
	}
	return strings.Join(all, " ")
}

func TestEachBudgetAlertComesOnceFromAFleet(t *testing.T) {
	t.Parallel()
	hook := harness.NewUpstream(t, takesAlert)
	config := centModel + fmt.Sprintf(`
alerts: [{name: ops, url: %q, events: [budget]}]
keys: [{name: shop, key: shop, budget: {usd: 1, period: month}, user_budget: {usd: 0.2}}, {name: last, key: last, budget: {usd: 0.5}}]
`, hook.URL) + onRedis(t)
	first, up := serve(t, config, usesTokens(10))
	fleet := []*harness.Gateway{first, harness.Start(t, oneProvider+"%s", up.URL, config)}
	spend := func(key string, calls int) {
		for i := range calls {
			fleet[i%2].Chat(question("m", "go", ""), "Authorization", "Bearer "+key, "X-Gateway-User", fmt.Sprint(calls, "-", i))
		}
	}
	spend("shop", 6)
	alertsAt(t, hook, 1, "percent")
	spend("shop", 8)
	alertsAt(t, hook, 3, "percent")
	spend("last", 7) // Both replicas have looked at the first budget by the time that they look at this one.
	want := `["budget","shop",50] ["budget","shop",80] ["budget","shop",100] ["budget","last",50] ["budget","last",80] ["budget","last",100]`
	got, wanted := strings.Fields(alertsAt(t, hook, 6, "event,subject,percent")), strings.Fields(want)
	slices.Sort(got) // Each replica keeps its own order.
	if slices.Sort(wanted); !slices.Equal(got, wanted) {
		t.Errorf("the alerts were %s", got)
	}
}

func TestALoneGatewayRepeatsNoAlertAfterARestart(t *testing.T) {
	t.Parallel()
	hook := harness.NewUpstream(t, takesAlert)
	// The budget ends in a rest that pays for no token, and the fallback hides the refusal.
	g, _ := serve(t, fmt.Sprintf(`
alerts: [{name: chat, url: %q, format: slack}]
models:
  - {name: "<!channel>", provider: up, max_output_tokens: 100, price: {input: 0, output: 10000}, budget: {usd: 1.005}, fallbacks: [m]}
  - {name: m, provider: up}`, hook.URL), usesTokens(60))
	ask := func(model string) {
		g.Chat(question("<!channel>", "go", "")).Want(200, "header:x-gateway-model", model)
	}
	ask("<!channel>")
	alertsAt(t, hook, 1, "text")
	g.Kill()
	g.Run()
	ask("<!channel>")
	ask("m")
	alertsAt(t, hook, 3, "text")
	for i, want := range []string{"50% of its budget: $0.6 of $1.005 in total.", "80% of its budget", "its budget, so calls are refused"} {
		if text := hook.Seen()[i].JSON.Get("text").Str; !strings.Contains(text, `model "&lt;!channel&gt;" has spent `+want) {
			t.Errorf("alert %d is %q", i, text)
		}
	}
}

func TestAProvidersOutageAndItsEndAreToldOnceAndRetried(t *testing.T) {
	t.Parallel()
	hook := harness.NewUpstream(t, harness.JSON(503, "{}"), takesAlert)
	var down atomic.Bool
	config := oneModel + fmt.Sprintf("retry: {max_attempts: 1}\nalerts: [{name: ops, url: '%s/hook-secret'}, {name: dead, url: 'http://127.0.0.1:1/hook-secret'}]\n", hook.URL) + onRedis(t)
	first, up := serve(t, config, func(w http.ResponseWriter, seen *harness.Seen) {
		if down.Load() {
			isOverloaded(w, seen)
		} else {
			byQuestion(map[string]harness.Answer{"go": saysHello, "bad": harness.JSON(400, `{"error":{"message":"no"}}`)})(w, seen)
		}
	})
	fleet := []*harness.Gateway{first, harness.Start(t, oneProvider+"%s", up.URL, config)}
	ask := func(text string, status int) {
		for i := range 8 {
			fleet[i%2].Chat(question("m", text, "")).Want(status)
		}
	}
	ask("bad", 400)
	down.Store(true)
	ask("go", 503)
	alertsAt(t, hook, 2, "event")
	down.Store(false)
	ask("go", 200)
	if got := alertsAt(t, hook, 3, "event,subject,resolved"); got != `["provider","up"] ["provider","up"] ["provider","up",true]` {
		t.Errorf("the attempts were %s", got)
	}
	var shown string
	for _, g := range fleet {
		shown += g.Admin("GET", "/admin/alerts", "").Want(200, "hooks.1.name", "dead").Body + g.Log()
	}
	if strings.Contains(shown, "hook-secret") || !strings.Contains(shown, `"hook":"dead","state":"pending","error":"dial tcp [host]:1`) {
		t.Errorf("the replicas show:\n%s", shown)
	}
}

func TestARouteBelowItsQualityIsToldOf(t *testing.T) {
	t.Parallel()
	hook := harness.NewUpstream(t, takesAlert)
	g, _ := serve(t, cheapAndStrong+fmt.Sprintf(`  - {name: broken, provider: up, price: {input: 0.1, output: 0.2}}
routes: [{name: auto, baseline: strong, control: 0.5, tiers: {simple: {models: [broken]}}}]
alerts: [{name: ops, url: %q, events: [quality]}]`, hook.URL), saysHello)
	replayRuns(g, "run", 200)
	if got := alertsAt(t, hook, 1, "event,subject,message"); !strings.HasPrefix(got, `["quality","auto","Drover: route \"auto\" is below its quality of 95% on the task \"triage\"`) {
		t.Errorf("the alerts were %s", got)
	}
}
