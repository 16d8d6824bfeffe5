package tools

import (
	"cmp"
	"context"
	"fmt"

	"drover/internal/cache"
)

func (call Call) use() Use {
	t := call.Tool
	use := NewUse(t.Definition.Name, t.Cache, call.Caller, call.Arguments)
	use.listedAs = cmp.Or(use.listedAs, t.label)
	if use.Cacheable() { // A client's tool of the same definition, or another server's, must not answer for this one.
		use.Definition = append(DefinitionHash(&t.Definition), "@"+t.Server...)
	}
	return use
}

func (r *Runner) throughCache(ctx context.Context, call Call, use Use) Result {
	lookup, err := r.Cache.Look(ctx, use)
	if err != nil {
		r.telemetry.Log.Warn("the tool cache cannot be read", "error", err)
	}
	var result Result
	switch {
	case lookup.Result != nil:
		result = served(lookup)
	case lookup.Pending.Expected != nil, !use.Settings.Serves():
		result, _ = r.runAndLearn(ctx, call, use, lookup.Pending)
	default:
		result = r.share(ctx, call, use, lookup.Pending.Stamp)
	}
	if result.Cached {
		lookup.Result, lookup.took = result.JSON, result.ran
	}
	r.Cache.Counts.Add(use, lookup.Tally())
	return result
}

func served(lookup Lookup) Result {
	return Result{Text: capped(ResultText(lookup.Result)), JSON: lookup.Result, Cached: true, ran: lookup.took}
}

// landing is what a shared run gives to all who waited for it.
type landing struct {
	Result
	// good says that the result is fit for the cache.
	good bool
}

// share lets identical calls in flight have one run, which outlasts any caller that leaves.
// A call that comes after an invalidation has another stamp, and so a run of its own.
func (r *Runner) share(ctx context.Context, call Call, use Use, stamp string) Result {
	call.Arguments = call.Arguments.Clone() // The caller may reuse its memory.
	use.Arguments = call.Arguments
	scope := use.Scope
	if scope.Shared {
		scope = cache.Scope{Shared: true}
	}
	name := fmt.Sprintf("%q %#v %q %s", use.Definition, scope, stamp, cache.Canonical(nil, call.Arguments))
	led := false
	flight := r.flights.DoChan(name, func() (any, error) {
		led = true
		var l landing
		l.Result = r.failOnPanic(call.Tool, func() (result Result) {
			result, l.good = r.lead(context.WithoutCancel(ctx), call, use)
			return result
		})
		return l, nil
	})
	select {
	case <-ctx.Done():
		return failed(call.Tool, ctx.Err())
	case landed := <-flight:
		l, _ := landed.Val.(landing)
		if !led && l.good && !l.Cached {
			l.Cached, l.ran = true, 0 // It waited for the tool, and so saved no time.
		}
		return l.Result
	}
}

// lead looks again first, since the last flight may have landed after the caller's own look.
func (r *Runner) lead(ctx context.Context, call Call, use Use) (_ Result, good bool) {
	lookup, _ := r.Cache.look(ctx, use, false) // The caller has logged an outage.
	if lookup.Result != nil {
		return served(lookup), true
	}
	return r.runAndLearn(ctx, call, use, lookup.Pending)
}

func (r *Runner) runAndLearn(ctx context.Context, call Call, use Use, pending cache.Pending) (_ Result, good bool) {
	result := r.execute(ctx, call)
	if result.IsError {
		return result, false
	}
	refusal, err := r.Cache.learn(ctx, use, pending, result.JSON, result.ran)
	if err != nil {
		r.telemetry.Log.Warn("the tool cache cannot be written", "error", err)
	}
	return result, refusal == ""
}
