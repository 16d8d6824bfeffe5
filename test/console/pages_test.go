//go:build console

package console

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"drover/test/fake"
	"drover/test/harness"
)

func TestOnlyTheAdminKeySignsIn(t *testing.T) {
	b := openTab(t, startSite(t).Gateway, 401)
	b.fill("admin_key", "shop-secret"+kb.Enter)
	b.sees("[role=alert]", "not this gateway's admin key")
	b.shoot("sign-in")
	b.fill("admin_key", harness.AdminKey+kb.Enter)
	b.sees("h1", "Overview")
	b.do(chromedp.Reload())
	b.sees("h1", "Overview")
	b.until(`localStorage.length === 0 && document.cookie === ""`)
	b.click("Sign out")
	b.sees("h1", "Sign in")
	b.until(`sessionStorage.length === 0`)
}

func TestEmptyViewsSayWhatToDo(t *testing.T) {
	g := harness.Start(t, oneModel, harness.NewUpstream(t, fake.OpenAI(assistant)).URL)
	b := signedIn(t, g)
	for view, advice := range map[string]string{
		"overview": "/v1/chat/completions", "limits": "No keys yet", "requests": "No requests yet", "keys": "Until the first key exists",
		"tools": "cache: {ttl: 1h, scope: key}", "prompts": "No prompts are listed", "playground": "Try the gateway",
		"sessions": "No runs yet", "routes": "No routes are listed",
	} {
		b.visit(view)
		b.sees("main", advice)
		b.shoot("empty-" + view)
	}
	b.visit("overview?range=7d")
	g.Chat(`{"model":"small","messages":[{"role":"user","content":"Hello"}]}`).Want(200)
	b.sees("tr", "small")
}

func TestEveryViewFitsAPhoneAndKeepsTextAsText(t *testing.T) {
	s := startSite(t)
	user := hostile + strings.Repeat("w", 150)
	s.Admin("POST", "/admin/keys", `{"name":"batch","team":"retail","budget":{"usd":20,"period":"day"},"limits":{"rpm":60}}`).Want(201)
	s.ask("auto", `,"gateway":{"prompt":"support"}`, "x-gateway-user", user, "x-session-id", "job", "x-gateway-task", hostile)
	s.ask("small", "", "x-session-id", user)
	harness.Eventually(t, "the route has a task", func() bool { return s.Admin("GET", "/admin/routes/auto", "").Get("tasks.#").Int() == 1 })
	id := s.ask("flaky", "", "x-gateway-user", user, "x-gateway-tags", hostile)
	b := signedIn(t, s.Gateway)
	b.visit("playground")
	b.fill("client_key", s.Key+kb.Enter)
	b.sees("main", "Try the gateway")
	for screen, width := range map[string]int64{"phone": 360, "desktop": 1360} {
		b.do(chromedp.EmulateViewport(width, 800))
		for _, tt := range []struct{ view, shows string }{
			{"overview?by=user", user}, {"limits", hostile}, {"requests", user}, {"request?id=" + id, user},
			{"sessions", user}, {"session?id=job", hostile}, {"routes", hostile},
			{"keys", "batch"}, {"tools", "get_weather"}, {"prompts", "Current"}, {"playground", "Settings"},
		} {
			b.visit(tt.view)
			b.sees("main", tt.shows)
			name, _, _ := strings.Cut(tt.view, "?")
			b.shoot(screen + "-" + name)
			b.until(`!document.querySelector("#injected, main img")`)
			b.until(`[document.documentElement, ...document.querySelectorAll("nav, .scroller")].every(e => e.scrollWidth <= e.clientWidth)`)
		}
	}
}
