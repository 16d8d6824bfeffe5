package pipeline

import (
	"context"
	"slices"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/tools"
)

// toolbox holds the two ways in which the gateway answers a call itself: by running its own tool, or from the cache.
type toolbox struct {
	own    ownTools
	cache  *clientToolCache
	caller tools.Caller

	runner *tools.Runner
	job    *Job
	rec    *recorder
}

// ownTools are the ones that the gateway runs.
type ownTools []*tools.Tool

func (own ownTools) find(name string) *tools.Tool {
	for _, tool := range own {
		if tool.Definition.Name == name {
			return tool
		}
	}
	return nil
}

func (p *Pipeline) newToolbox(job *Job, req *chat.Request, own ownTools, rec *recorder) *toolbox {
	box := &toolbox{own: own, caller: tools.Caller{Key: job.Caller.Key.Owner(), User: job.User}, runner: p.Tools, job: job, rec: rec}
	box.cache = box.newClientToolCache(req)
	if box.cache != nil || slices.ContainsFunc(own, func(t *tools.Tool) bool { return t.Cache != nil }) {
		rec.cacheApplies()
	}
	return box
}

// partOf names the run that the request's calls are made in, and that answers for what they teach.
func (b *toolbox) partOf(run *runMember) {
	if run != nil {
		b.caller.Run, b.caller.RunFailed = run.ID, run.Failed
	}
}

// mayHide reports whether the gateway may answer calls without the client.
func (b *toolbox) mayHide() bool { return b.cache != nil || len(b.own) > 0 }

// split parts the calls to the gateway's own tools from the client's.
func (b *toolbox) split(calls []chat.Part) (own, others []chat.Part) {
	for _, call := range calls {
		if b.own.find(call.Name) != nil {
			own = append(own, call)
		} else {
			others = append(others, call)
		}
	}
	return own, others
}

func (b *toolbox) run(ctx context.Context, calls []chat.Part) ([]chat.Part, error) {
	if len(calls) == 0 {
		return nil, nil
	}
	toRun := make([]tools.Call, len(calls))
	for i := range calls {
		arguments, _ := calls[i].ArgumentsObject() // The runner tells the model of bad arguments.
		toRun[i] = tools.Call{Tool: b.own.find(calls[i].Name), Arguments: arguments, Caller: b.caller, NoCache: b.job.NoCache}
		if toRun[i].Tool.Unmask {
			toRun[i].Arguments = b.rec.guard.screen().RestoreJSON(arguments)
		}
	}
	start := time.Now()
	b.rec.checkpoint()
	b.rec.working()
	outcomes := b.runner.RunAll(ctx, toRun)
	b.rec.idle()
	b.rec.Waiting += time.Since(start)

	b.rec.ranTool = b.rec.ranTool || slices.ContainsFunc(outcomes, func(r tools.Result) bool { return !r.Cached })
	return b.results(ctx, calls, outcomes, start)
}

// results words the outcomes of calls for the model, has the guards check them, and records each as a step.
func (b *toolbox) results(ctx context.Context, calls []chat.Part, outcomes []tools.Result, start time.Time) ([]chat.Part, error) {
	results := make([]chat.Part, len(calls))
	for i, outcome := range outcomes {
		results[i] = chat.Part{Kind: chat.ResultPart, ID: calls[i].ID, Text: rawjson.Escape(outcome.Text), IsError: outcome.IsError}
	}
	results, err := b.rec.guard.admitParts(ctx, results)
	for i, outcome := range outcomes {
		s := billing.Step{Kind: billing.ToolStep, Tool: calls[i].Name, Duration: billing.Millis(outcome.Duration)}
		if outcome.Cached {
			s.Kind = billing.CacheStep
			b.rec.cacheHit()
		}
		if outcome.IsError {
			s.Detail = "failed"
		}
		if err == nil {
			s = b.rec.withBodies(s, calls[i].Arguments().String(), results[i].Text.String())
		}
		b.rec.AddStep(s, start)
	}
	return results, err
}
