package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/history"
	"drover/internal/router"
	"drover/internal/router/adaptive"
	"drover/internal/runs"
)

// Mixes says how a route now divides a task's runs.
type Mixes interface {
	Mix(route *config.Route, task string) *adaptive.Mix
}

// runMember ties one request to its run. It is nil for a request that is part of none.
type runMember struct {
	*runs.Run
	tracker runs.Keyed
	job     *Job
	query   *router.Query
	rec     *recorder
}

// joinRun finds or starts a request's run, and tells the router where that was sent. Without a
// session id that takes a hash of the history, so it is done only where something depends on it.
func (p *Pipeline) joinRun(ctx context.Context, job *Job, query *router.Query, followConversation bool, rec *recorder) (*runMember, error) {
	budgeted := query.Key.SessionBudget != nil
	if job.Session == "" && !followConversation && !budgeted {
		return nil, nil
	}
	m := &runMember{tracker: p.Runs.Of(query.Key, job.Config.Timeouts.Run), job: job, query: query, rec: rec}
	run, err := m.find(ctx)
	if err != nil && budgeted {
		return nil, fmt.Errorf("find the run, for its budget: %w", err)
	}
	if err != nil { // A guess could move a run between models.
		rec.degraded("run's state", err)
		return nil, nil
	}
	m.Run = run
	if run == nil {
		m.Run = runs.Start(job.ID, job.Session, m.task(), job.Arrived)
	}
	m.assign(p.Mixes)
	if !m.IsConversation() && !job.dryRun {
		first, err := m.tracker.Save(ctx, m.Run)
		if first != m.Run { // It may have started outside this route, and so have no place in it yet.
			m.Run = first
			m.assign(p.Mixes)
			_, err = m.tracker.Save(ctx, m.Run)
		}
		rec.degraded("run's state", err)
	}
	rec.joined(m.Run, query.Target.Name)
	return m, nil
}

func (m *runMember) task() string {
	if m.job.Task != "" {
		return m.job.Task
	}
	return runs.TaskOf(m.query.Key.Name, m.query.Request.Tools)
}

func (m *runMember) find(ctx context.Context) (*runs.Run, error) {
	if m.job.Session != "" {
		return m.tracker.OfSession(ctx, m.job.Session)
	}
	if m.job.dryRun {
		return nil, nil
	}
	reply, before := m.lastReply(m.query.Request)
	if reply == "" {
		return nil, nil
	}
	run, err := m.tracker.After(ctx, reply)
	if m.query.Key.SessionBudget == nil {
		return run, err
	}
	for tried := 0; run == nil && err == nil && reply != "" && tried < maxRepliesTried; tried++ {
		run, err = m.tracker.RecordedAfter(ctx, reply)
		reply, before = m.lastReply(before)
	}
	return run, err
}

// maxRepliesTried is how many of a history's replies the ledger is asked for. The latest may still be in another replica's spool.
const maxRepliesTried = 3

// lastReply names the reply that a request goes on from, and returns the request that led to it. The name is empty if there is none.
func (m *runMember) lastReply(req *chat.Request) (name string, earlier *chat.Request) {
	if req.PreviousReply != "" {
		return storedReply + req.PreviousReply, new(chat.Request)
	}
	var before, last []chat.Message
	for start, turn := range chat.Turns(req.Messages) {
		if turn[0].Role == chat.Assistant {
			before, last = req.Messages[:start], turn
		}
	}
	if last == nil {
		return "", nil
	}
	var parts []chat.Part
	for _, message := range last {
		parts = append(parts, message.Parts...)
	}
	earlier = req.With(before)
	return history.NameOf(earlier, m.job.User, parts), earlier
}

// storedReply comes before the id of a stored response.
const storedReply = "stored:"

