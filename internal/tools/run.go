package tools

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"drover/internal/cache"
	"drover/internal/panics"
	"drover/internal/rawjson"
)

const (
	// maxSideBySide bounds how many of a turn's calls run at once.
	maxSideBySide = 8
	// maxRunning bounds all calls together. One more waits, within its own timeout.
	maxRunning = 256
)

// Call is one use of a tool, by an end user of a key.
type Call struct {
	Tool      *Tool
	Arguments rawjson.Value
	Key, User string
	// NoCache neither reads nor writes the cache.
	NoCache bool
}

// Result is what came of a call.
type Result struct {
	// Text is for a model: the result, or what went wrong.
	Text string
	// JSON is the result as the cache holds it, and nil for an error.
	JSON []byte
	// Cached is also set for a call that shared another's run.
	IsError, Cached bool
	// Refused is set, with IsError, if the arguments were bad and nothing ran.
	Refused  bool
	Duration time.Duration
}

// RunAll runs calls side by side, and returns their results in the same order.
func (r *Runner) RunAll(ctx context.Context, calls []Call) []Result {
	results := make([]Result, len(calls))
	var group errgroup.Group
	group.SetLimit(maxSideBySide)
	for i, call := range calls {
		group.Go(func() error { results[i] = r.Run(ctx, call); return nil })
	}
	_ = group.Wait() // Failures are in the results.
	return results
}

// Run checks a call's arguments, and answers it from the cache or by running the tool.
func (r *Runner) Run(ctx context.Context, call Call) Result {
	started := time.Now()
	result := r.failOnPanic(call.Tool, func() Result { return r.answer(ctx, call) })
	r.counts.called(call.Tool, result)
	result.Duration = time.Since(started)
	return result
}

// failOnPanic makes a panic the call's failure. Calls run on goroutines of their own, where it would end the process.
func (r *Runner) failOnPanic(tool *Tool, run func() Result) (result Result) {
	err := panics.Catch(func() error { result = run(); return nil })
	if err != nil {
		r.telemetry.Log.Error("a tool call failed", "tool", tool.label, "error", err)
		return failed(tool, publicError("the gateway had an internal error"))
	}
	return result
}

func (r *Runner) answer(ctx context.Context, call Call) (result Result) {
	err := r.checkArguments(call)
	switch {
	case err != nil:
		result = Result{Text: fmt.Sprintf("The arguments of %s are not valid: %v", call.Tool.Definition.Name, err), IsError: true, Refused: true}
	case ctx.Err() != nil:
		result = failed(call.Tool, ctx.Err())
	case call.Tool.Cache == nil || call.NoCache:
		result = r.execute(ctx, call)
	default:
		result = r.share(ctx, call)
		r.Looked(call.Tool.Definition.Name, result.Cached)
	}
	return result
}

func (r *Runner) checkArguments(call Call) error {
	if call.Arguments.Kind() != rawjson.Object {
		return errors.New("they must be a JSON object")
	}
	return r.checker.Require(call.Tool.Definition.Parameters, call.Arguments)
}

// share lets identical calls in flight have one run, which outlasts any caller that leaves.
func (r *Runner) share(ctx context.Context, call Call) Result {
	call.Arguments = call.Arguments.Clone() // The caller may reuse its memory.
	entry := Entry(&call.Tool.Definition, call.Tool.Cache, call.Key, call.User, call.Arguments)
	// A client's tool of the same definition, or another server's, must not answer for this one.
	entry.Definition = append(entry.Definition, "@"+call.Tool.Server...)
	if entry.Scope.Shared {
		entry.Scope = cache.Scope{Shared: true}
	}
	name := fmt.Sprintf("%q %#v %s", entry.Definition, entry.Scope, cache.Canonical(nil, call.Arguments))
	led := false
	flight := r.flights.DoChan(name, func() (any, error) {
		led = true
		return r.failOnPanic(call.Tool, func() Result { return r.throughCache(context.WithoutCancel(ctx), call, entry) }), nil
	})
	select {
	case <-ctx.Done():
		return failed(call.Tool, ctx.Err())
	case landed := <-flight:
		result, _ := landed.Val.(Result)
		result.Cached = result.Cached || !led && !result.IsError
		return result
	}
}

func (r *Runner) throughCache(ctx context.Context, call Call, entry cache.ToolCall) Result {
	cached, hit, err := r.cache.Get(ctx, entry)
	if err != nil {
		r.telemetry.Log.Warn("the tool cache cannot be read", "error", err)
	}
	if hit {
		return Result{Text: capped(ResultText(cached)), JSON: cached, Cached: true}
	}
	result := r.execute(ctx, call)
	if !result.IsError {
		if err := r.cache.Set(ctx, entry, result.JSON, call.Tool.Cache.TTL); err != nil {
			r.telemetry.Log.Warn("the tool cache cannot be written", "error", err)
		}
	}
	return result
}

func (r *Runner) execute(ctx context.Context, call Call) Result {
	ctx, cancel := context.WithTimeout(ctx, call.Tool.endpoint.Timeout)
	defer cancel()
	defer context.AfterFunc(r.life, cancel)()
	if err := r.running.Acquire(ctx, 1); err != nil {
		return failed(call.Tool, err)
	}
	defer r.running.Release(1)
	run := r.callMCP
	if call.Tool.Server == "" {
		run = r.callHTTP
	}
	output, err := run(ctx, call.Tool, call.Arguments)
	if err != nil {
		err = errors.Join(err, ctx.Err())
		r.telemetry.Log.Warn("a tool call failed", "tool", call.Tool.label, "error", publicCause(err))
		return failed(call.Tool, err)
	}
	return Result{Text: ResultText(output), JSON: output}
}
