//go:build console

package console

import (
	"context"
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"drover/test/harness"
)

// TestTheConsoleAnswersANewUsersQuestions runs in one browser, with a gateway for each question.
func TestTheConsoleAnswersANewUsersQuestions(t *testing.T) {
	first := startTroubled(t)
	shared := openTab(t, first.Gateway, 400, 404, 502)
	t.Run("why was it slow, why did it fail", func(t *testing.T) { whySlow(shared.on(t, first.Gateway), first) })
	t.Run("what did we spend", func(t *testing.T) {
		s := startSite(t)
		whatSpent(shared.on(t, s.Gateway), s)
	})
	t.Run("playground", func(t *testing.T) { playgroundFaults(t, shared) })
	t.Run("two replicas", func(t *testing.T) { twoReplicas(t, shared) })
}

// on signs the tab in to a gateway, for a subtest.
func (b *tab) on(t *testing.T, g *harness.Gateway) *tab {
	b = &tab{t, b.ctx}
	// A page that polls would log errors once its gateway has gone.
	t.Cleanup(func() { b.do(chromedp.Navigate("about:blank")) })
	b.do(chromedp.Navigate(g.URL + "/console"))
	b.fill("admin_key", harness.AdminKey)
	b.click("Sign in")
	b.sees("h1", "Overview")
	return b
}

// check runs a subtest in the same tab.
func (b *tab) check(name string, test func(b *tab)) {
	b.t.Run(name, func(t *testing.T) { test(&tab{t, b.ctx}) })
}

// set gives a field a value that cannot be typed alike in every locale, such as a date.
func (b *tab) set(name, value string) {
	b.t.Helper()
	b.until(script(`(document.getElementsByName(%s)[0].value = %s, true)`, name, value))
}

func (b *tab) hasValue(name, value string) {
	b.t.Helper()
	b.until(script(`document.getElementsByName(%s)[0].value === %s`, name, value))
}

func (b *tab) hasRows(n int) {
	b.t.Helper()
	b.until(script(`!document.querySelector("[aria-busy=true]") && document.querySelectorAll("tbody tr").length === %s`, n))
}

func hello(model string) string {
	return fmt.Sprintf(`{"model":%q,"max_tokens":20,"messages":[{"role":"user","content":"Hello"}]}`, model)
}

// leaveOpen sends a request that stays open until the function that it returns hangs up.
func leaveOpen(t *testing.T, g *harness.Gateway, model string) (hangUp func()) {
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		if reply, err := g.Open(ctx, "POST", "/v1/chat/completions", hello(model)); err == nil {
			reply.Body.Close()
		}
	}()
	return cancel
}
