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

// quote prices the request, with the preset of a deployment, on that deployment.
func (a *attempts) quote(req *chat.Request, d *config.Deployment) quote {
	q := quote{at: a.Bill.Time, choices: max(req.Choices, 1)}
	if req.Operation.Capped() {
		q.cap = cmp.Or(fitCap(req.MaxTokens, a.prompt, &d.Traits), d.Traits.MaxOutput, d.Traits.ContextWindow)
		q.unbounded = q.cap == 0 && d.Price.Output > 0
		q.cap = cmp.Or(q.cap, chat.DefaultCap)
	}
	bound := chat.Usage{Prompt: a.prompt, Completion: req.Expected.Completion, Extras: req.Expected.Extras, Region: cmp.Or(req.Field("inference_geo").String(), d.Region)}
	if a.dear == nil {
		a.dear = new(dearInputOf(req.Source))
	}
	a.dear.mark(&bound)
	dearInputOf(req.Added).mark(&bound)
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
	for _, n := range a.named {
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

// dearInput says whether anything in a body is audio, or is to be cached for an hour or more.
type dearInput struct{ audio, longCache bool }

func dearInputOf(body rawjson.Value) (dear dearInput) {
	if body.Mentions("ttl", "input_audio", "mimeType", "mime_type") {
		dear.find(body)
	}
	return dear
}

func (dear *dearInput) find(v rawjson.Value) {
	for _, item := range v.Items() {
		dear.find(item)
	}
	for key, member := range v.Members() {
		switch {
		case key.Is("parameters"), key.Is("input_schema"), key.Is("schema"):
		case key.Is("ttl") && (member.Is("1h") || member.Is("12h")):
			dear.longCache = true
		case key.Is("input_audio"), (key.Is("mimeType") || key.Is("mime_type")) && bytes.HasPrefix(member.Text(), []byte("audio")):
			dear.audio = true
		case member.Kind() == rawjson.Object, member.Kind() == rawjson.Array:
			dear.find(member)
		}
	}
}

func (dear dearInput) mark(bound *chat.Usage) {
	if dear.longCache {
		bound.CacheWrite, bound.LongCacheWrite = 1, 1
	}
	if dear.audio {
		bound.AudioInput = 1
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
