package dispatch

import (
	"bytes"
	"cmp"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/rawjson"
)

// maxUses keeps a client's absurd bound on a tool from overflowing a sum.
const maxUses = 1000

// quote is the most that a call can cost, as far as its request bounds that.
type quote struct {
	at time.Time
	// runs starts with the model asked for, and goes on with those that the body names.
	runs    []run
	choices int
	// cap is the longest reply. If nothing is known to bound it, unbounded is set and cap must be sent.
	cap       int
	unbounded bool
}

// run is one model's part in a call. If its bound has no Completion, it has the call's cap.
type run struct {
	price *billing.Price
	bound chat.Usage
	role  role
	times int
}

func newQuote(req *chat.Request, prompt int, d *config.Deployment, at time.Time) quote {
	q := quote{at: at, choices: max(req.Choices, 1)}
	if req.Operation.Capped() {
		q.cap = cmp.Or(fitCap(req.MaxTokens, prompt, &d.Traits), d.Traits.MaxOutput, d.Traits.ContextWindow)
		q.unbounded = q.cap == 0 && d.Price.Output > 0
		q.cap = cmp.Or(q.cap, chat.DefaultCap)
	}
	bound := chat.Usage{Prompt: prompt, Completion: req.Expected.Completion, Extras: req.Expected.Extras, Region: cmp.Or(req.Field("inference_geo").String(), d.Region)}
	for _, body := range [...]rawjson.Value{req.Source, req.Added} {
		if body.Mentions(dearKeys...) {
			markDearInput(body, &bound)
		}
	}
	q.runs = []run{{price: d.Price, bound: bound, times: 1}}
	q.runs[0].bound.Mode = askedMode(req.Field, d.Price)
	if d.Traits.AlwaysSearches {
		q.runs[0].bound.WebSearches = 1
	}
	if req.Added.Get("web_search_options").IsSet() {
		q.runs[0].bound.WebSearches = 1
	}
	if !getsBody(d, req) {
		return q
	}
	boundTools(req, &q.runs[0].bound.Extras)
	for _, n := range namedModels(req) {
		r := run{price: cmp.Or(n.at(d).Price, d.Price), bound: bound, role: n.role, times: 1}
		r.bound.Completion = min(max(n.options.Get("max_tokens").Int(), 0), 1<<30)
		if n.role == beside {
			r.times, r.bound.Completion = uses(req, n.options), cmp.Or(r.bound.Completion, chat.DefaultCap)
		} else {
			r.bound.Extras, r.bound.Mode = q.runs[0].bound.Extras, cmp.Or(askedMode(n.options.Get, r.price), askedMode(req.Field, r.price))
		}
		q.runs = append(q.runs, r)
	}
	return q
}

func (q quote) cost(reply int) billing.Money {
	var dearest, added billing.Money
	for _, r := range q.runs {
		r.bound.Completion = cmp.Or(r.bound.Completion, reply*q.choices)
		most := r.price.Most(r.bound, q.at)
		if r.role == instead {
			dearest = max(dearest, most)
		} else {
			added = min(added+most*billing.Money(r.times), billing.MaxCallCost)
		}
	}
	return dearest + added
}

// askedMode is the dearest service tier or speed that a body asks for.
func askedMode(field func(name string) rawjson.Value, price *billing.Price) string {
	tier := field("service_tier").Or(field("serviceTier")).String()
	if tier == "fast" { // OpenAI's other name for priority.
		return price.Dearest(tier, "priority")
	}
	return price.Dearest(tier, field("speed").String())
}

// dearKeys are those that markDearInput looks for.
var dearKeys = []string{"ttl", "input_audio", "mimeType", "mime_type"}

// markDearInput notes in a bound whether anything in a body is audio, or is to be cached for an hour or more.
func markDearInput(v rawjson.Value, bound *chat.Usage) {
	for _, item := range v.Items() {
		markDearInput(item, bound)
	}
	for key, member := range v.Members() {
		switch {
		case key.Is("parameters"), key.Is("input_schema"), key.Is("schema"):
		case key.Is("ttl") && (member.Is("1h") || member.Is("12h")):
			bound.CacheWrite, bound.LongCacheWrite = 1, 1
		case key.Is("input_audio"), (key.Is("mimeType") || key.Is("mime_type")) && bytes.HasPrefix(member.Text(), []byte("audio")):
			bound.AudioInput = 1
		case member.Kind() == rawjson.Object, member.Kind() == rawjson.Array:
			markDearInput(member, bound)
		}
	}
}

// boundTools adds the uses that a request allows of the provider's own tools.
func boundTools(req *chat.Request, bound *chat.Extras) {
	if req.Field("web_search_options").IsSet() {
		bound.WebSearches = 1
	}
	for i := range req.Tools {
		tool := &req.Tools[i]
		if tool.Kind != chat.NativeTool {
			continue
		}
		switch kind := tool.Source.Get("type").Text(); {
		case bytes.Contains(kind, []byte("web_search")), tool.Source.Get("googleSearch").Or(tool.Source.Get("google_search")).IsSet():
			bound.WebSearches += uses(req, tool.Source)
		case kind.Is("file_search"):
			bound.FileSearches += uses(req, tool.Source)
		case kind.Is("image_generation"):
			bound.Images += uses(req, tool.Source)
		case kind.Is("code_interpreter"):
			bound.CodeSessions++
		}
	}
}

// uses is how often a request lets a tool run. Where it does not say, one use is reserved.
func uses(req *chat.Request, tool rawjson.Value) int {
	return min(max(tool.Get("max_uses").Or(req.Field("max_tool_calls")).Int(), 1), maxUses)
}
