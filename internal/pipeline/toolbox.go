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

func (b *toolbox) run(ctx context.Context, calls []chat.Part) (results []chat.Part) {
	if len(calls) == 0 {
		return nil
	}
	toRun := make([]tools.Call, len(calls))
	for i := range calls {
		arguments, _ := calls[i].ArgumentsObject() // The runner tells the model of bad arguments.
		toRun[i] = tools.Call{Tool: b.own.find(calls[i].Name), Arguments: arguments, Caller: b.caller, NoCache: b.job.NoCache}
	}
	start := time.Now()
	b.rec.checkpoint()
	b.rec.working()
	outcomes := b.runner.RunAll(ctx, toRun)
	b.rec.idle()
	b.rec.Waiting += time.Since(start)

	for i, outcome := range outcomes {
		results = append(results, recordResult(b.rec, &calls[i], outcome, start))
		b.rec.ranTool = b.rec.ranTool || !outcome.Cached
	}
	return results
}

// recordResult records a call's outcome as a step, and words it for the model.
func recordResult(rec *recorder, call *chat.Part, outcome tools.Result, start time.Time) chat.Part {
	s := billing.Step{Kind: billing.ToolStep, Tool: call.Name, Duration: billing.Millis(outcome.Duration)}
	if outcome.Cached {
		s.Kind = billing.CacheStep
		rec.cacheHit()
	}
	if outcome.IsError {
		s.Detail = "failed"
	}
	rec.AddStep(rec.withBodies(s, call.Arguments().String(), outcome.Text), start)
	return chat.Part{Kind: chat.ResultPart, ID: call.ID, Text: rawjson.Escape(outcome.Text), IsError: outcome.IsError}
}
