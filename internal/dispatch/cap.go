package dispatch

import (
	"cmp"
	"strconv"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
)

// leastFittedReply is the smallest reply for which a cap is lowered to fit a window. Below it the provider judges.
const leastFittedReply = 1024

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
	asked, lost := d.WithPreset(a.Request)
	notes.Merge(lost)
	req := *asked
	req.MaxTokens = fitCap(req.MaxTokens, a.prompt, &d.Traits)
	if a.budgeted(d) && !req.Operation.Free() {
		q := a.quote(asked, d)
		if granted < q.cost(q.cap) || q.unbounded {
			affordable := billing.OutputFor(granted, q.cost)
			req.MaxTokens, req.CapLowered = max(min(q.cap, chat.DefaultCap, affordable), 1), true
		}
	}
	if req.MaxTokens != asked.MaxTokens {
		notes.Note("max_tokens", strconv.Itoa(req.MaxTokens))
	}
	return &req
}
