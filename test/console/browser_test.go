//go:build console

// Package console drives the built gateway's console in Chromium.
package console

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"drover/test/harness"
	"drover/test/testservers"
)

var shots = flag.String("shots", "", "a directory to save screenshots in")

func TestMain(m *testing.M) { harness.Main(m) }

// tab is a browser on a gateway's console.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// openTab starts a browser. Whatever it logs fails the test, and that includes
// exceptions and CSP violations, unless it is a reply with one of these statuses.
func openTab(t *testing.T, g *harness.Gateway, expected ...int) *tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testservers.Program(t, "chromium")), chromedp.DisableGPU, chromedp.StartTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(stop)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(quit)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err == nil && !harmless(message, expected) {
				t.Errorf("the browser logged %s (%s)", message, message.URL)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-done
	})
	b := &tab{t, ctx}
	b.do(chromedp.EmulateViewport(1360, 900), chromedp.Navigate(g.URL+"/console"))
	return b
}

func harmless(message chromedp.ConsoleMessage, expected []int) bool {
	for _, status := range expected {
		if strings.Contains(message.Text, fmt.Sprint("responded with a status of ", status)) {
			return true
		}
	}
	// A test can focus a field before the browser gets round to its autofocus.
	return message.Type == chromedp.ConsoleDebug || strings.HasPrefix(message.Text, "Autofocus processing was blocked")
}

func signedIn(t *testing.T, g *harness.Gateway, expected ...int) *tab {
	b := openTab(t, g, expected...)
	b.fill("admin_key", harness.AdminKey)
	b.click("Sign in")
	b.sees("h1", "Overview")
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// script formats JavaScript, with its arguments as JSON.
func script(format string, args ...any) string {
	literals := make([]any, len(args))
	for i, arg := range args {
		literals[i], _ = json.Marshal(arg)
	}
	return fmt.Sprintf(format, literals...)
}

// until waits for an expression to be true. One that throws is not true yet.
func (b *tab) until(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(25 * time.Millisecond) {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up on %s (%v) in:\n%s", expression, err, b.text("body"))
		}
	}
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script(`document.querySelector(%s).innerText`, selector)))
	if err != nil {
		b.t.Fatal(err)
	}
	return text
}

// sees waits until one element that the selector finds shows all of the texts.
func (b *tab) sees(selector string, texts ...string) {
	b.t.Helper()
	b.until(script(`[...document.querySelectorAll(%s)].some(e => %s.every(text => e.innerText.includes(text)))`, selector, texts))
}

// click clicks the last visible control whose text starts with the label, once the view has loaded.
// A dialog's come last. Finding and clicking are one step, so that no redraw comes between them.
func (b *tab) click(label string) {
	b.t.Helper()
	b.until(script(`!document.querySelector("[aria-busy=true]") && ([...document.querySelectorAll("a, button, summary")]
		.findLast(e => e.checkVisibility() && e.innerText.startsWith(%s)).click(), true)`, label))
}

// fill types over a field's text.
func (b *tab) fill(name, text string) {
	b.t.Helper()
	b.until(script(`(e => (e.value = "", e.focus(), document.activeElement === e))(document.getElementsByName(%s)[0])`, name))
	b.do(chromedp.KeyEvent(text))
}

// visit goes to a view, and waits until it has replaced the last one.
func (b *tab) visit(view string) {
	b.t.Helper()
	b.until(script(`(window.last = document.querySelector("main > *"), location.hash = %s)`, "#/"+view))
	b.until(`!window.last.isConnected`)
}

// shoot saves the page in light and in dark, if screenshots were asked for.
func (b *tab) shoot(name string) {
	b.t.Helper()
	if *shots == "" {
		return
	}
	for _, theme := range []string{"dark", "light"} {
		b.until(script(`document.documentElement.dataset.theme = %s`, theme))
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		if err == nil {
			err = os.WriteFile(filepath.Join(*shots, name+"-"+theme+".png"), image, 0o600)
		}
		if err != nil {
			b.t.Fatal(err)
		}
	}
}
