package pipeline

import (
	"context"
	"net/http"
	"slices"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/router"
	"drover/internal/tools"
)

// toolbox is the state of a request's tool rounds.
type toolbox struct {
	// ownTools are run by the gateway.
	ownTools []*tools.Tool
	// anyCached says that the client offers a tool whose results are cached.
	anyCached bool
	// answered holds the calls that the cache has answered in this request.
	answered map[string]bool
	// rounds holds the rounds that the client does not see.
	rounds []chat.Message
	// ranTool says that a tool has run, and may have had effects.
	ranTool bool
}

// mayHide reports whether the gateway may answer calls without the client.
func (t *toolbox) mayHide() bool { return t.anyCached || len(t.ownTools) > 0 }

func (t *toolbox) ownTool(name string) *tools.Tool {
	if at := slices.IndexFunc(t.ownTools, func(tool *tools.Tool) bool { return tool.Definition.Name == name }); at >= 0 {
		return t.ownTools[at]
	}
	return nil
}

// converse calls the model until it has something for the client: text, or calls that only the client can answer.
func (x *exchange) converse(ctx context.Context, req *chat.Request) (*answer, error) {
	candidates := x.plan.Candidates
	for round := 0; ; round++ {
		a, err := x.callChecked(ctx, &order{request: req, candidates: candidates, holding: x.holding()})
		if err != nil || !x.mayHide() {
			return a, err
		}
		lastRound := round >= x.policy.MaxToolRounds
		calls := a.reply.Calls()
		own := slices.DeleteFunc(slices.Clone(calls), func(c chat.Part) bool { return x.ownTool(c.Name) == nil })
		switch {
		case a.reply.Finish.Reason != chat.ToolCalls: // A call that was cut short must not run.
			a.hide(own, nil)
			return a, nil
		case lastRound && len(own) > 0:
			return nil, chat.Errorf(http.StatusUnprocessableEntity, "tool_rounds_exceeded",
				"the model still calls tools after %d rounds, which is the most that max_tool_rounds allows", round)
		}
		results := x.runTools(ctx, own)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if len(own) < len(calls) {
			cached := x.answerFromCache(ctx, req, calls, lastRound)
			if cached == nil {
				a.hide(own, results)
				return a, nil
			}
			results = inCallOrder(calls, append(results, cached...))
		}
		req, candidates = x.nextRound(req, a, results, round+1), x.following(candidates, a.by)
	}
}

// holding says how much of a stream must wait for its finish.
func (x *exchange) holding() holding {
	switch {
	case !x.Request.Stream, x.mayRepair(), x.mayHide() && x.request.Format.Kind != chat.FormatText:
		return holdAll // In the last case a hidden round's remarks would spoil the JSON.
	case x.mayHide():
		return holdCalls
	}
	return holdFinish
}

func (x *exchange) runTools(ctx context.Context, calls []chat.Part) (results []chat.Part) {
	if len(calls) == 0 {
		return nil
	}
	jobs := make([]tools.Call, len(calls))
	for i := range calls {
		arguments, _ := calls[i].ArgumentsObject() // The runner tells the model of bad arguments.
		jobs[i] = tools.Call{Tool: x.ownTool(calls[i].Name), Arguments: arguments, Key: x.Key.Name, User: x.User, NoCache: x.NoCache}
	}
	start := time.Now()
	x.Client.Calling(x.result.Report)
	outcomes := x.Tools.RunAll(ctx, jobs)
	x.Client.Called()
	x.outside += time.Since(start)

	for i, outcome := range outcomes {
		results = append(results, x.resultOf(&calls[i], outcome, start))
		x.ranTool = x.ranTool || !outcome.Cached
	}
	return results
}

// resultOf records a call's outcome as a step, and words it for the model.
func (x *exchange) resultOf(call *chat.Part, outcome tools.Result, start time.Time) chat.Part {
	s := billing.Step{Kind: billing.ToolStep, Tool: call.Name, Duration: billing.Millis(outcome.Duration)}
	if outcome.Cached {
		s.Kind, x.result.Cache = billing.CacheStep, cacheHit
	}
	if outcome.IsError {
		s.Detail = "failed"
	}
	x.step(x.withBodies(s, call.Arguments().String(), outcome.Text), start)
	return chat.Part{Kind: chat.ResultPart, ID: call.ID, Text: rawjson.Escape(outcome.Text), IsError: outcome.IsError}
}

func inCallOrder(calls, results []chat.Part) []chat.Part {
	place := func(result chat.Part) int {
		return slices.IndexFunc(calls, func(c chat.Part) bool { return c.ID == result.ID })
	}
	slices.SortFunc(results, func(a, b chat.Part) int { return place(a) - place(b) })
	return results
}

// nextRound adds an answer and its results to the request.
func (x *exchange) nextRound(req *chat.Request, a *answer, results []chat.Part, round int) *chat.Request {
	added := []chat.Message{{Role: chat.Assistant, Parts: a.reply.Parts}, {Role: chat.User, Parts: results}}
	x.rounds = append(x.rounds, added...)
	next := extended(req, added)
	switch {
	case round == x.policy.MaxToolRounds && len(x.ownTools) > 0:
		next.Choice = chat.ToolChoice{Mode: chat.ChoiceNone} // The model gets one last chance to answer.
		x.note("tool_rounds", "limit_reached")
	case next.Choice.Forced():
		next.Choice = chat.ToolChoice{Mode: chat.ChoiceAuto} // Or the model could never stop.
		x.note("tool_choice", "auto_after_first_round")
	}
	return next
}

// following puts first the candidate that has just answered, which holds the prompt
// in its cache, or one of a higher tier if that one keeps making invalid replies.
func (x *exchange) following(candidates []router.Candidate, last router.Candidate) []router.Candidate {
	at := slices.Index(candidates, last)
	if above := x.query.MoveUp(candidates, last, x.faults); above >= 0 {
		at, x.faults = above, 0
		x.step(billing.Step{Kind: billing.RouteStep, Model: candidates[at].Model.Name, Detail: last.Model.Name + " keeps making invalid replies"}, time.Now())
	}
	if at <= 0 {
		return candidates
	}
	return slices.Concat(candidates[at:], candidates[:at])
}
