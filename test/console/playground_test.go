//go:build console

package console

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"drover/test/fake"
	"drover/test/harness"
)

func TestPlaygroundExplainsTheRouteAndAnswersToolCalls(t *testing.T) {
	s := startSite(t)
	b := signedIn(t, s.Gateway, 401)
	b.click("Playground")
	b.fill("client_key", "wrong"+kb.Enter)
	b.sees("[role=alert]", "not valid")
	b.fill("client_key", s.Key+kb.Enter)

	b.fill("message", hostile+kb.Enter)
	b.sees(".turn", "You said: "+hostile, "small · 100 in, 20 out · cost $0.014")
	b.sees("section", "Route", "small", "simple", "On large")
	b.until(`!document.querySelector("#injected, main img")`)

	b.fill("tools", "[")
	b.fill("message", "Weather in Paris?"+kb.Enter)
	b.sees("[role=alert]", "is not JSON")
	b.click("Use an example tool")
	b.click("Send")
	b.sees(".call", "get_weather", `{"city":"Paris"}`)
	b.fill("result-0", "18 degrees")
	b.click("Send results")
	b.sees(".turn", "It is 18 degrees", "100 in")

	b.click("small · ")
	b.sees(".timeline li", "Model call", "small")
	b.shoot("playground")
	b.click("Good reply")
	b.sees(".turn", "Scored 1")
	b.click("Open in Requests")
	b.sees(".facts div", "Feedback", "1")
}

func TestPlaygroundShowsTextAsItArrivesAndCanStop(t *testing.T) {
	unfinished := harness.Steps(harness.Events(`{"id":"c","choices":[{"index":0,"delta":{"role":"assistant","content":"Once upon"}}]}`), harness.Until(nil))
	up := harness.NewUpstream(t, unfinished, fake.OpenAI(assistant))
	b := signedIn(t, harness.Start(t, oneModel, up.URL))
	b.click("Playground")
	b.fill("message", "A story"+kb.Enter)
	b.sees(".turn", "Once upon")
	b.click("Stop")
	b.sees("[role=alert]", "Stopped")
	b.click("Send")
	b.sees(".turn", "You said: A story")
	if messages := up.Seen()[1].JSON.Get("messages.#").Int(); messages != 1 {
		t.Errorf("the second try had %d messages, want only the question", messages)
	}
}
