//go:build console

package console

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"drover/test/fake"
	"drover/test/harness"
)

const moodyModels = `retry: {max_attempts: 2, base_delay: 1ms, max_delay: 2ms}
providers: [{name: up, type: openai, base_url: "%s/v1", api_key: ` + fake.APIKey + `}]
models:
  - {name: small, provider: up, price: {input: 1, output: 2}}
  - {name: flaky, provider: up, price: {input: 1, output: 1}}
routes: [{name: auto, tiers: {simple: {models: [flaky]}, complex: {models: [small]}}}]
tools: [{name: get_time, description: Time., parameters: {type: object}, http: {url: "%[1]s"}}]
`

// moody ends its reply in the way that the last message asks for.
func moody(w http.ResponseWriter, seen *harness.Seen) {
	chunk := func(delta, finish string) string {
		return `{"id":"c","choices":[{"index":0,"delta":` + delta + `,"finish_reason":` + finish + `}]}`
	}
	answer, scripted := map[string]harness.Answer{
		"refuse":  harness.Events(chunk(`{"refusal":"I cannot help with that."}`, `"stop"`), "[DONE]"),
		"run out": harness.Events(chunk(`{"content":""}`, `"length"`), "[DONE]"),
		"filter":  harness.Events(chunk(`{"content":"Well"}`, `"content_filter"`), "[DONE]"),
		"break":   harness.Events(chunk(`{"content":"Half a thought"}`, "null"), `{"error":{"message":"the line dropped"}}`),
		"ramble":  harness.Steps(harness.Events(chunk(`{"content":"`+strings.Repeat(`and on\n`, 150)+`"}`, "null")), harness.Until(nil)),
	}[seen.JSON.Get("messages.@reverse.0.content").String()]
	switch {
	case seen.JSON.Get("model").String() == "flaky":
		answer = harness.JSON(503, `{"error":{"message":"out of capacity"}}`)
	case !scripted:
		answer = fake.OpenAI(assistant)
	}
	answer(w, seen)
}

func playgroundFaults(t *testing.T, shared *tab) {
	b := shared.on(t, harness.Start(t, moodyModels, harness.NewUpstream(t, moody).URL))
	b.click("Playground")
	say := func(b *tab, model, message string) {
		b.until(`document.querySelector(".stop").hidden`)
		b.fill("model", model)
		b.fill("message", message+kb.Enter)
	}
	inSight := func(b *tab, selector string) {
		b.t.Helper()
		b.until(script(`(box => box.height > 0 && box.top >= 0 && box.bottom <= innerHeight)(document.querySelector(%s).getBoundingClientRect())`, selector))
	}

	b.check("an unlisted model can be typed", func(b *tab) {
		say(b, "up/unlisted", "Hello")
		b.sees(".turn", "You said: Hello", "up/unlisted")
	})
	b.check("the Route card names the fallback", func(b *tab) {
		b.click("New conversation")
		b.sees("main", "Try the gateway")
		say(b, "auto", "Hi")
		b.sees("section:not(:has(.turn))", "Route", "Fallback", "flaky failed: out of capacity")
		b.sees("section:not(:has(.turn)) b", "small")
	})
	b.check("refusals and cut-off replies say so", func(b *tab) {
		for message, shown := range map[string][]string{
			"refuse":  {"I cannot help with that.", "The model refused"},
			"run out": {"cut off at its limit of tokens"},
			"filter":  {"Well", "content filter"},
			"break":   {"Half a thought", "broke off"},
		} {
			say(b, "small", message)
			b.sees(".turn", shown...)
		}
		b.shoot("playground-endings")
	})
	b.check("Stop and errors stay in sight", func(b *tab) {
		say(b, "small", "ramble")
		b.sees(".turn", "and on")
		inSight(b, ".stop")
		b.until(`(scrollTo(0, 0), true)`)
		inSight(b, ".stop")
		b.click("Stop")
		b.sees("[role=alert]", "Stopped")
		inSight(b, "[role=alert]:not(:empty)")
	})
	b.check("tools outlast Back and a new conversation", func(b *tab) {
		b.click("Use an example tool")
		b.until(`(document.getElementsByName("hosted-get_time")[0].click(), true)`)
		const kept = `document.getElementsByName("tools")[0].value.includes("get_weather") && document.getElementsByName("hosted-get_time")[0].checked`
		b.visit("requests")
		b.until(`(history.back(), true)`)
		b.sees(".turn", "I cannot help with that.")
		b.until(kept)
		b.click("New conversation")
		b.until(`!document.querySelector(".turn") && ` + kept)
		say(b, "small", "Weather?")
		b.sees(".call", "get_weather")
	})
}
