package pipeline

import (
	"context"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"drover/internal/access"
	"drover/internal/billing"
	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/dispatch"
	"drover/internal/providers"
	"drover/internal/ratelimit"
	"drover/internal/telemetry"
)

// rig runs a pipeline on a fake clock, against an upstream that a test scripts.
type rig struct {
	*Pipeline
	config *config.Config
	start  time.Time
	// answer decides a call's outcome.
	answer  func(model string) error
	calls   []timedCall
	records []billing.Record
}

type timedCall struct {
	model string
	at    time.Duration
}

func newRig(t *testing.T, answer func(model string) error) *rig {
	cfg, err := config.Parse("test.yaml", []byte(`
providers: [{name: p, type: compatible, base_url: "http://127.0.0.1:1/v1"}]
models:
  - {name: alone, provider: p}
  - {name: first, provider: p, fallbacks: [second]}
  - {name: second, provider: p}`))
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{config: cfg, start: time.Now(), answer: answer}
	observer := telemetry.New(slog.New(slog.DiscardHandler))
	r.Pipeline = &Pipeline{Dispatcher: &dispatch.Dispatcher{Limiter: ratelimit.New(nil), Upstream: r, Telemetry: observer}, Ledger: r, Turns: cache.NewTurns(nil), Telemetry: observer}
	return r
}

func (r *rig) Do(_ context.Context, call *providers.Call, _ string, _ chat.Sink) (chat.Usage, error) {
	r.calls = append(r.calls, timedCall{call.Endpoint.ModelName, time.Since(r.start)})
	return chat.Usage{}, r.answer(call.Endpoint.ModelName)
}

func (r *rig) Checkpoint(*billing.Record) error { return nil }
func (r *rig) DropCheckpoint(string)            {}
func (r *rig) Ready() error                     { return nil }
func (r *rig) Send(*chat.Chunk) error           { return nil }
func (r *rig) Flush() error                     { return nil }
func (r *rig) Calling(Report)                   {}
func (r *rig) Called()                          {}

func (r *rig) Append(record *billing.Record) error {
	r.records = append(r.records, *record)
	return nil
}

func (r *rig) ask(model string) *Result {
	req := &chat.Request{API: chat.Completions, Model: model, Messages: []chat.Message{chat.NewText(chat.User, "go")}}
	return r.Run(context.Background(), &Job{Arrived: time.Now(), Config: r.config, Caller: access.Principal{Key: &config.Key{Name: "k"}}, Request: req, Client: r})
}

func unavailable(retryAfter time.Duration) error {
	return &chat.Error{Class: chat.Transient, Status: 503, Message: "down", RetryAfter: retryAfter}
}

func TestBackoffDoublesUpToItsCapAndAddsAtMostATenth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(string) error { return unavailable(0) })
		r.config.Retry.MaxAttempts = 9
		if result := r.ask("alone"); result.Err.Status != 503 || result.Attempts != 9 {
			t.Fatalf("got %v after %d attempts", result.Err, result.Attempts)
		}
		for i, seconds := range []time.Duration{1, 2, 4, 8, 16, 32, 60, 60} {
			if gap, least := r.calls[i+1].at-r.calls[i].at, seconds*time.Second; gap < least || gap > least+least/10 {
				t.Errorf("sleep %d was %s, want %s and up to a tenth more", i, gap, least)
			}
		}
	})
}

func TestRetryAfterIsAMinimumAndHoldsOtherRequestsOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(string) error { return unavailable(20 * time.Second) })
		r.config.Retry.MaxAttempts = 2
		r.ask("alone")
		r.ask("alone")
		want := []timedCall{{"alone", 0}, {"alone", 20 * time.Second}, {"alone", 40 * time.Second}, {"alone", time.Minute}}
		if !slices.Equal(r.calls, want) {
			t.Errorf("calls %v, want %v", r.calls, want)
		}
	})
}

func TestARetryAfterOfHoursIsHandedToTheClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(string) error { return unavailable(time.Hour) })
		if result := r.ask("alone"); result.Err.RetryAfter != time.Hour || time.Since(r.start) != 0 {
			t.Errorf("got %+v after %s", result.Err, time.Since(r.start))
		}
	})
}

func TestABrokenModelIsSkippedUntilAProbeFindsItWell(t *testing.T) {
	const breakAfter, probeEvery = 3, 10 * time.Second
	synctest.Test(t, func(t *testing.T) {
		var r *rig
		r = newRig(t, func(model string) error {
			if model == "first" && time.Since(r.start) < time.Minute {
				return unavailable(0)
			}
			return nil
		})
		attempts := 0
		for range 60 {
			before := time.Now()
			result := r.ask("first")
			if attempts += result.Attempts; result.Model != "second" || time.Since(before) > 0 {
				t.Fatalf("%s answered after %s, want the fallback at once", result.Model, time.Since(before))
			}
			time.Sleep(time.Second)
		}
		if wasted := attempts - 60; wasted != breakAfter+5 {
			t.Errorf("the broken model got %d calls, want %d and then one every %s", wasted, breakAfter, probeEvery)
		}
		time.Sleep(probeEvery)
		for range 2 {
			if got := r.ask("first").Model; got != "first" {
				t.Errorf("%s answered after the recovery", got)
			}
		}
	})
}
