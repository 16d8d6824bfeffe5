// Package pipeline takes a request through its stages: route it, call a model
// inside its limits, retry, and bill it.
package pipeline

import (
	"context"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/providers"
	"drover/internal/ratelimit"
	"drover/internal/router"
	"drover/internal/telemetry"
)

// Pipeline holds what outlives requests and reloads.
type Pipeline struct {
	Limiter   *ratelimit.Limiter
	Ledger    Ledger
	Upstream  Upstream
	Telemetry *telemetry.Telemetry

	health health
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

// Job is one client request, with who sent it.
type Job struct {
	ID      string
	Arrived time.Time
	Config  *config.Config
	Key     *config.Key
	User    string
	Session string
	Tags    []string

	Request *chat.Request
	Client  Client
}

// Client is the waiting caller. It is sent chunks only if it asked for a stream.
type Client interface {
	chat.Sink
	// Calling says that an upstream now has the request, and how things stand.
	Calling(Report)
	// Called says that the upstream is done with it.
	Called()
}

// Report is what a reply's headers say.
type Report struct {
	Model, Provider, Tier string
	Attempts              int
	Adjusted              chat.Adjustments
	Limits                ratelimit.Remaining
}

// Result is a request's outcome. It is in the ledger, so the client may now be told.
type Result struct {
	Report
	// Err is nil on success.
	Err *chat.Error
	// Rest is what the client has not been sent: a stream's closing chunks, or a whole reply as one.
	Rest   []chat.Chunk
	Ending chat.Ending
	Cost   billing.Cost
}

// exchange is the state of one job. It stays on the job's goroutine.
type exchange struct {
	*Pipeline
	*Job
	query  *router.Query
	plan   router.Plan
	result Result
	bill
	// notes names the changes that hold for every attempt.
	notes chat.Adjustments
	reply *chat.Reply
	// committed is set once the client has seen output, which rules out another attempt.
	committed bool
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

func (x *exchange) run(ctx context.Context) error {
	if err := x.Ledger.Ready(); err != nil {
		return x.unbillable(err)
	}
	if err := x.route(x.Request); err != nil {
		return err
	}
	answer, err := x.call(ctx, &order{request: x.Request, candidates: x.plan.Candidates, live: x.Request.Stream})
	if err != nil {
		return err
	}
	x.reply, x.result.Ending.Finish = &answer.reply, answer.reply.Finish
	x.result.Rest, err = answer.rest()
	return err
}

func (x *exchange) route(req *chat.Request) (err error) {
	if x.query, err = router.NewQuery(x.Config, x.Key, req, x.Arrived); err != nil {
		return err
	}
	x.query.Session = x.Session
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
