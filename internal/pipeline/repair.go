package pipeline

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/dispatch"
	"drover/internal/history"
	"drover/internal/rawjson"
	"drover/internal/router"
)

const maxRepairs = 2

// stream is where a reply goes as it arrives. The zero value holds all of it back.
type stream struct {
	client  chat.Sink
	filters []chat.Filter
}

// checkedModel makes a conversation's model calls, and checks each reply.
type checkedModel struct {
	checker
	dispatcher *dispatch.Dispatcher
	fitter     fitter
	job        *Job
	query      *router.Query

	// faults counts the invalid replies in a row that the serving model has made.
	faults int
}

func (p *Pipeline) newCheckedModel(job *Job, query *router.Query, plan router.Plan, rec *recorder) *checkedModel {
	return &checkedModel{
		checker:    checker{schemas: p.Schemas.Budget(query.Key.Name), policy: query.Policy, req: query.Request, rec: rec},
		fitter:     fitter{query: query, rec: rec, summarizer: summarizer{dispatcher: p.Dispatcher, turns: p.Turns, job: job, query: query, plan: plan, rec: rec}},
		dispatcher: p.Dispatcher, job: job, query: query,
	}
}

// call returns a reply. Under repair it shows the model its error and asks again, which takes a reply that was held back.
func (m *checkedModel) call(ctx context.Context, req *chat.Request, candidates []router.Candidate, out stream) (*dispatch.Answer, error) {
	// correction follows the history: invalid replies, and what was wrong with them.
	var correction []chat.Message
	for repairs, why := 0, forClient; ; repairs, why = repairs+1, forRepair {
		call := m.job.call(m.query, m.fitter.fit(ctx, req, correction, candidates[0].Deployment), candidates, m.rec.progress(why))
		call.Adapter, call.Client, call.Filters = &m.fitter, out.client, out.filters
		answer, err := m.dispatcher.Do(ctx, call)
		if err != nil {
			return nil, err
		}
		if answer.Instructed && out.client == nil && removeCodeFences(answer) {
			m.rec.note("reply.code_fence", "removed")
		}
		f := m.check(ctx, &answer.Reply)
		if f == nil {
			m.faults = 0
			if repairs > 0 {
				removeBoundThinking(answer)
			}
			return answer, nil
		}
		m.faults++
		f.feedback = m.rec.guard.masked(ctx, f.feedback, false) // It may quote the values.
		m.rec.telemetry.Invalid(answer.Deployment, f.kind)
		m.rec.AddStep(m.rec.withBodies(billing.Step{Kind: billing.InvalidStep, Model: answer.Model.Name, Detail: f.kind}, "", f.cause), time.Now())
		switch {
		case f.policy != config.CheckRepair || !m.mayRepair():
			return answer, nil
		case repairs == maxRepairs:
			e := chat.Errorf(http.StatusBadGateway, "invalid_"+f.kind, "the reply of %s is still invalid after %d repairs: %s", answer.Model.Name, repairs, f.cause)
			e.NoRetry = true
			return nil, e
		}
		m.rec.note(f.kind, "repaired")
		m.rec.AddStep(billing.Step{Kind: billing.RepairStep, Detail: f.kind + ", try " + strconv.Itoa(repairs+1)}, time.Now())
		correction = append(correction, chat.Message{Role: chat.Assistant, Parts: answer.Reply.Parts}, chat.Message{Role: chat.User, Parts: f.feedback})
		candidates = m.following(candidates, answer.Candidate)
	}
}

// following puts first the candidate that has just answered, which holds the prompt
// in its cache, or one of a higher tier if that one keeps making invalid replies.
func (m *checkedModel) following(candidates []router.Candidate, last router.Candidate) []router.Candidate {
	at := slices.Index(candidates, last)
	if above := m.query.MoveUp(candidates, last, m.faults); above >= 0 {
		at, m.faults = above, 0
		m.rec.AddStep(billing.Step{Kind: billing.RouteStep, Model: candidates[at].Model.Name, Detail: last.Model.Name + " keeps making invalid replies"}, time.Now())
	}
	if at <= 0 {
		return candidates
	}
	return slices.Concat(candidates[at:], candidates[:at])
}

// removeCodeFences takes off what models put round JSON which was asked for only in words, and reports whether there was any.
func removeCodeFences(answer *dispatch.Answer) bool {
	parts, changed := chat.Edited(answer.Reply.Parts, func(p *chat.Part) *chat.Part {
		inner, opened := bytes.CutPrefix(bytes.TrimSpace(p.Text.Bytes()), []byte("```"))
		inner, closed := bytes.CutSuffix(inner, []byte("```"))
		if p.Kind != chat.TextPart || !opened || !closed {
			return nil
		}
		bare := *p
		bare.Text = rawjson.Escape(bytes.TrimSpace(bytes.TrimPrefix(inner, []byte("json"))))
		return &bare
	})
	if changed {
		answer.SetParts(parts)
	}
	return changed
}

// removeBoundThinking drops thinking that is bound to a repair's messages, which no later history will hold.
func removeBoundThinking(answer *dispatch.Answer) {
	if !answer.Traits.BoundThinking {
		return
	}
	turn, dropped := history.Unseal([]chat.Message{{Parts: answer.Reply.Parts}}, func(*chat.Seal) bool { return true })
	if dropped && len(turn) > 0 {
		answer.SetParts(turn[0].Parts)
	}
}
