// Package pipeline takes a request through its stages: route it, call models and
// tools inside their limits, retry, and bill it.
package pipeline

import (
	"context"

	"drover/internal/access"
	"drover/internal/billing"
	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/providers"
	"drover/internal/ratelimit"
	"drover/internal/router"
	"drover/internal/schema"
	"drover/internal/telemetry"
	"drover/internal/tools"
)

// Pipeline holds what outlives requests and reloads.
type Pipeline struct {
	Limiter   *ratelimit.Limiter
	Ledger    Ledger
	Upstream  Upstream
	Telemetry *telemetry.Telemetry

	Tools     *tools.Runner
	Schemas   *schema.Checker
	ToolCache *cache.Tools
	Turns     *cache.Turns
	Responses *cache.Responses

	health health
	habits habits
}

// Ledger keeps the records.
type Ledger interface {
	// Ready says why no record can be kept now, or is nil.
	Ready() error
	Append(*billing.Record) error
}

// Upstream makes one call. Its usage is valid even when the call fails.
type Upstream interface {
	Do(ctx context.Context, call *providers.Call, apiKey string, sink chat.Sink) (chat.Usage, error)
}

// exchange is the state of one job. It stays on the job's goroutine.
type exchange struct {
	*Pipeline
	*Job
	// request is the client's, with its prompt and the gateway's tools added.
	request *chat.Request
	policy  config.Policy
	query   *router.Query
	plan    router.Plan

	toolbox
	memory
	bill

	// notes names the changes that hold for every attempt.
	notes chat.Adjustments
	// wasCut says that the history was shortened.
	wasCut bool
	// unsealed is set once a provider has refused replayed thinking.
	unsealed bool
	// shown is the text that a streaming client has been sent in earlier rounds.
	shown  []byte
	reply  *chat.Reply
	result Result
}

// Run serves a job, and bills it however it ends.
func (p *Pipeline) Run(ctx context.Context, job *Job) *Result {
	x := p.begin(job)
	return x.end(ctx, x.run(ctx))
}

// Refuse records a job that could not be read.
func (p *Pipeline) Refuse(ctx context.Context, job *Job, err error) *Result {
	return p.begin(job).end(ctx, err)
}

// Explain says where a job would go. It calls no model.
func (p *Pipeline) Explain(ctx context.Context, job *Job) (router.Explanation, error) {
	x := p.begin(job)
	if err := x.route(ctx); err != nil {
		return router.Explanation{}, err
	}
	return x.plan.Explain(x.query), nil
}

// run is the way of a request.
func (x *exchange) run(ctx context.Context) error {
	if err := x.Ledger.Ready(); err != nil {
		return x.unbillable(err)
	}
	if err := x.route(ctx); err != nil {
		return err
	}
	x.learn(ctx)
	if x.replay(ctx) {
		return nil
	}
	req, err := x.restore()
	if err != nil {
		return err
	}
	final, err := x.converse(ctx, req)
	if err != nil {
		return err
	}
	x.keepResponse(ctx, final)
	x.deliver(ctx, final)
	return nil
}

func (x *exchange) route(ctx context.Context) (err error) {
	if err = x.expand(ctx); err != nil {
		return err
	}
	if x.query, err = router.NewQuery(x.Config, access.Principal{Key: x.Key, Team: x.Config.Team(x.Key.Team)}, x.request, x.Arrived); err != nil {
		return err
	}
	x.query.Session, x.policy = x.Session, x.query.Policy
	x.findCachedTools()
	x.recall(ctx)
	if x.plan, err = router.Choose(x.query); err != nil {
		return err
	}
	x.aimAt(x.plan.Candidates[0])
	if x.query.Target.Route != nil {
		x.step(billing.Step{Kind: billing.RouteStep, Model: x.result.Model, Detail: x.plan.Reason}, x.Arrived)
	}
	return nil
}

// aimAt makes a candidate the one that the reply and the record name.
func (x *exchange) aimAt(c router.Candidate) {
	x.result.Model, x.result.Provider, x.result.Tier = c.Model.Name, c.Provider.Name, c.Tier
	x.served = c.Deployment
}

// note names a change that the client should know of, from now on.
func (x *exchange) note(field, change string) {
	x.notes.Note(field, change)
	x.result.Adjusted = append(chat.Adjustments(nil), x.result.Adjusted...) // The client may hold the old list.
	x.result.Adjusted.Note(field, change)
}

// deliver hands over the last answer, once the next turn's needs are stored.
func (x *exchange) deliver(ctx context.Context, final *answer) {
	x.reply, x.result.Ending.Finish = &final.reply, final.reply.Finish
	x.result.Rest = final.rest()
	x.expectResults(ctx, final)
	x.remember(ctx, final)
}
