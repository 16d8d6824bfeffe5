package dispatch

import (
	"cmp"
	"strconv"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
)

// leastFittedReply is the smallest reply for which a cap is lowered to fit a window. Below it the provider judges.
const leastFittedReply = 1024

// quote is the most that a call can cost.
type quote struct {
	price           *billing.Price
	at              time.Time
	prompt, choices int
	// cap is the longest reply. If nothing is known to bound it, unbounded is set and cap must be sent.
	cap       int
	unbounded bool
}

func newQuote(req *chat.Request, prompt int, d *config.Deployment, at time.Time) quote {
	price := d.Price.Dearest(req.Source.Get("service_tier").String(), req.Source.Get("speed").String())
	q := quote{price: price, at: at, prompt: prompt, choices: max(req.Choices, 1)}
	if req.Operation == chat.Generate {
		q.cap = cmp.Or(fitCap(req.MaxTokens, prompt, &d.Traits), d.Traits.MaxOutput, d.Traits.ContextWindow)
		q.unbounded = q.cap == 0 && q.price.Output > 0
		q.cap = cmp.Or(q.cap, chat.DefaultCap)
	}
	return q
}

func (q quote) cost(reply int) billing.Money { return q.price.Most(q.prompt, reply*q.choices, q.at) }

// fitCap lowers a client's cap to what the model can give, so that a generous one is never refused.
func fitCap(asked, prompt int, traits *chat.Traits) int {
	fitted := min(asked, cmp.Or(traits.MaxOutput, asked))
	unused := traits.ContextWindow - chat.WithMargin(prompt)
	if unused >= leastFittedReply && prompt+fitted > traits.ContextWindow {
		return min(fitted, unused)
	}
	return fitted
}

// capped returns a copy of the request with the cap that its model and the granted money allow.
func (a *attempts) capped(d *config.Deployment, granted billing.Money, notes *chat.Adjustments) *chat.Request {
	req := *a.Request
	req.MaxTokens = fitCap(req.MaxTokens, a.prompt, &d.Traits)
	if a.Caller.Budgeted() && !req.Operation.Free() {
		q := newQuote(a.Request, a.prompt, d, a.Bill.Time)
		if granted < q.cost(q.cap) || q.unbounded {
			affordable := q.price.OutputFor(granted, q.prompt, q.at) / q.choices
			req.MaxTokens, req.CapLowered = max(min(q.cap, chat.DefaultCap, affordable), 1), true
		}
	}
	if req.MaxTokens != a.Request.MaxTokens {
		notes.Note("max_tokens", strconv.Itoa(req.MaxTokens))
	}
	return &req
}
