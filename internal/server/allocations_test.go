package server

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"drover/internal/access"
	"drover/internal/billing"
	"drover/internal/config"
	"drover/internal/database"
	"drover/internal/dispatch"
	"drover/internal/pipeline"
	"drover/internal/providers"
	"drover/internal/ratelimit"
	"drover/internal/telemetry"
)

// cannedUpstream gives one reply to every call, without a network, whose allocations would vary.
type cannedUpstream struct{ contentType, body string }

func (u cannedUpstream) RoundTrip(req *http.Request) (*http.Response, error) {
	_, _ = io.Copy(io.Discard, req.Body)
	return &http.Response{StatusCode: 200, Header: http.Header{"Content-Type": {u.contentType}}, Body: io.NopCloser(strings.NewReader(u.body))}, nil
}

type noLedger struct{}

func (noLedger) Checkpoint(*billing.Record) error { return nil }
func (noLedger) DropCheckpoint(string)            {}
func (noLedger) Ready() error                     { return nil }
func (noLedger) Append(*billing.Record) error     { return nil }

// allocations counts those of one request, from its route to its reply.
func allocations(t *testing.T, request string, upstream cannedUpstream) float64 {
	cfg, err := config.Parse("test.yaml", []byte(`
providers: [{name: p, type: openai, base_url: "http://127.0.0.1:1/v1", api_key: secret}]
models: [{name: gpt-4o, provider: p, limits: {rpm: 100000, tpm: 100000000, concurrency: 10}}]`))
	if err != nil {
		t.Fatal(err)
	}
	db, err := database.Open(t.Context(), t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	store, err := access.Open(t.Context(), db, cfg, slog.Default())
	if err != nil {
		t.Fatal(err)
	}
	observer := telemetry.New(slog.New(slog.DiscardHandler))
	dispatcher := &dispatch.Dispatcher{Limiter: ratelimit.New(nil), Upstream: &providers.Client{Transport: upstream}, Telemetry: observer}
	s := &Server{
		Access: store, Loopback: true, Telemetry: observer,
		Pipeline: &pipeline.Pipeline{Dispatcher: dispatcher, Ledger: noLedger{}, Telemetry: observer},
	}
	handler := s.Handler()
	return testing.AllocsPerRun(50, func() {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "http://localhost/v1/chat/completions", strings.NewReader(request)))
		if body := w.Body.Bytes(); w.Code != http.StatusOK || strings.Contains(string(body[len(body)-100:]), "error") {
			t.Fatalf("got %d %.300s", w.Code, body)
		}
	})
}

const greeting = `{"role":"user","content":"Hello"}`

func TestARequestAllocatesLittleAndOnlyItsIDsAsItsHistoryGrows(t *testing.T) {
	upstream := cannedUpstream{"application/json", `{"id":"c","choices":[{"message":{"role":"assistant","content":"Hi"},"finish_reason":"stop"}],` +
		`"usage":{"prompt_tokens":1,"completion_tokens":1}}`}
	withRounds := func(rounds int) float64 {
		var history strings.Builder
		for i := range rounds {
			fmt.Fprintf(&history, `%s,{"role":"assistant","tool_calls":[{"id":"call_%d","function":{"name":"find","arguments":"{}"}}]},`+
				`{"role":"tool","tool_call_id":"call_%[2]d","content":"{\"a\":1}"},{"role":"assistant","content":"Done"},`, greeting, i)
		}
		return allocations(t, `{"model":"gpt-4o","messages":[`+history.String()+greeting+`]}`, upstream)
	}
	small, agent := withRounds(0), withRounds(100)
	t.Logf("%.0f allocations, and %.0f with 100 tool rounds", small, agent)
	if small > 135 || (agent-small)/100 > 3.5 {
		t.Error("want at most 135, and three more a round: its two ids and its tool's name")
	}
}

func TestARelayedEventAllocatesNothing(t *testing.T) {
	const chunk = `data: {"id":"c","choices":[{"index":0,"delta":%s,"finish_reason":%s}]}` + "\n\n"
	withEvents := func(events int) float64 {
		stream := fmt.Sprintf(chunk, `{"role":"assistant"}`, "null") + strings.Repeat(fmt.Sprintf(chunk, `{"content":"word"}`, "null"), events) + fmt.Sprintf(chunk, `{}`, `"stop"`)
		return allocations(t, `{"model":"gpt-4o","stream":true,"messages":[`+greeting+`]}`, cannedUpstream{"text/event-stream", stream})
	}
	if each := (withEvents(1100) - withEvents(100)) / 1000; each > 0.25 {
		t.Errorf("%.2f allocations an event, want only those of growing buffers and flushes", each)
	}
}
