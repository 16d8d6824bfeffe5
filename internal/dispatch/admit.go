package dispatch

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"drover/internal/access"
	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/ratelimit"
)

// leastReply is the smallest cap that every API takes.
const leastReply = 16

// admitNext admits the call to a target that this round has not tried. It
// returns no target when it is time to back off.
func (a *attempts) admitNext(ctx context.Context) (*target, *ratelimit.Hold, error) {
	untried := slices.DeleteFunc(a.choices(), func(t *target) bool { return t.tried })
	if len(untried) == 0 {
		return nil, nil, nil
	}
	// Mid-round only a ready fallback is worth having: the target that failed is soon due again.
	midRound := slices.ContainsFunc(a.targets, func(t *target) bool { return t.tried && t.remains() })
	a.noteBenched(untried[0], untried)
	hold, err := a.admit(ctx, untried, !midRound)
	refusal, isRefusal := errors.AsType[*ratelimit.Refusal](err)
	switch {
	case isRefusal && midRound:
		return nil, nil, nil
	case isRefusal && closesTarget(refusal) && a.turnToLastResort():
		return a.admitNext(ctx)
	case isRefusal:
		return nil, nil, a.refused(refusal)
	case err != nil:
		return nil, nil, err
	}
	a.noteLimited(untried, hold)
	a.noteBenched(untried[hold.Index], untried)
	return untried[hold.Index], hold, nil
}

// closesTarget reports whether a refusal is of the target for a long time, and not of the caller.
func closesTarget(r *ratelimit.Refusal) bool {
	return r.Cause == ratelimit.Paused || r.Cause == ratelimit.BudgetSpent && (r.Scope.Kind == ratelimit.Provider || r.Scope.Kind == ratelimit.Model)
}

// admit reserves what the call needs on the first of the targets that has it.
func (a *attempts) admit(ctx context.Context, targets []*target, mayWait bool) (*ratelimit.Hold, error) {
	caller := a.Caller.Scopes(a.User, a.Bill.Run)
	for i := range caller {
		caller[i].Counted = a.Continues || a.cause != nil // An upstream's failure must not use up the caller's rpm.
	}
	claims := make([]ratelimit.Claim, len(targets))
	for i, t := range targets {
		if err := a.checkNamed(t.Deployment); err != nil {
			return nil, err
		}
		claims[i] = a.claim(t, caller, mayWait)
	}
	start := time.Now()
	hold, err := a.Limiter.Admit(ctx, claims)
	if hold != nil && hold.Waited > 0 {
		a.waited += hold.Waited
		a.Bill.AddStep(billing.Step{Kind: billing.WaitStep, Model: targets[hold.Index].Model.Name, Detail: hold.WaitedFor}, start)
		a.Telemetry.Waited(targets[hold.Index].Deployment, hold.Waited)
	}
	if unserved, ok := errors.AsType[*ratelimit.WaitError](err); ok {
		a.Bill.AddStep(billing.Step{Kind: billing.WaitStep, Model: targets[unserved.Index].Model.Name, Detail: unserved.WaitedFor, Status: endOfWait(ctx, err)}, start)
	}
	if hold == nil || hold.Waited > 0 {
		a.Bill.Waiting += time.Since(start)
	}
	return hold, err
}

// endOfWait is the status of a wait that was cut short.
func endOfWait(ctx context.Context, err error) int {
	if _, refused := errors.AsType[*ratelimit.Refusal](err); refused {
		return http.StatusTooManyRequests
	}
	if errors.Is(context.Cause(ctx), context.Canceled) {
		return billing.StatusHungUp
	}
	return http.StatusServiceUnavailable // The gateway is shutting down, or cannot reach its state.
}

