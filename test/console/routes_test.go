//go:build console

package console

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"drover/test/fake"
	"drover/test/harness"
)

// A call costs $0.014 on small, and $0.14 on large.
const measuredRoutes = `providers:
  - {name: up, type: openai, base_url: "%s/v1", api_key: ` + fake.APIKey + `}
  - {name: grades, type: openai, base_url: "%s/v1", api_key: ` + fake.APIKey + `}
models:
  - {name: small, provider: up, price: {input: 100, cached_input: 100, output: 200}}
  - {name: large, provider: up, price: {input: 1000, cached_input: 1000, output: 2000}}
  - {name: grader, provider: grades}
routes:
  - {name: auto, strategy: adaptive, baseline: large, models: [small], quality: 0.8, control: 0.4}
  - {name: plain, tiers: {simple: {models: [small]}, complex: {models: [large]}}}
  - {name: judged, strategy: adaptive, baseline: large, models: [small], judge: {model: grader, sample: 1}}
`

func startRoutes(t *testing.T) *harness.Gateway {
	return harness.Start(t, measuredRoutes,
		harness.NewUpstream(t, fake.OpenAI(assistant)).URL, harness.NewUpstream(t, fake.OpenAI(fake.Says("0.8"))).URL)
}

func askIn(g *harness.Gateway, route, task, session, extra string) *harness.Reply {
	body := fmt.Sprintf(`{"model":%q,"messages":[{"role":"user","content":"Hello"}]%s}`, route, extra)
	return g.Chat(body, "x-session-id", session, "x-gateway-task", task).Want(200)
}

func score(g *harness.Gateway, session string, score float64) {
	g.Post("/v1/feedback", fmt.Sprintf(`{"session_id":%q,"score":%g}`, session, score)).Want(200)
}

func awaitTask(t *testing.T, g *harness.Gateway, route, task, field, want string) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("%s has %s %s", task, field, want), func() bool {
		return g.Admin("GET", "/admin/routes/"+route, "").Get("tasks.#(task=="+task+")."+field).String() == want
	})
}

func TestASessionLeadsToItsRequestsAndBack(t *testing.T) {
	g := startRoutes(t)
	askIn(g, "plain", "triage", "night/7", `,"tools":[{"type":"function","function":{"name":"get_weather"}}]`)
	score(g, "night/7", 0)
	retry := askIn(g, "plain", "triage", "night/7", "")
	score(g, "night/7", 0.9)
	g.Record(askIn(g, "plain", "summary", "other", "").Header)
	b := signedIn(t, g)

	b.click("Task")
	b.sees("tr", "triage", "$0.15")
	b.visit("overview?by=route")
	b.sees("tr", "plain", "$0.17")

	b.click("Sessions")
	b.sees("tr", "night/7", "triage", "small", "large", "Retried", "get_weather", "$0.15", "0.90")
	b.sees("tr", "other", "summary")
	b.shoot("sessions")
	b.click("Filter")
	b.fill("task", "triage"+kb.Enter)
	b.until(`document.querySelectorAll("tbody tr").length === 1 && (document.querySelector("tbody a").click(), true)`)
	b.sees(".stats .card", "Score", "0.90")
	b.sees("tr", "small", "get_weather", "$0.014")
	b.until(`(document.querySelector("summary").click(), true)`)
	b.sees(".timeline li", "Model call", "small")
	b.shoot("session")

	b.until(`(document.querySelector("tbody tr:last-child a").click(), true)`)
	b.sees("header", retry.Header.Get("X-Request-Id"))
	b.click("night/7")
	b.sees("header", "Session", "night/7")
	b.click("plain")
	b.sees(".notice", "quality is unmeasured")
	b.sees("tr", "triage", "Unmeasured")
}

func TestRoutesShowAFigureOnlyWithEnoughEvidence(t *testing.T) {
	g := startRoutes(t)
	askIn(g, "judged", "essays", "essay", "")
	askIn(g, "auto", "unscored", "unscored", "")
	askIn(g, "auto", "rare", "rare", "")
	score(g, "rare", 1)
	runs := 0
	for measured := false; !measured && runs < 2000; {
		for range 50 {
			runs++
			askIn(g, "auto", "busy", fmt.Sprint(runs), "")
			score(g, fmt.Sprint(runs), min(1, 0.4+float64(runs%10)))
		}
		awaitTask(t, g, "auto", "busy", "runs", fmt.Sprint(runs))
		task := g.Admin("GET", "/admin/routes/auto", "").Get("tasks.0")
		measured = task.Get("quality_kept").IsObject() && task.Get("saving").IsObject()
	}
	awaitTask(t, g, "auto", "busy", "scored", fmt.Sprint(runs))
	awaitTask(t, g, "judged", "essays", "scoring", "unchecked_judge")
	busy := g.Admin("GET", "/admin/routes/auto", "").Get("tasks.0")
	b := signedIn(t, g)

	b.click("Routes")
	for label, name := range map[string]string{"Quality kept": "quality_kept", "Money saved": "saving"} {
		b.until(script(`(shown => shown.length === 3 && %s.every((want, i) => Math.abs(parseFloat(shown[i]) - 100 * want) < 0.06))(
			document.querySelector(%s).innerText.replace("95%% interval", "").match(/-?[\d.]+%%/g))`,
			busy.Get(name+".[estimate,low,high]").Value(), fmt.Sprintf("td[data-label=%q]", label)))
	}
	b.sees("tr", "large", "Baseline", "$0.14")
	b.sees("tr", "small", "$0.014")
	b.until(`[...document.querySelectorAll(".chart")].filter(c => c.querySelector(".series-0") && c.querySelector(".series-1")).length === 3`)
	b.shoot("routes")
	for task, want := range map[string]string{"rare": "Too little evidence", "unscored": "Unmeasured"} {
		b.until(script(`[...document.querySelectorAll("tr")].some(row => row.cells[0].innerText.trim() === %s && row.cells[1].innerText.trim() === %s)`, task, want))
	}
	b.click("rare")
	b.sees(".card", "Task: rare", "too little evidence")
	b.click("judged")
	b.sees("tr", "essays", "Too little evidence", "Unchecked judge")
}
