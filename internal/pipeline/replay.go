package pipeline

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"drover/internal/billing"
	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/router"
)

// cachesResponse leaves out requests that run tools, lean on a provider's state, or want more than a reply's parts.
func (x *exchange) cachesResponse() bool {
	return x.policy.ResponseCacheTTL > 0 && len(x.ownTools) == 0 && !x.request.Stateful &&
		!slices.ContainsFunc(x.request.Native, func(f chat.NativeField) bool { return f.Essential })
}

// fingerprint covers the caller and everything that can change the reply, but not how it is delivered.
func (x *exchange) fingerprint() []byte {
	req, h := x.Request, sha256.New()
	fmt.Fprintf(h, "%q %q %q %q %q %q %q %q\n", x.Key.Name, x.User, req.API, x.query.Target.Name, req.Query, req.Header, x.record.Prompt, x.Options.Variables.Raw())
	var fields []string
	for key := range req.Source.Members() {
		if name := key.String(); name != "stream" && name != "stream_options" && name != "gateway" {
			fields = append(fields, name)
		}
	}
	slices.Sort(fields)
	for _, name := range fields {
		raw := req.Source.Get(name).Raw()
		fmt.Fprintf(h, "%q %d ", name, len(raw))
		h.Write(raw)
	}
	return h.Sum(nil)
}

// replay answers from the response cache, at no cost, and reports whether it could.
func (x *exchange) replay(ctx context.Context) bool {
	if !x.cachesResponse() {
		return false
	}
	if x.cacheApplies(); x.NoCache {
		return false
	}
	start := time.Now()
	kept, err := x.Responses.Get(ctx, x.fingerprint())
	x.degraded("response cache", err)
	at := -1
	if kept != nil { // The key may since have lost the model that answered.
		at = slices.IndexFunc(x.plan.Candidates, func(c router.Candidate) bool { return c.Model.Name == kept.Model })
	}
	if x.Telemetry.Looked("response", at >= 0); at < 0 {
		return false
	}
	x.aimAt(x.plan.Candidates[at])
	x.result.Cache, x.replayed = cacheHit, kept.Usage
	x.record.Baseline, x.record.Savings.ResponseCache = kept.Baseline, kept.Baseline.Amount
	x.step(billing.Step{Kind: billing.CacheStep, Model: kept.Model, Detail: "response"}, start)

	a := &answer{x: x, reply: kept.Reply}
	if kept.Raw.Exists() {
		a.held = []chat.Chunk{{Raw: kept.Raw}}
	}
	for i := range a.reply.Parts {
		if p := &a.reply.Parts[i]; p.Kind == chat.CallPart {
			p.ID = chat.NewID("call_") // Clients tell calls apart by their ids.
		}
	}
	x.deliver(ctx, a)
	return true
}

// keepResponse caches a reply that ended well, unless it rests on tool results, which have their own life.
func (x *exchange) keepResponse(ctx context.Context, final *answer) {
	reason := final.reply.Finish.Reason
	if !x.cachesResponse() || x.NoCache || len(x.rounds) > 0 || x.faults > 0 || x.result.CapLowered || final.reply.Refusal != nil || reason == chat.ContentFilter {
		return
	}
	kept := &cache.Response{Model: x.result.Model, Provider: x.result.Provider, Reply: final.reply, Usage: x.record.Usage, Baseline: x.record.Baseline}
	if x.Request.API == chat.Embeddings {
		kept.Raw = final.held[0].Raw
	}
	x.degraded("response cache", x.Responses.Set(ctx, x.fingerprint(), kept, x.policy.ResponseCacheTTL))
}
