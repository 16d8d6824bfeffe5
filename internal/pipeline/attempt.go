package pipeline

import (
	"context"
	"errors"
	"slices"
	"time"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/ratelimit"
)

// attempt makes one admitted call, and settles it on every way out.
func (x *exchange) attempt(ctx context.Context, o *order, t *target, hold *ratelimit.Hold) (*answer, error) {
	defer hold.Settle(0, 0) // Only the first settling counts, so this covers early returns and panics.

	var notes chat.Adjustments
	call, refusal := x.prepare(o, t, hold, &notes)
	if refusal != nil {
		return nil, refusal
	}
	notes.Merge(call.Notes)
	x.aimAt(t.Candidate)
	x.result.Attempts++
	x.result.Limits, x.result.Adjusted = hold.Left, slices.Clone(x.notes)
	x.result.Adjusted.Merge(notes)

	a := &answer{x: x, live: o.live}
	x.health.begin(t)
	x.Client.Calling(x.result.Report)
	start := time.Now()
	usage, err := x.Upstream.Do(ctx, call, t.apiKey(), a)
	x.outside += time.Since(start)
	x.Client.Called()

	failure, isUpstreams := errors.AsType[*chat.Error](err)
	cost := x.charge(t.Deployment, usage, err, start)
	hold.Settle(tokensToSettle(t.Deployment, usage), cost.Amount)
	if err == nil || isUpstreams {
		x.health.observe(t, usage.Completion, failure)
	}
	if !isUpstreams || a.released {
		x.credit(t.Deployment, usage)
	}
	return a, err
}

func (x *exchange) prepare(o *order, t *target, hold *ratelimit.Hold, notes *chat.Adjustments) (*providers.Call, *chat.Error) {
	req := x.capped(o, t.Deployment, hold.Granted, notes)
	codec, err := codecFor(t.Deployment, req)
	if err != nil {
		return nil, err
	}
	return providers.Prepare(codec, req, t.Deployment)
}
