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
	"drover/internal/dispatch"
	"drover/internal/router"
)

// responseCache is one request's entry in the response cache. It is nil where that is off.
type responseCache struct {
	store       *cache.Responses
	fingerprint []byte
	ttl         time.Duration
	// keepsRaw is set where a reply has no parts, and so is kept as it came.
	keepsRaw bool
	// measured is set where a run is credited to its first candidate, which must not live off another's replies.
	measured bool
	rec      *recorder
}

// responseCache leaves out requests that run tools, lean on a provider's state, or want more than a reply's parts.
func (p *Pipeline) responseCache(job *Job, query *router.Query, runsTools bool, rec *recorder) *responseCache {
	req, ttl := query.Request, query.Policy.ResponseCacheTTL
	if ttl == 0 || !req.Operation.Cacheable() || runsTools || req.Stateful || slices.ContainsFunc(req.Native, func(f chat.NativeField) bool { return f.Essential }) {
		return nil
	}
	rec.cacheApplies()
	if job.NoCache {
		return nil
	}
	return &responseCache{
		store: p.Responses, fingerprint: fingerprint(job, query.Target.Name, rec.Prompt+rec.guard.screen().Fingerprint()), ttl: ttl, rec: rec,
		keepsRaw: req.Operation != chat.Generate, measured: query.Target.Route != nil && query.Target.Route.Measured(),
	}
}

// fingerprint covers the caller and everything that can change the reply, but not how it is delivered.
func fingerprint(job *Job, target, prompt string) []byte {
	req, h := job.Request, sha256.New()
	fmt.Fprintf(h, "%q %q %q %q %q %q %q %q\n", job.Caller.Key.Owner(), job.User, req.API, target, req.Query, req.Header, prompt, job.Options.Variables.Raw())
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
	for i, input := range req.Inputs {
		if input.Options.Exists() {
			fmt.Fprintf(h, "%d %s", i, input.Options.Raw())
		}
	}
	return h.Sum(nil)
}

// find answers from the cache, at no cost, or returns nil.
func (c *responseCache) find(ctx context.Context, plan router.Plan) *outcome {
	if c == nil {
		return nil
	}
	rec, start := c.rec, time.Now()
	kept, err := c.store.Get(ctx, c.fingerprint)
	rec.degraded("response cache", err)
	at := -1
	if kept != nil && (!c.measured || kept.Model == plan.Candidates[0].Model.Name) { // The key may since have lost the model that answered.
		at = slices.IndexFunc(plan.Candidates, func(c router.Candidate) bool {
			return c.Model.Name == kept.Model && c.PresetDigest() == kept.Preset && !c.LastResort
		})
	}
	rec.telemetry.Looked("response", at >= 0)
	if at < 0 {
		return nil
	}
	rec.aimAt(plan.Candidates[at])
	rec.cacheHit()
	rec.unbilled, rec.Baseline, rec.Savings.ResponseCache = kept.Usage, kept.Baseline, kept.Baseline.Amount
	rec.AddStep(billing.Step{Kind: billing.CacheStep, Model: kept.Model, Detail: "response"}, start)

	for i := range kept.Reply.Parts {
		if p := &kept.Reply.Parts[i]; p.Kind == chat.CallPart {
			p.ID = chat.NewID("call_") // Clients tell calls apart by their ids.
		}
	}
	return &outcome{Answer: dispatch.Stored(plan.Candidates[at], kept.Reply, kept.Raw)}
}

// keep caches a reply that ended well, unless it rests on tool results, which have their own life.
func (c *responseCache) keep(ctx context.Context, final *outcome) {
	if c == nil || len(final.rounds) > 0 || final.faults > 0 || final.CapLowered || final.Reply.Refusal != nil || final.Reply.Finish.Reason == chat.ContentFilter {
		return
	}
	if final.Reply.Losses.Any() { // A hit would lack the same, and not say so.
		return
	}
	if final.Preset.Choices() > 1 { // A kept reply has room for one.
		return
	}
	kept := &cache.Response{Model: final.Model.Name, Provider: final.Provider.Name, Reply: final.Reply, Usage: c.rec.Usage, Baseline: c.rec.Baseline}
	kept.Preset = final.PresetDigest()
	if c.keepsRaw {
		kept.Raw = final.Unsent()[0].Raw
	}
	c.rec.degraded("response cache", c.store.Set(ctx, c.rec.Key, c.fingerprint, kept, c.ttl))
}