// assign follows the run's place in the route, and in each route that this leads to.
func (m *runMember) assign(mixes Mixes) {
	q := m.query
	q.Assigned = nil
	route := q.Target.Route
	if route == nil || q.Request.Operation != chat.Generate {
		return
	}
	if baseline := router.BaselineOf(route); m.Failed && q.CanServe(baseline) {
		q.Assigned = []router.Assigned{{Route: route, Candidate: baseline, Reason: "the run has scored under 0.5, so it goes to the baseline"}}
		m.rec.Retried = true
		return
	}
	for {
		assigned, ok := m.placeIn(route, mixes)
		if !ok {
			return
		}
		q.Assigned = append(q.Assigned, assigned)
		if assigned.Candidate.Route == nil || assigned.Candidate.Route == route {
			return
		}
		route = assigned.Candidate.Route
	}
}

// placeIn returns the run's candidate in a route. The first time, it draws one.
func (m *runMember) placeIn(route *config.Route, mixes Mixes) (router.Assigned, bool) {
	if earlier, ok := m.AssignmentIn(route.Name); ok {
		candidate, stillListed := router.ChoiceNamed(route, earlier.Candidate)
		return router.Assigned{Route: route, Candidate: candidate, Reason: "the run stays on " + candidate.Name}, stillListed
	}
	// A run that could not have gone to the baseline cannot be compared with those that did.
	if route.Measured() && !m.query.CanServe(router.BaselineOf(route)) {
		return router.Assigned{}, false
	}
	task := m.task()
	mix := mixes.Mix(route, task)
	drawn := mix.Assign(m.Draw(route.Name), func(name string) bool {
		candidate, _ := router.ChoiceNamed(route, name)
		return candidate.Route == route || m.query.CanServe(candidate)
	})
	candidate, _ := router.ChoiceNamed(route, drawn.Candidate)
	kept := m.Assign(billing.Assignment{Route: route.Name, Task: task, Assignment: drawn})
	return router.Assigned{Route: route, Candidate: candidate, Reason: "the run starts on " + candidate.Name + ": " + cmp.Or(mix.Reason, "it is in the control")}, kept
}

// replied lets a conversation's next request find its run.
func (m *runMember) replied(ctx context.Context, final *outcome) {
	if m == nil || !m.IsConversation() {
		return
	}
	req := m.query.Request
	names := []string{history.NameOf(req, m.job.User, final.visible())}
	if req.MayBeStored {
		names = append(names, storedReply+responseID(req, final))
	}
	for _, name := range names {
		m.rec.degraded("run's state", m.tracker.Await(ctx, name, m.Run))
		if m.query.Key.SessionBudget != nil {
			m.rec.ReplyNames = append(m.rec.ReplyNames, m.tracker.ReplyName(name))
		}
	}
}

// Judges has finished runs scored.
type Judges interface {
	// Consider is given each step of a run that a route's judge has in its sample. It keeps nothing of the request.
	Consider(ctx context.Context, step JudgedStep)
}

// JudgedStep is a run as it stands after one of its requests.
type JudgedStep struct {
	Route          *config.Route
	Run            billing.Run
	Key, RequestID string
	// Request and Reply are as the client has them. Reply is empty if the request failed.
	Request *chat.Request
	Reply   []chat.Part
}

// offerToJudge passes the step on if the run is in the sample of a route that it went through.
func (m *runMember) offerToJudge(ctx context.Context, judges Judges, final *outcome) {
	if m == nil || judges == nil {
		return
	}
	at := slices.IndexFunc(m.query.Assigned, func(a router.Assigned) bool {
		return a.Route.Judge != nil && m.Draw("\x00judge") < a.Route.Judge.Sample
	})
	if at < 0 || m.rec.Attempts == m.rec.moderations && final == nil {
		return
	}
	step := JudgedStep{Route: m.query.Assigned[at].Route, Key: m.query.Key.Name, Run: m.Run.Run, RequestID: m.job.ID, Request: m.query.Request}
	if final != nil {
		step.Reply = final.visible()
	}
	judges.Consider(ctx, step)
}
