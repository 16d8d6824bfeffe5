package pipeline

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/ratelimit"
	"drover/internal/router"
)

// maxHintedWait is the longest Retry-After that a request sits out, unless max_delay is longer.
const maxHintedWait = time.Minute

// purpose says why a model is called.
type purpose uint8

const (
	// forClient is a call that the client would have paid for without the gateway too.
	forClient purpose = iota
	forRepair
	forSummary
)

// order asks for one model call, which may take several attempts.
type order struct {
	request    *chat.Request
	candidates []router.Candidate
	holding    holding
	purpose    purpose
	// correction follows the history: invalid replies, and what was wrong with them.
	correction []chat.Message

	prompt int
	// targets holds those still worth trying.
	targets []*target
	// failures counts toward max_attempts, and waited toward max_wait.
	failures int
	waited   time.Duration
	// cause is the latest failure.
	cause *chat.Error
}

// call tries each ready target once, then backs off and goes round again.
func (x *exchange) call(ctx context.Context, o *order) (*answer, error) {
	o.prompt = o.request.EstimatePrompt()
	if err := x.checkPromptSize(o.prompt); err != nil {
		return nil, err
	}
	o.targets = x.targetsOf(o.candidates)
	for round := 0; ; {
		t, hold, err := x.admitNext(ctx, o)
		if err != nil {
			return nil, err
		}
		if t == nil {
			if err := x.backOff(ctx, o, round); err != nil {
				return nil, err
			}
			round++
			continue
		}
		answer, err := x.attempt(ctx, o, t, hold)
		if err == nil {
			x.habits.confirm(t, o.request)
			return answer, nil
		}
		if err := x.consider(o, t, err, answer.released); err != nil {
			return nil, err
		}
	}
}

// admitNext admits the call to a target that this round has not tried. It
// returns no target when it is time to back off.
func (x *exchange) admitNext(ctx context.Context, o *order) (*target, *ratelimit.Hold, error) {
	untried := slices.DeleteFunc(x.health.usable(o.targets), func(t *target) bool { return t.tried })
	if len(untried) == 0 {
		return nil, nil, nil
	}
	// Mid-round only a ready fallback is worth having: the target that failed is soon due again.
	midRound := slices.ContainsFunc(o.targets, func(t *target) bool { return t.tried })
	hold, err := x.admit(ctx, o, untried, !midRound)
	if refusal, ok := errors.AsType[*ratelimit.Refusal](err); ok {
		if midRound {
			return nil, nil, nil
		}
		return nil, nil, x.refused(refusal, o.cause)
	}
	if err != nil {
		return nil, nil, err
	}
	return untried[hold.Index], hold, nil
}

// consider decides what a failed attempt means. It returns the error that ends the call, or nil to go on.
func (x *exchange) consider(o *order, t *target, err error, released bool) error {
	e, isUpstreams := errors.AsType[*chat.Error](err)
	if !isUpstreams {
		return err // The client has gone.
	}
	if e.Class != chat.Unsupported || o.cause == nil {
		o.cause = e
	}
	inRoute, window := t.Tier != "", t.Traits.InputLimit()
	switch {
	case e.Class == chat.Transient:
		o.failures++
		t.tried, t.due = true, time.Now().Add(e.RetryAfter)
		if e.RetryAfter > 0 {
			x.Limiter.Pause(t.scope(), e.RetryAfter)
		}
	case e.Class == chat.StaleSeal && !x.unsealed:
		x.unsealed = true
	case x.habits.adapt(t, o.request, e):
	case e.Class == chat.Account:
		o.drop(func(other *target) bool { return other == t || revokesKey(e) && other.credential() == t.credential() })
	case e.Class == chat.Unsupported, e.Class == chat.Retired && inRoute:
		o.drop(func(other *target) bool { return other.Deployment == t.Deployment })
	case e.Code == chat.CodeContextLength && inRoute:
		o.drop(func(other *target) bool {
			theirs := other.Traits.InputLimit() // An unknown window may be larger.
			return other.Deployment == t.Deployment || theirs > 0 && theirs <= window
		})
	default:
		return e
	}
	if released || len(o.targets) == 0 || o.failures >= x.Config.Retry.MaxAttempts {
		return x.giveUp(o.cause)
	}
	x.Telemetry.Retried(t.Deployment, e)
	return nil
}

func (o *order) drop(which func(*target) bool) { o.targets = slices.DeleteFunc(o.targets, which) }

// backOff sleeps between rounds, at least until some target's Retry-After has passed.
func (x *exchange) backOff(ctx context.Context, o *order, round int) error {
	start := time.Now()
	soonest := slices.MinFunc(x.health.usable(o.targets), func(a, b *target) int { return a.due.Compare(b.due) })
	hinted := max(soonest.due.Sub(start), 0)
	if hinted > max(x.Config.Retry.MaxDelay, maxHintedWait) {
		return x.giveUp(o.cause)
	}
	timer := time.NewTimer(max(hinted, delay(x.Config.Retry, round)))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
		return ctx.Err()
	}
	x.outside += time.Since(start)
	x.step(billing.Step{Kind: billing.RetryStep, Detail: o.cause.Error()}, start)
	for _, t := range o.targets {
		t.tried = false
	}
	return nil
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
func (x *exchange) giveUp(cause *chat.Error) *chat.Error {
	if cause.Class == chat.Final || cause.Class == chat.Unsupported || cause.Class == chat.StaleSeal {
		return cause
	}
	e := chat.Errorf(http.StatusBadGateway, chat.CodeUpstream, "%s failed: %s", x.result.Provider, cause)
	switch {
	case cause.Class == chat.Account:
		e.Message = x.result.Provider + " refused the gateway's own account: " + cause.Error()
	case cause.Status == http.StatusTooManyRequests:
		e.Status, e.Code, e.RetryAfter = cause.Status, chat.CodeRateLimit, cmp.Or(cause.RetryAfter, x.Config.Retry.BaseDelay)
	case cause.Status == http.StatusServiceUnavailable, cause.Status == 529:
		e.Status, e.RetryAfter = http.StatusServiceUnavailable, cause.RetryAfter
	case cause.Status == http.StatusGatewayTimeout, cause.Status == http.StatusRequestTimeout:
		e.Status = http.StatusGatewayTimeout
	}
	return e
}
