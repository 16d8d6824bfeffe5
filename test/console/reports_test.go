//go:build console

package console

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"drover/test/fake"
	"drover/test/harness"
)

func TestOverviewShowsSavingsLossesAndUnknownCosts(t *testing.T) {
	s := startSite(t)
	s.ask("auto", "", "x-gateway-user", "=1+1")
	s.ask("lavish", "", "x-gateway-user", "spender")
	s.ask("mystery", "")
	b := signedIn(t, s.Gateway)
	b.sees(".stats .card", "Spend", "$0.15", "Without 1 request of unknown cost")
	b.sees("tr", "small", "$0.014", "$0.13")
	b.sees("tr", "large", "$0.14", "-$0.13")
	b.sees("tr", "mystery", "unknown")

	b.click("mystery")
	b.sees(".stats .card", "Spend", "unknown")
	b.sees(".stats .card", "Saved", "unknown")
	b.click("Model: mystery")
	b.sees("tr", "small")
	b.click("End user")
	b.click("spender")
	b.sees(".stats .card", "Saved", "-$0.13", "900% above the baseline")
	b.until(`(chart => +chart.querySelector("rect.mark").getAttribute("y") === +chart.querySelector(".zero").getAttribute("y1"))(document.querySelectorAll(".chart")[1])`)
	b.shoot("loss")

	b.visit("overview?by=user&range=7d")
	dir := t.TempDir()
	allow := browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir}
	if _, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, allow); err != nil {
		t.Fatal(err)
	}
	b.click("Export CSV")
	harness.Eventually(t, "the export has the end user as text", func() bool {
		csv, _ := os.ReadFile(filepath.Join(dir, "usage.csv"))
		return strings.Contains(string(csv), ",'=1+1\n")
	})
}

func TestLimitsFollowTrafficWithoutAReload(t *testing.T) {
	s := startSite(t)
	b := signedIn(t, s.Gateway)
	b.click("Limits")
	b.sees("tr", "flaky", "Not called yet")
	b.sees("tr", "retail", "$0.00 of $5,000.00")
	s.ask("flaky", "")
	b.sees("tr", "flaky", "Failing", hostile)
}

func TestRequestsAreFilteredPagedAndShownAsTimelines(t *testing.T) {
	s := startSite(t)
	failed := s.ask("flaky", "", "x-gateway-user", hostile)
	for range 50 {
		s.Chat(`{"model":"auto","messages":[{"role":"user","content":"Hello"}]}`).Want(200)
	}
	s.ask("mystery", "")
	b := signedIn(t, s.Gateway, 404)
	b.click("Requests")
	b.sees("tr", "mystery", "unknown")
	b.click("Older")
	b.until(`document.querySelectorAll("tbody tr").length === 2`)

	b.click("Filter")
	b.fill("user", hostile+kb.Enter)
	b.until(`document.querySelectorAll("tbody tr").length === 1`)
	b.do(chromedp.Click(chromedp.CSS("tbody a")))
	b.sees("header", failed)
	b.sees(".timeline li", "Model call", "flaky", "503", hostile)
	b.sees(".timeline li", "Back off")
	b.do(chromedp.Click(chromedp.CSS("summary")))
	b.sees("details pre", "<img src=x")

	b.visit("request?id=req_none")
	b.sees("main", "No request has this id", "Try again")
}

func TestTimelineShowsWaitsAndToolCallsButNoBodiesByDefault(t *testing.T) {
	release := make(chan struct{})
	up := harness.NewUpstream(t, harness.Steps(harness.Until(release), fake.OpenAI(assistant)))
	g := harness.Start(t, `providers: [{name: up, type: openai, base_url: "%s/v1", api_key: `+fake.APIKey+`}]
models: [{name: small, provider: up, price: {input: 1, output: 2}, limits: {concurrency: 1, max_wait: 5m}}]
routes: [{name: auto, tiers: {simple: {models: [small]}}}]
tools: [{name: get_weather, description: Weather., parameters: {type: object}, http: {url: "%s"}}]
`, up.URL, harness.NewUpstream(t, harness.JSON(200, `"drizzle"`)).URL)
	b := signedIn(t, g)
	b.click("Limits")
	const ask = `{"model":"auto","messages":[{"role":"user","content":"A private question"}]%s}`
	var clients sync.WaitGroup
	var queued *harness.Reply
	clients.Go(func() { g.Chat(fmt.Sprintf(ask, "")) })
	b.sees("tr", "small", "1 of 1")
	clients.Go(func() { queued = g.Chat(fmt.Sprintf(ask, `,"gateway":{"tools":["get_weather"]}`)) })
	b.sees("td .badge.warn", "1")
	close(release)
	clients.Wait()

	b.visit("request?id=" + g.Record(queued.Header).Get("id").String())
	b.sees(".timeline", "Route", "Wait for a limit", "Model call", "Tool call get_weather")
	b.sees("main", "only with log.bodies on")
	b.until(`!/private question|Paris|drizzle/.test(document.body.textContent)`)
	b.shoot("timeline")
}

func TestToolsShowHitRatesAndAreInvalidated(t *testing.T) {
	s := startSite(t)
	const path, call = "/v1/tool_cache/get_weather/", `{"arguments":{"city":"Paris"},"result":18}`
	for _, verb := range []string{"get", "set", "get", "get", "get"} {
		s.Post(path+verb, call).Want(200)
	}
	b := signedIn(t, s.Gateway)
	b.click("Tools")
	b.sees("tr", "get_weather", "75%")
	b.click("Invalidate")
	b.click("Remove results")
	b.sees("main", "Removed 1 cached result of get_weather")
	s.Post(path+"get", call).Want(200, "hit", "false")
}

func TestPromptVersionsAreComparedByFeedback(t *testing.T) {
	s := startSite(t)
	score := func(score float64) {
		id := s.ask("auto", `,"gateway":{"prompt":"support"}`)
		s.Post("/v1/feedback", fmt.Sprintf(`{"request_id":%q,"score":%g}`, id, score)).Want(200)
	}
	score(0.25)
	s.writePrompt("Be kind.")
	s.Admin("POST", "/admin/reload", "").Want(200)
	score(0.8)
	score(1)
	b := signedIn(t, s.Gateway)
	b.click("Prompts")
	b.sees("tbody tr:first-child", "Current", "0.90", "2 scores")
	b.sees("tbody tr:last-child", "0.25", "1 score")
}
