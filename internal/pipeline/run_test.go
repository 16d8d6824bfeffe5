package pipeline

import (
	"context"
	"testing"
	"time"

	"drover/internal/access"
	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/evidence"
	"drover/internal/router"
	"drover/internal/runs"
)

// lateStore finds nothing, like a read just before another request's write.
type lateStore struct{ cache.Store }

func (lateStore) GetMany(_ context.Context, keys []string, _ time.Duration) ([][]byte, error) {
	return make([][]byte, len(keys)), nil
}

func TestARequestThatLosesTheRaceToStartASessionKeepsItsPlaceInTheRoute(t *testing.T) {
	cfg, err := config.Parse("f", []byte(`
providers: [{name: p, type: compatible, base_url: "http://127.0.0.1:1/v1"}]
models: [{name: big, provider: p}, {name: small, provider: p}]
routes: [{name: auto, strategy: adaptive, baseline: big, models: [small]}]`))
	if err != nil {
		t.Fatal(err)
	}
	p := &Pipeline{Runs: runs.NewTracker(lateStore{cache.NewLocal(1 << 20)}), Mixes: evidence.New(nil)}
	who := access.Principal{Key: &config.Key{Name: "shop"}}
	for _, model := range []string{"small", "auto"} {
		job := &Job{ID: "req_" + model, Session: "s", Config: cfg, Caller: who, Request: &chat.Request{Model: model}}
		query, err := router.NewQuery(cfg, who, job.Request, time.Now())
		if err != nil {
			t.Fatal(err)
		}
		if _, err := p.joinRun(t.Context(), job, query, false, p.newRecorder(job)); err != nil {
			t.Fatal(err)
		}
	}
	run, err := p.Runs.For("shop", time.Minute).Peek(t.Context(), "s")
	if err != nil || run == nil || run.ID != "run_small" || len(run.Assignments) != 1 {
		t.Errorf("the session's run is %+v, %v", run, err)
	}
}
