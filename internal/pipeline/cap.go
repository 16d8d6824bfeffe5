package pipeline

import (
	"cmp"
	"strconv"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
)

// leastRoom is the smallest reply for which a cap is lowered to fit a window. Below it the provider judges.
const leastRoom = 1024

// quote is the most that a call can cost.
type quote struct {
	price           *billing.Price
	at              time.Time
	prompt, choices int
	// cap is the longest reply. If nothing is known to bound it, unbounded is set and cap must be sent.
	cap       int
	unbounded bool
}

func (x *exchange) quote(o *order, d *config.Deployment) quote {
	req := o.request
	price := d.Price.Dearest(req.Source.Get("service_tier").String(), req.Source.Get("speed").String())
	q := quote{price: price, at: x.Arrived, prompt: o.prompt, choices: max(req.Choices, 1)}
	if req.API != chat.Embeddings {
		q.cap = cmp.Or(fitCap(req.MaxTokens, o.prompt, &d.Traits), d.Traits.MaxOutput, d.Traits.ContextWindow)
		q.unbounded = q.cap == 0 && q.price.Output > 0
		q.cap = cmp.Or(q.cap, chat.DefaultCap)
	}
	return q
}

func (q quote) cost(reply int) billing.Money { return q.price.Most(q.prompt, reply*q.choices, q.at) }

// fitCap lowers a client's cap to what the model can give, so that a generous one is never refused.
func fitCap(asked, prompt int, traits *chat.Traits) int {
	fitted := min(asked, cmp.Or(traits.MaxOutput, asked))
	if room := traits.ContextWindow - chat.WithMargin(prompt); room >= leastRoom && prompt+fitted > traits.ContextWindow {
		return min(fitted, room)
	}
	return fitted
}

// capped returns a copy of the request with the cap that its model and the granted money allow.
func (x *exchange) capped(o *order, d *config.Deployment, granted billing.Money, notes *chat.Adjustments) *chat.Request {
	req := *o.request
	req.MaxTokens = fitCap(req.MaxTokens, o.prompt, &d.Traits)
	if x.query.Budgeted {
		if q := x.quote(o, d); granted < q.cost(q.cap) || q.unbounded {
			affordable := q.price.OutputFor(granted, q.prompt, q.at) / q.choices
			req.MaxTokens, req.CapLowered = max(min(q.cap, chat.DefaultCap, affordable), 1), true
		}
	}
	if req.MaxTokens != o.request.MaxTokens {
		notes.Note("max_tokens", strconv.Itoa(req.MaxTokens))
	}
	return &req
}
