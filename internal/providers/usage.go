package providers

import (
	"bytes"
	"net/http"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/rawjson"
)

// Receipt is what a reply says of its bill, beside the usage.
type Receipt struct {
	// RequestID is the name under which the provider knows the call.
	RequestID string
	// Model answered, by the provider's word. It matters only where the request named a choice of them.
	Model string
	// Waived says that the provider counts the usage, but does not charge for it.
	Waived bool
	// Asides holds the work of other models for this call, which the usage leaves out.
	Asides []Aside
	// Charged is the provider's own figure for the whole call, if it gives one.
	Charged billing.Cost
	// Containers names those in which the provider ran code.
	Containers []string
}

// Aside is what one model did beside the one that answered.
type Aside struct {
	// Model is empty for the one that was asked for. Role says why it ran.
	Model, Role string
	Usage       chat.Usage
	Waived      bool
}

// MaxAsides bounds a receipt's lists.
const MaxAsides = 100

// ticksPerNanodollar converts xAI's unit of money.
const ticksPerNanodollar = 10

// ReadCharge reads what OpenRouter, Vercel, Perplexity and xAI put in a usage object.
func (r *Receipt) ReadCharge(usage rawjson.Value) {
	dollars := func(v rawjson.Value) billing.Cost {
		if v.Kind() != rawjson.Number {
			return billing.Cost{}
		}
		amount, err := billing.ParseMoney(string(v.Raw()))
		return billing.Cost{Amount: amount, Known: err == nil}
	}
	cost := dollars(usage.Get("cost").Get("total_cost").Or(usage.Get("cost")))
	if usage.Get("is_byok").Bool() { // The cost is then only the reseller's fee.
		cost = cost.Plus(dollars(usage.Get("cost_details").Get("upstream_inference_cost")))
	}
	if ticks := usage.Get("cost_in_usd_ticks"); ticks.Kind() == rawjson.Number {
		cost = billing.Known(billing.Money(ticks.Int() / ticksPerNanodollar))
	}
	if cost.Known && 0 <= cost.Amount && cost.Amount <= billing.MaxCallCost {
		r.Charged = cost
	}
}

// requestIDHeaders are those of OpenAI, Anthropic, AWS, Azure, Mistral, DeepSeek and OpenRouter.
var requestIDHeaders = []string{
	"X-Request-Id", "Request-Id", "X-Amzn-Requestid", "Apim-Request-Id", "Mistral-Correlation-Id", "X-Ds-Trace-Id", "X-Generation-Id",
}

func (r *Receipt) readHeader(header http.Header) {
	for _, name := range requestIDHeaders {
		if values := header[name]; len(values) > 0 {
			r.RequestID = values[0]
			return
		}
	}
}

// usage returns the provider's count. If that is missing and the model worked
// all the same, it estimates what is missing.
func (r *replyReader) usage(worked bool) chat.Usage {
	r.call.Receipt = r.out.Receipt
	u := r.out.Usage
	if worked {
		r.call.countTools(&u)
	}
	if r.out.Counted && r.out.Finished || !worked && u.Total() == 0 {
		return u
	}
	u.Estimated = true
	if u.Prompt == 0 {
		u.Prompt = r.call.Request.EstimatePrompt()
	}
	u.Completion = max(u.Completion, chat.EstimateTokens(r.size))
	return u.Or(r.call.Request.Expected)
}

// countTools corrects the uses of the provider's tools by what only the request and the model tell.
func (c *Call) countTools(u *chat.Usage) {
	traits := &c.Endpoint.Traits
	if traits.AlwaysSearches || c.Request.Added.Get("web_search_options").IsSet() || c.Native && c.Request.Source.Get("web_search_options").IsSet() {
		u.WebSearches = max(u.WebSearches, 1)
	}
	if traits.OneSearchFee {
		u.WebSearches = min(u.WebSearches, 1)
	}
	for _, id := range c.Receipt.Containers {
		if !bytes.Contains(c.Request.Source.Raw(), []byte(id)) { // One that the request names is paid for already.
			u.CodeSessions++
		}
	}
}
