package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/providers"
	"drover/internal/telemetry"
)

// StatusHungUp is recorded for a client that left before its reply was whole.
const StatusHungUp = 499

// Bounds on what a record quotes.
const (
	maxName     = 256
	maxDetail   = 512
	maxBody     = 1 << 20
	maxStepBody = 8 << 10
	maxSteps    = 1000
)

// bill is the ledger's record in the making.
type bill struct {
	record billing.Record
	// served is the deployment that the record names.
	served *config.Deployment
	// outside is the time spent in queues, backoff and upstreams, which is not the gateway's overhead.
	outside time.Duration
	// replayed is the usage of a cached response, which the client is told and nobody is billed for.
	replayed chat.Usage
}

func (p *Pipeline) begin(job *Job) *exchange {
	x := &exchange{Pipeline: p, Job: job}
	x.record = billing.Record{
		ID: job.ID, Time: job.Arrived, Key: job.Key.Name, Team: job.Key.Team, User: job.User, Tags: job.Tags,
		API: job.Request.API, Stream: job.Request.Stream, Requested: clip(job.Request.Model, maxName),
		Cost: billing.Known(0), Baseline: billing.Known(0),
	}
	return x
}

func clip(s string, most int) string {
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most], "")
}

// step records something that began at start, and lasted until now unless it says otherwise.
func (x *exchange) step(s billing.Step, start time.Time) {
	if len(x.record.Steps) < maxSteps {
		s.Start, s.Duration = billing.Millis(start.Sub(x.Arrived)), cmp.Or(s.Duration, billing.Millis(time.Since(start)))
		s.Detail = clip(s.Detail, maxDetail)
		x.record.Steps = append(x.record.Steps, s)
	}
}

// withBodies adds to a step what only a trace or log.bodies may show.
func (x *exchange) withBodies(s billing.Step, arguments, result string) billing.Step {
	if x.Options.Trace || x.Config.Log.Bodies {
		s.Arguments, s.Result = clip(arguments, maxStepBody), clip(result, maxStepBody)
	}
	return s
}

func (x *exchange) price(d *config.Deployment, u chat.Usage) billing.Cost {
	switch {
	case u.Total() == 0:
		return billing.Known(0)
	case d.Price == nil:
		return billing.Cost{}
	}
	return billing.Known(d.Price.Cost(u, x.Arrived))
}

// charge bills one attempt, whether or not it succeeded.
func (x *exchange) charge(d *config.Deployment, u chat.Usage, err error, start time.Time) billing.Cost {
	cost := x.price(d, u)
	u.Estimated = u.Estimated || d.GuessedPrice && u.Total() > 0
	x.record.Add(u)
	x.record.Cost = x.record.Cost.Plus(cost)

	s := billing.Step{Kind: billing.ModelStep, Model: d.Model.Name, Provider: d.Provider.Name, Status: http.StatusOK, Usage: &u, Cost: cost}
	if e, ok := errors.AsType[*chat.Error](err); ok {
		s.Status, s.Detail = e.Status, e.Error()
	} else if err != nil {
		s.Status = StatusHungUp
	}
	x.step(s, start)
	x.Telemetry.Called(d, &s)
	return cost
}

// credit adds to the baseline a call that the client would have paid for without
// the gateway. Cache hits count as our saving only where we asked for the caching.
func (x *exchange) credit(d *config.Deployment, call *providers.Call, u chat.Usage) {
	baseline := cmp.Or(x.plan.Baseline, d)
	if call.PlacedCache {
		paid, hits := x.price(d, u), u.Cached
		u.Cached, u.CacheWrite, u.LongCacheWrite = 0, 0, 0
		x.record.Savings.PromptCache += x.price(d, u).Amount - paid.Amount
		if cachesUnasked(baseline) { // It would have had these hits without us.
			u.Cached = hits
		}
	}
	x.record.Baseline = x.record.Baseline.Plus(x.price(baseline, u))
}

// cachesUnasked reports whether a provider caches prompts that bear no marks.
func cachesUnasked(d *config.Deployment) bool { return d.Provider.Type != config.Anthropic }

// end writes the record before the client can see the end of its reply, so no whole reply goes unbilled.
func (x *exchange) end(ctx context.Context, err error) *Result {
	r, result := &x.record, &x.result
	r.Status = http.StatusOK
	if result.Err = x.explain(ctx, err); result.Err != nil {
		r.Status, r.Code = result.Err.Status, clip(result.Err.Code, maxName)
		if r.Status != StatusHungUp { // A failure has saved nothing, however cheap its model was.
			r.Baseline, r.Savings = billing.Known(0), billing.Savings{}
		}
		if x.ranTool { // An SDK's own retry would run it again.
			failure := *result.Err
			failure.NoRetry, result.Err = true, &failure
		}
	}
	r.Model, r.Provider, r.Tier, r.Attempts = result.Model, result.Provider, result.Tier, result.Attempts
	r.Latency = billing.Millis(time.Since(x.Arrived))
	if r.Cost.Known && r.Baseline.Known {
		r.Savings.Routing = r.Baseline.Amount - r.Cost.Amount - r.Savings.PromptCache - r.Savings.ResponseCache
	}
	if x.Options.Trace {
		result.Trace, _ = json.Marshal(r.Steps) // Steps hold nothing that could fail.
	}
	x.recordBodies()
	if err := x.Ledger.Append(r); err != nil && result.Err == nil {
		result.Err = x.unbillable(err)
	}
	result.Cost, result.Ending.Usage, result.Ending.Cost = r.Cost, cmp.Or(r.Usage, x.replayed), r.Cost.String()
	x.Telemetry.Finished(ctx, telemetry.Outcome{Record: r, Served: x.served, Overhead: time.Duration(r.Latency) - x.outside})
	return result
}

// explain turns whatever ended the request into the client's error.
func (x *exchange) explain(ctx context.Context, err error) *chat.Error {
	if e, ok := errors.AsType[*chat.Error](err); ok || err == nil {
		return e
	}
	if e, ok := errors.AsType[*chat.Error](context.Cause(ctx)); ok {
		return e
	}
	if ctx.Err() != nil || errors.Is(err, ErrClientGone) {
		return chat.Errorf(StatusHungUp, "client_closed_request", "the client hung up")
	}
	x.Telemetry.Log.Error("request failed", "id", x.ID, "error", err)
	e := chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the gateway cannot reach its own state; its log has the cause")
	e.RetryAfter = time.Second
	return e
}

func (x *exchange) unbillable(cause error) *chat.Error {
	x.Telemetry.Log.Error("the ledger cannot be written", "id", x.ID, "error", cause)
	e := chat.Errorf(http.StatusServiceUnavailable, "ledger_unavailable",
		"the gateway cannot write its ledger, and serves nothing unbilled; its disk may be full")
	e.RetryAfter = 5 * time.Second
	return e
}

// recordBodies puts the bodies in the record under log.bodies, and otherwise takes out those of a trace.
func (x *exchange) recordBodies() {
	if !x.Config.Log.Bodies {
		for i := range x.record.Steps {
			x.record.Steps[i].Arguments, x.record.Steps[i].Result = "", ""
		}
		return
	}
	x.record.RequestBody = clip(string(x.Request.Source.Raw()), maxBody)
	if x.reply != nil {
		x.record.ReplyBody = clip(x.reply.String(), maxBody)
	}
}
