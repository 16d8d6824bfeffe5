// Package dispatch makes one model call of any operation: it admits the call to a target, attempts
// it, settles it, and on failure goes to the next ready target or backs off. No call escapes
// limits or billing, and none is made again once the client has seen some of its reply.
package dispatch

import (
	"context"
	"errors"
	"time"

	"drover/internal/access"
	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/providers"
	"drover/internal/ratelimit"
	"drover/internal/router"
	"drover/internal/telemetry"
)

// Dispatcher holds what outlives calls and reloads.
type Dispatcher struct {
	Limiter   *ratelimit.Limiter
	Upstream  Upstream
	Telemetry *telemetry.Telemetry
	// Outages may be nil.
	Outages Outages

	health health
	quirks learntQuirks
}

// Upstream makes one attempt. Its usage is valid even when the attempt fails.
type Upstream interface {
	Do(ctx context.Context, call *providers.Call, apiKey string, sink chat.Sink) (chat.Usage, error)
}

// Call asks for one model call, which may take several attempts.
type Call struct {
	Request *chat.Request
	// Candidates is never empty, and starts with the first choice.
	Candidates []router.Candidate
	Retry      config.Retry
	// Affinity chooses the first key of a pool, since a prompt cache belongs to an account.
	Affinity uint64

	Caller access.Principal
	User   string
	// Continues marks a later batch of one request, which the caller's rpm has already counted.
	Continues bool
	// Bill is charged with every attempt.
	Bill     *billing.Bill
	Progress Progress

	// Adapter is nil for a request that goes to every target as it is.
	Adapter Adapter
	// Client gets the reply as it arrives. If it is nil, all of the reply is in the Answer.
	Client chat.Sink
	// Filters change the reply on its way to the Client, in this order.
	Filters []chat.Filter
}

// Progress hears how a call goes.
type Progress interface {
	Attempting(*Attempt)
	Attempted(*Attempt)
	// Refused says what is left of the limits that turned the call away.
	Refused(ratelimit.Remaining)
}

// Adapter changes a request in the ways that need knowledge of its conversation.
type Adapter interface {
	// Adapt returns the request as one deployment should get it on one account.
	Adapt(req *chat.Request, d *config.Deployment, account chat.ProviderAccount, notes *chat.Adjustments) *chat.Request
	// Revise returns a request that a refusal may not hold for, or nil. It must not do so without end.
	Revise(ctx context.Context, req *chat.Request, d *config.Deployment, refusal *chat.Error) *chat.Request
}

// attempts is the state of one Call.
type attempts struct {
	*Dispatcher
	Call
	// prompt is the request's estimated tokens.
	prompt int
	// named holds the models that its body names.
	named   []namedModel
	targets []*target
	// dear is found when a budget first needs it, since that takes a pass over the body.
	dear *dearInput
	// forLongPrompt joins the targets once a provider has found the prompt too long.
	forLongPrompt []*target
	// failures counts toward max_attempts, and waited toward max_wait.
	failures int
	waited   time.Duration
	// abandoned counts the attempts that timed out after the provider had them.
	abandoned int
	// closed is set once every choice has asked for too long a wait, or has spent its own budget.
	closed bool
	// cause is the latest failure, and failed the provider that gave it.
	cause  *chat.Error
	failed string
}

// Do tries each ready target once, then backs off and goes round again.
// An error is a *chat.Error, a *panics.Error, the context's, the limiter's or the Client's.
func (d *Dispatcher) Do(ctx context.Context, call Call) (*Answer, error) {
	a := &attempts{Dispatcher: d, Call: call, prompt: call.Request.EstimatePrompt(), named: namedModels(call.Request)}
	a.targets, a.forLongPrompt = targetsOf(call.Candidates, call.Affinity, call.Request.Holders.Needed)
	if err := a.checkSize(a.prompt); err != nil {
		return nil, err
	}
	for round := 0; ; {
		t, hold, err := a.admitNext(ctx)
		if err != nil {
			return nil, err
		}
		if t == nil {
			if err := a.backOff(ctx, round); err != nil {
				return nil, err
			}
			round++
			continue
		}
		answer, err := a.attempt(ctx, t, hold)
		if err == nil {
			return answer, nil
		}
		failure, isUpstreams := errors.AsType[*chat.Error](err)
		if !isUpstreams {
			return nil, err
		}
		if err := a.afterFailure(ctx, t, failure, answer.gate.open); err != nil {
			return nil, err
		}
	}
}
