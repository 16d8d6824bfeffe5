package tools

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"drover/internal/panics"
	"drover/internal/rawjson"
)

const (
	// maxSideBySide bounds how many of a turn's calls run at once.
	maxSideBySide = 8
	// maxRunning bounds all calls together.
	maxRunning = 256
)

// Call is one use of a tool.
type Call struct {
	Tool      *Tool
	Arguments rawjson.Value
	Caller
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

	// ran is the time that the tool itself took.
	ran time.Duration
}

func (r Result) outcome() string {
	switch {
	case r.Refused:
		return "invalid"
	case r.IsError:
		return "error"
	case r.Cached:
		return "cached"
	}
	return "ok"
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
	r.calls.WithLabelValues(call.Tool.label, result.outcome()).Inc()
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
	use := call.use()
	r.Cache.Counts.Add(use, Tally{Calls: 1})
	err := r.checkArguments(call)
	switch {
	case err != nil:
		result = Result{Text: fmt.Sprintf("The arguments of %s are not valid: %v", call.Tool.Definition.Name, err), IsError: true, Refused: true}
	case ctx.Err() != nil:
		result = failed(call.Tool, ctx.Err())
	case !use.Cacheable() || call.NoCache:
		result = r.execute(ctx, call)
	default:
		result = r.throughCache(ctx, call, use)
	}
	return result
}

func (r *Runner) checkArguments(call Call) error {
	if call.Arguments.Kind() != rawjson.Object {
		return errors.New("they must be a JSON object")
	}
	return r.checker.Require(call.Tool.Definition.Parameters, call.Arguments)
}

func (r *Runner) execute(ctx context.Context, call Call) Result {
	ctx, cancel := context.WithTimeout(ctx, call.Tool.endpoint.Timeout)
	defer cancel()
	defer context.AfterFunc(r.life, cancel)()
	if err := r.running.acquire(ctx, call.Key); err != nil {
		return failed(call.Tool, err)
	}
	defer r.running.release(call.Key)
	started := time.Now()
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
	return Result{Text: ResultText(output), JSON: output, ran: time.Since(started)}
}
