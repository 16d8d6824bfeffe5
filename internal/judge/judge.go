// Package judge has a model score a sample of a route's finished runs, off the request's path.
package judge

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"drover/internal/access"
	"drover/internal/billing"
	"drover/internal/billing/ledger"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/pipeline"
	"drover/internal/runs"
)

const (
	// quietAfterAnswer is how long a run must rest after an answer without calls to count as finished.
	// Any other run is finished when its idle time is over.
	quietAfterAnswer = 2 * time.Second
	// maxWaiting bounds the transcripts that a replica holds.
	maxWaiting = 1024
	sideBySide = 4
	// timeout bounds one verdict, with its retries.
	timeout = 2 * time.Minute
)

// KeyOf returns the key under which a route's judge is limited and billed. No client's key has a slash in its name.
func KeyOf(route *config.Route) *config.Key {
	return &config.Key{
		Name: "judge/" + route.Name, Budget: route.Judge.Budget,
		Policy: config.PolicyLayer{Context: config.Refuse, PromptCaching: "off"},
	}
}

// Queue holds the latest transcript of each sampled run until that has finished.
type Queue struct {
	Pipeline *pipeline.Pipeline
	Ledger   *ledger.Ledger
	Config   func() *config.Config

	mu      sync.Mutex
	waiting map[string]*waitingRun
}

type waitingRun struct {
	run                   billing.Run
	route, key, requestID string
	transcript            string
	due                   time.Time
}

// Consider implements pipeline.Judges.
func (q *Queue) Consider(ctx context.Context, step pipeline.JudgedStep) {
	idle := q.Config().Timeouts.Run
	w := &waitingRun{
		run: step.Run, route: step.Route.Name, key: step.Key, requestID: step.RequestID,
		transcript: transcript(step.Request.Messages, step.Reply), due: time.Now().Add(idle),
	}
	if step.Reply != nil && !slices.ContainsFunc(step.Reply, func(p chat.Part) bool { return p.Kind == chat.CallPart }) {
		w.due = time.Now().Add(min(quietAfterAnswer, idle))
	}
	_ = q.tracker(w).SetLatest(ctx, w.run.ID, w.requestID) // At worst an earlier step is judged too.

	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting == nil {
		q.waiting = map[string]*waitingRun{}
	}
	q.waiting[w.run.ID] = w
	if len(q.waiting) > maxWaiting {
		q.dropOne()
	}
}

// dropOne gives up on the oldest run of the key that has the most.
func (q *Queue) dropOne() {
	counts := map[string]int{}
	for _, w := range q.waiting {
		counts[w.key]++
	}
	var worst *waitingRun
	for _, w := range q.waiting {
		if worst == nil || counts[w.key] > counts[worst.key] || w.key == worst.key && w.requestID < worst.requestID {
			worst = w
		}
	}
	delete(q.waiting, worst.run.ID)
	q.Pipeline.Telemetry.Judged(worst.route, "dropped")
}

func (q *Queue) tracker(w *waitingRun) runs.Keyed {
	return q.Pipeline.Runs.For(w.key, q.Config().Timeouts.Run)
}

// Serve judges runs as they finish, until ctx ends. Those that are still waiting then stay unjudged.
func (q *Queue) Serve(ctx context.Context) {
	var group errgroup.Group
	group.SetLimit(sideBySide)
	ticker := time.NewTicker(quietAfterAnswer / 8)
	defer ticker.Stop()
	for ctx.Err() == nil {
		if w := q.takeFinished(); w != nil {
			group.Go(func() error { q.judge(ctx, w); return nil })
			continue
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
	_ = group.Wait() // Each has reported its own failure.
}

func (q *Queue) takeFinished() *waitingRun {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	for id, w := range q.waiting {
		if !w.due.After(now) {
			delete(q.waiting, id)
			return w
		}
	}
	return nil
}

func (q *Queue) judge(ctx context.Context, w *waitingRun) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cfg := q.Config()
	route := cfg.Route(w.route)
	wentOn, _ := q.tracker(w).WentOn(ctx, w.run.ID, w.requestID) // If so, another replica has the later transcript.
	if route == nil || route.Judge == nil || wentOn {
		return
	}
	result := q.Pipeline.Run(ctx, &pipeline.Job{
		ID: ledger.NewID(), Arrived: time.Now(), Config: cfg, Caller: access.Principal{Key: KeyOf(route)},
		Request: request(route.Judge.Model.Name, route.Judge.Rubric, w.transcript), NoCache: true, Client: pipeline.NoClient{},
	})
	q.Pipeline.Telemetry.Judged(w.route, q.keepScore(ctx, w, result))
}

// keepScore says what came of the judge's call. A call that failed has its cause in the ledger.
func (q *Queue) keepScore(ctx context.Context, w *waitingRun, result *pipeline.Result) string {
	if result.Err != nil {
		return "failed"
	}
	score, ok := readScore(result.Reply.String())
	if !ok {
		return "unreadable"
	}
	if score < runs.PassMark {
		if err := q.Pipeline.Tools.Cache.DropRun(ctx, q.Config(), w.run.ID); err != nil {
			q.Pipeline.Telemetry.Log.Warn("what a badly judged run taught the tool cache was not dropped", "route", w.route, "error", err)
		}
	}
	if err := q.Ledger.ScoreRun(ctx, w.key, &w.run, ledger.Judge, score); err != nil {
		q.Pipeline.Telemetry.Log.Warn("a judge's score was not stored", "route", w.route, "error", err)
		return "failed"
	}
	return "scored"
}
