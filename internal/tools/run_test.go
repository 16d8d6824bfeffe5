package tools

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"drover/internal/cache"
	"drover/internal/config"
	"drover/internal/rawjson"
	"drover/internal/telemetry"
)

var anyTool = &config.Key{Name: "k", Tools: []string{"*"}}

func parse(t *testing.T, file string, args ...any) *config.Config {
	t.Helper()
	cfg, err := config.Parse("f", fmt.Appendf(nil, file, args...))
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// start returns a runner, and a call without arguments for each of its tools.
func start(t *testing.T, cfg *config.Config) (*Runner, map[string]Call) {
	t.Helper()
	store := cache.NewLocal(1 << 24)
	r := NewRunner(cfg, cache.NewTools(store), telemetry.New(slog.New(slog.DiscardHandler)))
	t.Cleanup(func() { _ = r.Close(); store.Close() })
	calls := map[string]Call{}
	for _, tool := range r.All(t.Context(), cfg) {
		calls[tool.Definition.Name] = Call{Tool: tool, Arguments: rawjson.MustParse("{}"), Caller: Caller{Key: "k"}}
	}
	return r, calls
}

func startHTTP(t *testing.T, timeout string, handle http.HandlerFunc) (*Runner, Call) {
	t.Helper()
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	r, calls := start(t, parse(t, `tools: [{name: a, cache: {}, http: {url: "%s/?key=secret", timeout: %s}}]`, server.URL, timeout))
	return r, calls["a"]
}

func TestAnyBodyBecomesTheSameTextFreshOrCached(t *testing.T) {
	for body, want := range map[string]string{
		`{"b":"\u00e9\"","a":12345678901234567890}`: `{"b":"é\"","a":12345678901234567890}`,
		`"a\nb"`:   "a\nb",
		"<é> \xff": "<é> \uFFFD",
		"":         "",
	} {
		r, call := startHTTP(t, "30s", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
		for _, cached := range []bool{false, true} {
			if got := r.Run(t.Context(), call); got.Text != want || got.IsError || got.Cached != cached {
				t.Errorf("%q gave %+v", body, got)
			}
		}
	}
}

func TestAPanicFailsOnlyItsCall(t *testing.T) {
	r, shared := startHTTP(t, "30s", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") })
	alone := shared
	alone.NoCache = true
	running := r.running
	r.running = nil // Every run now panics.
	for _, got := range r.RunAll(t.Context(), []Call{shared, alone}) {
		if !got.IsError || got.Text != "The tool a failed: the gateway had an internal error" {
			t.Errorf("got %+v", got)
		}
	}
	r.running = running
	if got := r.Run(t.Context(), shared); got.Text != "ok" || got.Cached {
		t.Errorf("the next call got %+v", got)
	}
}

func TestABodyIsReadInItsOwnEncoding(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"application/json", "\uFEFF" + `"é"`, "é"},
		{"application/json", "\xff\xfe\"\x00\xe9\x00\"\x00", "é"},
		{"text/plain; charset=utf-16le", "o\x00k\x00", "ok"},
		{"text/plain; charset=ISO-8859-1", "caf\xe9", "café"},
		{"text/plain; charset=ISO-8859-1", "café", "café"},
		{"text/plain; charset=Shift_JIS", "\x93\xfa\x96\x7b", "日本"},
		{"image/png", "\x89PNG\x00\x00", "[image/png, 6 bytes, not shown]"},
	} {
		r, call := startHTTP(t, "30s", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.contentType)
			_, _ = io.WriteString(w, c.body)
		})
		if got := r.Run(t.Context(), call); got.Text != c.want {
			t.Errorf("%s: got %q, want %q", c.contentType, got.Text, c.want)
		}
	}
}

func TestALongResultIsCutAndSaysSo(t *testing.T) {
	r, call := startHTTP(t, "30s", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, strings.Repeat("€", 1<<20)) })
	fresh, cached := r.Run(t.Context(), call), r.Run(t.Context(), call)
	if text := fresh.Text; len(text) > MaxResultBytes || !utf8.ValidString(text) || !strings.HasSuffix(text, "bytes.]") || cached.Text != text {
		t.Errorf("got %d bytes, then %d", len(text), len(cached.Text))
	}
}

func TestFailuresAreUncachedTextsWithoutSecrets(t *testing.T) {
	for _, c := range []struct {
		timeout, want string
		handle        http.HandlerFunc
	}{
		{"30s", "it answered 500 Internal Server Error", func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.URL.String(), http.StatusInternalServerError)
		}},
		{"30s", "it answered 302 Found", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/other", http.StatusFound) }},
		{"30s", "the connection failed", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		{"20ms", "it timed out", func(_ http.ResponseWriter, r *http.Request) { _, _ = io.ReadAll(r.Body); <-r.Context().Done() }},
	} {
		r, call := startHTTP(t, c.timeout, c.handle)
		for range 2 {
			if got := r.Run(t.Context(), call); got.Text != "The tool a failed: "+c.want || !got.IsError || got.Cached {
				t.Errorf("got %+v, want %s", got, c.want)
			}
		}
	}
}

func TestIdenticalCallsRunOnceThoughTheFirstCallerLeaves(t *testing.T) {
	var runs atomic.Int64
	first, leave := context.WithCancel(t.Context())
	left := make(chan struct{})
	r, call := startHTTP(t, "30s", func(w http.ResponseWriter, _ *http.Request) {
		runs.Add(1)
		leave()
		<-left
		_, _ = io.WriteString(w, "done")
	})
	if got := r.Run(first, call); !got.IsError {
		t.Errorf("the caller that left got %+v", got)
	}
	go close(left)
	for _, got := range r.RunAll(t.Context(), []Call{call, call, call}) {
		if got.Text != "done" || !got.Cached || runs.Load() != 1 {
			t.Errorf("got %+v after %d runs", got, runs.Load())
		}
	}
}

func TestATurnsCallsRunSideBySide(t *testing.T) {
	meet := make(chan struct{})
	r, one := startHTTP(t, "30s", func(w http.ResponseWriter, r *http.Request) {
		select {
		case meet <- struct{}{}:
		case <-meet:
		}
		_, _ = io.Copy(w, r.Body)
	})
	other := one
	other.Arguments = rawjson.MustParse(`{"n":2}`)
	if got := r.RunAll(t.Context(), []Call{one, other}); got[0].Text != "{}" || got[1].Text != `{"n":2}` {
		t.Errorf("got %+v", got)
	}
}
