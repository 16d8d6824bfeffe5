package pipeline

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"drover/internal/chat"
	"drover/internal/router"
)

// toolLoop calls the model until it has something for the client: text, or calls that only the client can answer.
type toolLoop struct {
	query *router.Query
	model *checkedModel
	box   *toolbox
	rec   *recorder
	alert GuardAlerts
}

func (l toolLoop) run(ctx context.Context, req *chat.Request, candidates []router.Candidate) (*outcome, error) {
	final := &outcome{delivery: l.delivery()}
	stream := l.streamFor(final)
	for round := 0; ; round++ {
		if err := l.checkRepeats(req); err != nil {
			return nil, err
		}
		answer, err := l.model.call(ctx, req, candidates, stream)
		if err != nil {
			return nil, err
		}
		final.Answer, final.faults = answer, l.model.faults
		if !l.box.mayHide() {
			return final, nil
		}
		results, err := l.answerCalls(ctx, req, final, round)
		if results == nil || err != nil {
			return final, err
		}
		if final.delivery == textFirst { // The client has had this round's text.
			l.rec.noteLosses(&answer.Reply, true)
		}
		added := []chat.Message{{Role: chat.Assistant, Parts: l.rec.guard.masked(ctx, answer.Reply.Parts, true)}, {Role: chat.User, Parts: results}}
		final.rounds = append(final.rounds, added...)
		req, candidates = l.withChoiceFor(round+1, req.Extended(added)), l.model.following(candidates, answer.Candidate)
	}
}

func (l toolLoop) delivery() delivery {
	req := l.query.Request
	switch {
	case !req.Stream, l.model.mayRepair():
		return atEnd
	case l.box.mayHide() && req.Format.Kind != chat.FormatText: // A hidden round's remarks would spoil the JSON.
		return atEnd
	case l.box.mayHide():
		return textFirst
	}
	return asItComes
}

func (l toolLoop) streamFor(final *outcome) stream {
	switch final.delivery {
	case asItComes:
		return stream{client: clientSink{l.rec}}
	case textFirst:
		if l.query.Request.Logprobs { // Said now, while it can still go in a header.
			l.rec.note("logprobs", "dropped")
		}
		return stream{client: clientSink{l.rec}, filters: []chat.Filter{withoutCalls, joinedTo(&final.shown)}}
	}
	return stream{}
}

// answerCalls returns the results of all of an answer's calls. If the client must
// get the answer it returns none, and hides the calls to the gateway's own tools.
func (l toolLoop) answerCalls(ctx context.Context, req *chat.Request, final *outcome, round int) ([]chat.Part, error) {
	calls := final.Reply.Calls()
	own, others := l.box.split(calls)
	lastRound := round >= l.query.Policy.MaxToolRounds
	switch {
	case final.Reply.Finish.Reason != chat.ToolCalls: // A call that was cut short must not run.
		final.hidden = own
		return nil, nil
	case lastRound && len(own) > 0:
		return nil, chat.Errorf(http.StatusUnprocessableEntity, "tool_rounds_exceeded",
			"the model still calls tools after %d rounds, which is the most that max_tool_rounds allows", round)
	}
	results, err := l.box.run(ctx, own)
	if err := cmp.Or(ctx.Err(), err); err != nil || len(others) == 0 {
		return results, err
	}
	var cached []chat.Part
	if !lastRound && !req.Choice.Forced() { // A client that forces a call is owed one.
		if cached, err = l.box.cache.answer(ctx, others); err != nil {
			return nil, err
		}
	}
	if cached == nil {
		final.hidden, final.results = own, results
		return nil, nil
	}
	return inCallOrder(calls, append(results, cached...)), nil
}

func inCallOrder(calls, results []chat.Part) []chat.Part {
	places := make(map[string]int, len(calls))
	for i := range calls {
		places[calls[i].ID] = i
	}
	slices.SortFunc(results, func(a, b chat.Part) int { return places[a.ID] - places[b.ID] })
	return results
}

// withChoiceFor sets the tool choice of a round after the first.
func (l toolLoop) withChoiceFor(round int, req *chat.Request) *chat.Request {
	switch {
	case round == l.query.Policy.MaxToolRounds && len(l.box.own) > 0:
		l.rec.note("tool_rounds", "limit_reached")
		return req.WithChoice(chat.ChoiceNone, "") // The model gets one last chance to answer.
	case req.Choice.Forced():
		l.rec.note("tool_choice", "auto_after_first_round")
		return req.WithChoice(chat.ChoiceAuto, "") // Or the model could never stop.
	}
	return req
}
