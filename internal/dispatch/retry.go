package dispatch

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
)

// maxHintedWait is the longest Retry-After that a request sits out, unless max_delay is longer.
const maxHintedWait = time.Minute

// maxAbandoned bounds the attempts of one call that time out at a provider, each of which it may bill in full.
const maxAbandoned = 2

// afterFailure returns the error that ends the call, or nil to go on. Every further attempt is decided here.
func (a *attempts) afterFailure(ctx context.Context, t *target, e *chat.Error, clientSawOutput bool) *chat.Error {
	if e.Class != chat.Unsupported || a.cause == nil {
		a.cause, a.failed = e, t.Provider.Name
	}
	end := a.ruleOut(t, e)
	if clientSawOutput {
		return cmp.Or(end, a.giveUp())
	}
	if end == nil && (len(remaining(a.targets)) == 0 || a.failures >= a.Retry.MaxAttempts || a.abandoned >= maxAbandoned) {
		end = a.giveUp()
	}
	if end != nil && !a.revise(ctx, t, end) {
		return end
	}
	a.Telemetry.Retried(t.Deployment, e)
	return nil
}

// ruleOut marks the targets that a failure holds for. It returns the failure if it holds for all.
func (a *attempts) ruleOut(t *target, e *chat.Error) *chat.Error {
	if t.learn(e) {
		return nil
	}
	switch {
	case t.mayRenew(e):
		t.renewed = true
	case e.BeyondLimit:
		for _, other := range a.targets {
			other.ruledOut = other.ruledOut || other.credential() == t.credential() && other.UpstreamModel == t.UpstreamModel
		}
	case e.Class == chat.Transient:
		a.failures++
		if e.Abandoned {
			a.abandoned++
		}
		t.tried, t.due = true, time.Now().Add(e.RetryAfter)
		if e.RetryAfter > 0 && !e.Inconclusive && !a.Request.Operation.Free() { // A pause holds every caller off.
			a.Limiter.Pause(t.scope(), e.RetryAfter)
		}
	case e.Class == chat.Account:
		for _, other := range a.targets {
			other.ruledOut = other.ruledOut || other == t || revokesKey(e) && other.credential() == t.credential()
		}
	case e.Class == chat.Unsupported, e.Class == chat.Retired && t.Routed:
		for _, other := range a.targets {
			other.ruledOut = other.ruledOut || other.Deployment == t.Deployment
		}
	case e.Code == chat.CodeContextLength && (t.Routed || t.ForLongPrompt || len(a.forLongPrompt) > 0):
		for _, other := range a.targets {
			window := other.Traits.InputLimit() // An unknown one may be larger.
			other.tooSmall = other.tooSmall || other.Deployment == t.Deployment || window > 0 && window <= t.Traits.InputLimit()
		}
		a.targets, a.forLongPrompt = slices.Concat(a.forLongPrompt, a.targets), nil
	default:
		return e
	}
	return nil
}

// revise reports whether the adapter has changed the request, so that it is worth sending again.
func (a *attempts) revise(ctx context.Context, t *target, refusal *chat.Error) bool {
	if a.Adapter == nil {
		return false
	}
	revised := a.Adapter.Revise(ctx, a.Request, t.Deployment, refusal)
	if revised == nil {
		return false
	}
	before := a.prompt
	a.Request, a.prompt = revised, revised.EstimatePrompt()
	for _, other := range a.targets {
		other.tooSmall = other.tooSmall && a.prompt >= before
	}
	return len(remaining(a.targets)) > 0
}

// backOff sleeps between rounds, at least until some target's Retry-After has passed.
func (a *attempts) backOff(ctx context.Context, round int) error {
	start := time.Now()
	soonest := slices.MinFunc(a.choices(), func(a, b *target) int { return a.due.Compare(b.due) })
	hinted := max(soonest.due.Sub(start), 0)
	if hinted > max(a.Retry.MaxDelay, maxHintedWait) {
		if a.turnToLastResort() {
			return nil
		}
		return a.giveUp()
	}
	timer := time.NewTimer(max(hinted, delay(a.Retry, round)))
	defer timer.Stop()
	step := billing.Step{Kind: billing.RetryStep, Detail: a.cause.Error()}
	select {
	case <-timer.C:
	case <-ctx.Done():
		step.Status = endOfWait(ctx, ctx.Err())
	}
	a.Bill.Waiting += time.Since(start)
	a.Bill.AddStep(step, start)
	for _, t := range a.targets {
		t.tried = false
	}
	return ctx.Err()
}

// delay doubles each round, and adds up to 10% so that callers drift apart.
func delay(retry config.Retry, round int) time.Duration {
	d := retry.BaseDelay
	for ; round > 0 && d < retry.MaxDelay; round-- {
		d *= 2
	}
	d = min(d, retry.MaxDelay)
	return d + rand.N(d/10+1)
}

// giveUp words the last cause for the client, who is not to blame for the gateway's upstreams.
func (a *attempts) giveUp() *chat.Error {
	cause := a.cause
	if cause.Class == chat.Final || cause.Class == chat.Unsupported || cause.Class == chat.StaleSeal {
		return cause
	}
	e := chat.Errorf(http.StatusBadGateway, chat.CodeUpstream, "%s failed: %s", a.failed, cause)
	e.NoRetry = a.abandoned >= maxAbandoned // An SDK's own retries would each pay twice more.
	switch {
	case cause.BeyondLimit:
		e.Status, e.Code, e.NoRetry = http.StatusBadRequest, chat.CodeExceedsLimit, true
	case cause.Class == chat.Account:
		e.Message = a.failed + " refused the gateway's own account: " + cause.Error()
	case cause.Status == http.StatusTooManyRequests:
		e.Status, e.Code, e.RetryAfter = cause.Status, chat.CodeRateLimit, cmp.Or(cause.RetryAfter, a.Retry.BaseDelay)
	case cause.Status == http.StatusServiceUnavailable, cause.Status == 529:
		e.Status, e.RetryAfter = http.StatusServiceUnavailable, cause.RetryAfter
	case cause.Status == http.StatusGatewayTimeout, cause.Status == http.StatusRequestTimeout:
		e.Status = http.StatusGatewayTimeout
	}
	return e
}
