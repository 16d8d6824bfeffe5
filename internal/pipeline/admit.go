package pipeline

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/ratelimit"
	"drover/internal/tools"
)

// leastReply is the smallest cap that every API takes.
const leastReply = 16

// admit reserves room for the call on the first of the targets that has it.
func (x *exchange) admit(ctx context.Context, o *order, targets []*target, mayWait bool) (*ratelimit.Hold, error) {
	caller := CallerScopes(x.Config, x.Key, x.User)
	for i := range caller {
		caller[i].Counted = o.cause != nil // An upstream's failure must not use up the caller's rpm.
	}
	claims := make([]ratelimit.Claim, len(targets))
	for i, t := range targets {
		claim := &claims[i]
		claim.Scopes = append(append(ModelScopes(make([]ratelimit.Scope, 0, 3+len(caller)), t.Deployment), t.scope()), caller...)
		claim.Tokens = o.prompt + x.outputToReserve(o.request, t)
		if mayWait {
			claim.MaxWait = max(x.maxWait(t.Limits.MaxWait, t.Model.Limits.MaxWait)-o.waited, 0)
		}
		if x.query.Budgeted {
			q := x.quote(o, t.Deployment)
			claim.Full, claim.Reduced, claim.Least = q.cost(q.cap), q.cost(min(q.cap, chat.DefaultCap)), q.cost(min(q.cap, leastReply))
		}
	}
	start := time.Now()
	hold, err := x.Limiter.Admit(ctx, claims)
	if hold != nil && hold.Waited > 0 {
		o.waited += hold.Waited
		x.step(billing.Step{Kind: billing.WaitStep, Model: targets[hold.Index].Model.Name, Detail: hold.WaitedFor}, start)
		x.Telemetry.Waited(targets[hold.Index].Deployment, hold.Waited)
	}
	if hold == nil || hold.Waited > 0 {
		x.outside += time.Since(start)
	}
	return hold, err
}

// RunTool runs a tool that a client calls directly, as one request within its key's and team's limits.
func (p *Pipeline) RunTool(ctx context.Context, cfg *config.Config, key *config.Key, call tools.Call) (tools.Result, error) {
	x := &exchange{Pipeline: p, Job: &Job{Config: cfg, Key: key}}
	hold, err := p.Limiter.Admit(ctx, []ratelimit.Claim{{Scopes: CallerScopes(cfg, key, ""), MaxWait: x.maxWait(nil, nil)}})
	if refusal, ok := errors.AsType[*ratelimit.Refusal](err); ok {
		return tools.Result{}, x.refused(refusal, nil)
	} else if err != nil {
		return tools.Result{}, x.explain(ctx, err)
	}
	defer hold.Settle(0, 0)
	return p.Tools.Run(ctx, call), nil
}

// outputToReserve counts as the provider does: OpenAI charges the cap on arrival, the others what is generated.
func (x *exchange) outputToReserve(req *chat.Request, t *target) int {
	output := min(req.MaxTokens, cmp.Or(t.Traits.MaxOutput, req.MaxTokens))
	switch kind := t.Provider.Type; {
	case req.API == chat.Embeddings:
	case output == 0:
		output = x.health.expectedOutput(t)
	case kind != config.OpenAI && kind != config.Azure:
		output = min(output, x.health.expectedOutput(t))
	}
	return output * max(req.Choices, 1)
}

// tokensToSettle is what a call took from the limits. Anthropic's cache reads are free.
func tokensToSettle(d *config.Deployment, u chat.Usage) int {
	if d.Provider.Type == config.Anthropic {
		return u.Total() - u.Cached
	}
	return u.Total()
}

// maxWait is the shortest that a deployment, its model or the caller's limits set.
func (x *exchange) maxWait(deployment, model *time.Duration) time.Duration {
	var shortest *time.Duration
	for _, wait := range [...]*time.Duration{deployment, model, x.Key.Limits.MaxWait, x.teamLimits().MaxWait} {
		if wait != nil && (shortest == nil || *wait < *shortest) {
			shortest = wait
		}
	}
	if shortest == nil {
		return config.DefaultMaxWait
	}
	return *shortest
}

func (x *exchange) teamLimits() config.Limits {
	if team := x.Config.Team(x.Key.Team); team != nil {
		return team.Limits
	}
	return config.Limits{}
}

// checkPromptSize refuses a prompt that no amount of waiting would fit in the caller's limit.
func (x *exchange) checkPromptSize(prompt int) error {
	for _, tpm := range [...]int{x.Key.Limits.TPM, x.teamLimits().TPM} {
		if tpm > 0 && prompt > tpm {
			return chat.Errorf(http.StatusBadRequest, chat.CodeExceedsLimit,
				"the prompt has about %d tokens, and the key %q may use %d a minute", prompt, x.Key.Name, tpm)
		}
	}
	return nil
}

// refused words a limit's refusal. If an upstream's own failure caused the pause, that is the news.
func (x *exchange) refused(r *ratelimit.Refusal, cause *chat.Error) *chat.Error {
	x.Telemetry.Refused(r.Scope.Kind.String(), string(r.Cause))
	x.result.Limits = r.Left
	e := chat.Errorf(http.StatusTooManyRequests, chat.CodeRateLimit, "%s", r)
	switch {
	case r.Cause == ratelimit.BudgetSpent:
		e.Code, e.NoRetry = chat.CodeNoQuota, true
		return e
	case r.Cause == ratelimit.Paused && cause != nil && cause.Class == chat.Transient:
		e = x.giveUp(cause)
	}
	e.RetryAfter = max(r.Wait, time.Millisecond)
	return e
}
