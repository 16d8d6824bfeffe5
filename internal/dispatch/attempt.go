package dispatch

import (
	"context"
	"errors"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/panics"
	"drover/internal/providers"
	"drover/internal/ratelimit"
	"drover/internal/router"
)

// Attempt is one request to one target.
type Attempt struct {
	router.Candidate
	Account chat.ProviderAccount
	// Left is what the limits have left after it.
	Left ratelimit.Remaining
	// Adjusted names the changes that this target needed.
	Adjusted chat.Adjustments
	// CapLowered says that a budget lowered the output cap.
	CapLowered bool
	// PlacedCache and Instructed are as in providers.Call.
	PlacedCache, Instructed bool

	// Usage and Wasted are set once it has ended. It is wasted if it failed before the client saw any of it.
	Usage  chat.Usage
	Wasted bool
}

// attempt sends an admitted call, and settles it on every way out.
func (a *attempts) attempt(ctx context.Context, t *target, hold *ratelimit.Hold) (*Answer, error) {
	defer hold.Settle(0, 0) // Only the first settling counts, so this covers a call that is never sent.

	answer := newAnswer(&a.Call)
	call, refusal := a.prepare(t, hold.Granted)
	if refusal != nil {
		return answer, refusal
	}
	answer.Attempt = Attempt{
		Candidate: t.Candidate, Account: t.account(), Left: hold.Left, Adjusted: call.Notes,
		CapLowered: call.Request.CapLowered, PlacedCache: call.PlacedCache, Instructed: call.Instructed,
	}
	free := a.Request.Operation.Free()
	if !free {
		a.health.begin(t)
		answer.awaited, answer.health = t, &a.health
	}
	t.explained = true
	a.Bill.Attempts++
	a.Progress.Attempting(&answer.Attempt)
	span := a.Telemetry.Traces.Call(ctx, call)
	start := time.Now()
	err := a.send(ctx, call, t, answer)
	a.Bill.Waiting += time.Since(start)

	var used chat.Usage
	if !free {
		answer.Usage = a.inPricedUnits(answer.Usage, t.Deployment)
		used = answer.Usage
	}
	cost := a.charge(t.Deployment, used, &call.Receipt, err, start)
	hold.Settle(tokensToSettle(t.Deployment, used), cost.Amount)
	span.End(&answer.Reply, used, cost, err)

	_, isUpstreams := errors.AsType[*chat.Error](err)
	if !free {
		a.observe(t, answer, err, start)
	}
	if err == nil {
		a.quirks.confirm(t, a.Request)
	}
	answer.Wasted = isUpstreams && !answer.gate.open
	if listed := t.Cost(used, a.Bill.Time); !answer.Wasted && listed.Known && cost.Known {
		// What the provider added or waived by itself is neither the gateway's saving nor its loss.
		a.Bill.Baseline = a.Bill.Baseline.Plus(billing.Known(cost.Amount - listed.Amount))
	}
	a.Progress.Attempted(&answer.Attempt)
	return answer, err
}

// observe tells health how an attempt ended.
func (a *attempts) observe(t *target, answer *Answer, err error, start time.Time) {
	switch {
	case answer.awaited == nil:
	case errors.Is(err, context.Canceled):
		a.health.hungUp(t, time.Since(start))
	default:
		a.health.answered(t)
	}
	if failure, ok := errors.AsType[*chat.Error](err); ok {
		a.health.failed(t, failure, a.caller())
		a.reportOutage(t, failure)
	} else if err == nil {
		a.health.succeeded(t, answer.Usage.Completion)
		a.reportOutage(t, nil)
	}
}

// prepare fits the request to a target, and translates it.
func (a *attempts) prepare(t *target, granted billing.Money) (*providers.Call, *chat.Error) {
	var notes chat.Adjustments
	req := a.capped(t.Deployment, granted, &notes)
	if a.Adapter != nil {
		req = a.Adapter.Adapt(req, t.Deployment, t.account(), &notes)
	}
	call, err := a.quirks.apply(t, a.Request).Prepare(req)
	if err != nil {
		return nil, err
	}
	call.Notes.Merge(notes)
	return call, nil
}

// send leaves the usage in the answer. After a panic that is an estimate, since the provider bills all the same.
func (a *attempts) send(ctx context.Context, call *providers.Call, t *target, answer *Answer) error {
	err := panics.Catch(func() (err error) {
		answer.Usage, err = a.Upstream.Do(ctx, call, t.apiKey(), (*collector)(answer))
		return err
	})
	if _, panicked := errors.AsType[*panics.Error](err); panicked {
		answer.Usage = chat.Usage{Prompt: a.prompt, Completion: chat.EstimateTokens(answer.Reply.Size), Estimated: true}
	}
	return err
}
