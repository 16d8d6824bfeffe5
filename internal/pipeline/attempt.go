package pipeline

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"drover/internal/chat"
	"drover/internal/history"
	"drover/internal/providers"
	"drover/internal/ratelimit"
)

// attempt makes one admitted call, and settles it on every way out.
func (x *exchange) attempt(ctx context.Context, o *order, t *target, hold *ratelimit.Hold) (*answer, error) {
	defer hold.Settle(0, 0) // Only the first settling counts, so this covers early returns and panics.

	a := &answer{x: x, by: t.Candidate, holding: o.holding}
	call, refusal := x.prepare(o, t, hold)
	if refusal != nil {
		return a, refusal
	}
	if x.result.Attempts++; o.purpose != forSummary {
		x.aimAt(t.Candidate)
		x.result.Limits, x.result.Adjusted, x.result.CapLowered = hold.Left, slices.Clone(x.notes), call.Request.CapLowered
		x.result.Adjusted.Merge(call.Notes)
	}

	x.health.begin(t)
	x.Client.Calling(x.result.Report)
	span := x.Telemetry.Traces.Call(ctx, call)
	start := time.Now()
	usage, err := x.Upstream.Do(ctx, call, t.apiKey(), a)
	x.outside += time.Since(start)
	x.Client.Called()

	failure, isUpstreams := errors.AsType[*chat.Error](err)
	cost := x.charge(t.Deployment, usage, err, start)
	span.End(&a.reply, usage, cost, err)
	hold.Settle(tokensToSettle(t.Deployment, usage), cost.Amount)
	if err == nil || isUpstreams {
		x.health.observe(t, usage.Completion, failure)
	}
	if o.purpose == forClient && (!isUpstreams || a.released) {
		x.credit(t.Deployment, call, usage)
	}
	if err == nil && call.Instructed && a.holding == holdAll {
		a.unfence()
	}
	return a, err
}

// prepare fits the request to a target, and translates it.
func (x *exchange) prepare(o *order, t *target, hold *ratelimit.Hold) (*providers.Call, *chat.Error) {
	var notes chat.Adjustments
	req := x.capped(o, t.Deployment, hold.Granted, &notes)

	// A signature holds only where it was issued, and a bound one only after the very same history.
	stale := x.unsealed || x.wasCut && t.Traits.BoundThinking
	messages, dropped := history.Unseal(req.Messages, func(s *chat.Seal) bool { return stale || s.Provider != "" && s.Provider != t.Provider.Name })
	if req.Messages = messages; dropped {
		notes.Note("thinking", "dropped")
	}
	if x.policy.PromptCaching && o.purpose != forSummary && (len(req.Tools) > 0 || x.request.Replied()) {
		// Tools or an earlier reply make a next turn likely, without which a cache write would only cost extra.
		req.CacheHint.Prefix, req.CacheHint.History = true, true
		if o.prompt >= leastCached {
			req.CacheHint.Key = "drover-" + strconv.FormatUint(x.query.Conversation(), 36)
		}
	}

	codec, err := codecFor(t.Deployment, req)
	if err != nil {
		return nil, err
	}
	call, err := providers.Prepare(codec, req, &x.habits.suited(t).Endpoint)
	if err != nil {
		return nil, err
	}
	call.Notes.Merge(notes)
	return call, nil
}