func (a *attempts) claim(t *target, caller []ratelimit.Scope, mayWait bool) ratelimit.Claim {
	if a.Request.Operation.Free() {
		return ratelimit.Claim{Scopes: caller}
	}
	req, _ := t.WithPreset(a.Request)
	claim := ratelimit.Claim{
		Scopes: append(t.scopes(len(caller)), caller...),
		Tokens: a.prompt + a.outputToReserve(t, req),
	}
	if mayWait {
		claim.MaxWait = max(maxWait(a.Caller, t.Limits.MaxWait, t.Model.Limits.MaxWait)-a.waited, 0)
	}
	if a.budgeted(t.Deployment) {
		q := a.quote(req, t.Deployment)
		claim.Full, claim.Reduced, claim.Least = q.cost(q.cap), q.cost(min(q.cap, chat.DefaultCap)), q.cost(min(q.cap, leastReply))
	}
	return claim
}

// budgeted reports whether any budget covers the call on a deployment.
func (c *Call) budgeted(d *config.Deployment) bool { return c.Caller.Budgeted() || d.Budgeted() }

// AdmitRequest admits work that calls no model as one request within the caller's limits.
func (d *Dispatcher) AdmitRequest(ctx context.Context, who access.Principal) (*ratelimit.Hold, error) {
	hold, err := d.Limiter.Admit(ctx, []ratelimit.Claim{{Scopes: who.Scopes("", nil), MaxWait: maxWait(who, nil, nil)}})
	if refusal, ok := errors.AsType[*ratelimit.Refusal](err); ok {
		return nil, d.wordRefusal(refusal)
	}
	return hold, err
}

// outputToReserve counts as the provider does: some charge the cap on arrival, the others what is generated.
func (a *attempts) outputToReserve(t *target, req *chat.Request) int {
	output := min(req.MaxTokens, cmp.Or(t.Traits.MaxOutput, req.MaxTokens))
	switch {
	case !req.Operation.Capped():
	case output == 0:
		output = a.health.expectedOutput(t)
	case !t.Via().ReservesCap:
		output = min(output, a.health.expectedOutput(t))
	}
	return output * max(req.Choices, 1)
}

// tokensToSettle is what a call took from the limits.
func tokensToSettle(d *config.Deployment, u chat.Usage) int {
	if d.Via().FreeCacheReads {
		return u.Total() - u.Cached
	}
	return u.Total()
}

// maxWait is the shortest that a deployment, its model or the caller's limits set.
func maxWait(who access.Principal, deployment, model *time.Duration) time.Duration {
	var shortest *time.Duration
	caller := who.Limits()
	for _, wait := range [...]*time.Duration{deployment, model, caller[0].MaxWait, caller[1].MaxWait} {
		if wait != nil && (shortest == nil || *wait < *shortest) {
			shortest = wait
		}
	}
	if shortest == nil {
		return config.DefaultMaxWait
	}
	return *shortest
}

// CheckPromptSize refuses a prompt that no amount of waiting would fit in the caller's limit.
func (c *Call) CheckPromptSize() error { return c.checkSize(c.Request.EstimatePrompt()) }

func (c *Call) checkSize(prompt int) error {
	for _, limits := range c.Caller.Limits() {
		if limits.TPM > 0 && prompt > limits.TPM && !c.Request.Operation.Free() {
			return chat.Errorf(http.StatusBadRequest, chat.CodeExceedsLimit,
				"the prompt has about %d tokens, and the key %q may use %d a minute", prompt, c.Caller.Key.Name, limits.TPM)
		}
	}
	return nil
}

// refused words a limit's refusal. If an upstream's own failure caused the pause, that is what the client hears.
func (a *attempts) refused(r *ratelimit.Refusal) *chat.Error {
	a.Progress.Refused(r.Left)
	e := a.wordRefusal(r)
	if r.Cause == ratelimit.Paused && a.cause != nil && a.cause.Class == chat.Transient {
		failure := a.giveUp()
		failure.RetryAfter = e.RetryAfter
		return failure
	}
	return e
}

func (d *Dispatcher) wordRefusal(r *ratelimit.Refusal) *chat.Error {
	d.Telemetry.Refused(r.Scope.Kind.String(), string(r.Cause))
	e := chat.Errorf(http.StatusTooManyRequests, chat.CodeRateLimit, "%s", r)
	if r.Cause == ratelimit.BudgetSpent {
		e.Code, e.NoRetry = chat.CodeNoQuota, true
	} else {
		e.RetryAfter = max(r.Wait, time.Millisecond)
	}
	return e
}
