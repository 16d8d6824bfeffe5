// Package pipeline takes a request through its stages: guard and expand it, restore its history,
// route it, call models and tools until there is an answer, and record it.
package pipeline

import (
	"context"

	"drover/internal/access"
	"drover/internal/billing"
	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/dispatch"
	"drover/internal/guards"
	"drover/internal/panics"
	"drover/internal/router"
	"drover/internal/runs"
	"drover/internal/schema"
	"drover/internal/secrets"
	"drover/internal/telemetry"
	"drover/internal/tools"
)

// Pipeline holds what outlives requests and reloads.
type Pipeline struct {
	Dispatcher *dispatch.Dispatcher
	Ledger     Ledger
	Telemetry  *telemetry.Telemetry

	Tools     *tools.Runner
	Schemas   *schema.Checker
	Turns     *cache.Turns
	Responses *cache.Responses

	Runs  *runs.Tracker
	Mixes Mixes
	// Judges is nil where no run is judged.
	Judges Judges
	// GuardActed is nil where nothing sends alerts.
	GuardActed GuardAlerts
	// GuardSecret returns the one that placeholders are derived from.
	GuardSecret func(context.Context, *config.Config) (secrets.Secret, error)

	guardServices guards.Services
}

// Ledger keeps the records.
type Ledger interface {
	// Ready says why no record can be kept now, or is nil.
	Ready() error
	Append(*billing.Record) error
	// Checkpoint keeps what a running request is to be recorded as if the process dies, until it is dropped.
	Checkpoint(*billing.Record) error
	DropCheckpoint(id string)
}

// Run serves a job, and bills it however it ends.
func (p *Pipeline) Run(ctx context.Context, job *Job) *Result {
	rec := p.newRecorder(job)
	err := panics.Catch(func() error { return p.run(ctx, job, rec) })
	result := rec.finish(ctx, err)
	rec.guard.restore(result)
	rec.guard.release()
	return result
}

// Refuse records a job that could not be read.
func (p *Pipeline) Refuse(ctx context.Context, job *Job, err error) *Result {
	rec := p.newRecorder(job)
	_ = p.openGuard(ctx, job, rec) // It only keeps findings out of the record.
	return rec.finish(ctx, err)
}

func (p *Pipeline) run(ctx context.Context, job *Job, rec *recorder) error {
	if err := p.Ledger.Ready(); err != nil {
		return rec.unbillable(err)
	}
	query, own, err := p.expand(ctx, job, rec)
	if err != nil {
		return err
	}
	switch job.Request.Operation {
	case chat.Generate:
		return unheld(job.Request, p.generate(ctx, job, query, own, rec))
	case chat.CountTokens:
		return p.countTokens(ctx, job, query, rec)
	}
	return p.callOnce(ctx, job, query, rec)
}

// generate is the way of a chat.
func (p *Pipeline) generate(ctx context.Context, job *Job, query *router.Query, own ownTools, rec *recorder) error {
	box := p.newToolbox(job, query.Request, own, rec)
	turns, err := p.recall(ctx, job, query, box.mayHide(), rec)
	if err != nil {
		return err
	}
	run, err := p.joinRun(ctx, job, query, query.Target.Route != nil || box.mayHide(), rec)
	if err != nil {
		return err
	}
	if err := rec.guard.screen().Moderate(ctx); err != nil {
		return err
	}
	box.partOf(run)
	plan, err := route(query, rec)
	if err != nil {
		return err
	}
	box.cache.learn(ctx)

	responses := p.responseCache(job, query, len(own) > 0, rec)
	final := responses.find(ctx, plan)
	if final == nil {
		req, err := turns.mended()
		if err != nil {
			return err
		}
		allowDefaultChoices(job, query, req, plan, box.mayHide())
		loop := toolLoop{query: query, box: box, rec: rec, alert: p.GuardActed, model: p.newCheckedModel(job, query, plan, rec)}
		final, err = loop.run(ctx, req, plan.Candidates)
		if err != nil {
			run.offerToJudge(ctx, p.Judges, nil)
			return err
		}
		responses.keep(ctx, final)
	}
	// What the next turn needs is stored before the client can send it.
	box.cache.expect(ctx, final.Reply.Calls())
	returned := rec.guard.asReturned(ctx, final)
	turns.remember(ctx, returned)
	run.replied(ctx, returned)
	run.offerToJudge(ctx, p.Judges, returned)
	rec.deliver(final)
	return nil
}

// callOnce is the way of an operation that has no conversation.
func (p *Pipeline) callOnce(ctx context.Context, job *Job, query *router.Query, rec *recorder) error {
	if _, err := p.joinRun(ctx, job, query, false, rec); err != nil {
		return err
	}
	if err := rec.guard.screen().Moderate(ctx); err != nil {
		return err
	}
	plan, err := route(query, rec)
	if err != nil {
		return err
	}
	responses := p.responseCache(job, query, false, rec)
	final := responses.find(ctx, plan)
	if final == nil {
		answer, err := p.callInBatches(ctx, job, query, plan.Candidates, rec)
		if err != nil {
			return err
		}
		final = &outcome{Answer: answer, delivery: asItComes}
		responses.keep(ctx, final)
	}
	rec.deliver(final)
	return nil
}

func route(query *router.Query, rec *recorder) (router.Plan, error) {
	plan, err := router.Choose(query)
	if err == nil {
		plan.Candidates = atHolder(plan.Candidates, query.Request.Holders.Needed)
		rec.routed(query, plan)
	}
	return plan, err
}

// Explain says where a job would go. It calls no model.
func (p *Pipeline) Explain(ctx context.Context, job *Job) (router.Explanation, error) {
	job.dryRun = true
	rec := p.newRecorder(job)
	query, own, err := p.expand(ctx, job, rec)
	if err != nil {
		return router.Explanation{}, err
	}
	box := p.newToolbox(job, query.Request, own, rec)
	if _, err := p.recall(ctx, job, query, box.mayHide(), rec); err != nil {
		return router.Explanation{}, err
	}
	if _, err := p.joinRun(ctx, job, query, query.Target.Route != nil, rec); err != nil {
		return router.Explanation{}, err
	}
	plan, err := router.Choose(query)
	if err != nil {
		return router.Explanation{}, err
	}
	return plan.Explain(query), nil
}

// RunTool runs a tool that a client calls directly, as one request within its key's and team's limits.
func (p *Pipeline) RunTool(ctx context.Context, who access.Principal, call tools.Call) (tools.Result, error) {
	hold, err := p.Dispatcher.AdmitRequest(ctx, who)
	if err != nil {
		return tools.Result{}, clientError(ctx, err, p.Telemetry.Log, "")
	}
	defer hold.Settle(0, 0)
	return p.Tools.Run(ctx, call), nil
}
