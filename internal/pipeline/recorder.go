package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/panics"
	"drover/internal/router"
	"drover/internal/runs"
	"drover/internal/telemetry"
)

// Bounds on what a record quotes.
const (
	maxName      = 256
	maxBody      = 1 << 20
	maxStepBody  = 8 << 10
	maxCallNames = 32
)

// recorder gathers what the ledger and the client will be told of one job.
type recorder struct {
	billing.Bill
	job       *Job
	ledger    Ledger
	telemetry *telemetry.Telemetry

	result Result
	// notes names the changes that hold for every attempt.
	notes chat.Adjustments
	// served is the deployment that the record names, and baseline the one that a route's savings are counted against.
	served, baseline *config.Deployment
	// unbilled is the usage that the client is told where nobody is billed, as for a cached response.
	unbilled chat.Usage
	// ranTool says that a tool has run, and may have had effects.
	ranTool bool
	// checkpointed is the number of attempts that the ledger has a checkpoint of.
	checkpointed int
	// moderations is the number of attempts that guards have made.
	moderations int
	// guard is nil for a job that has none, which unguarded then confirms.
	guard     *guard
	unguarded bool
}

func (p *Pipeline) newRecorder(job *Job) *recorder {
	key, req := job.Caller.Key, job.Request
	api := req.API
	if req.Operation.Free() { // Or reports and metrics would take it for a chat.
		api = chat.API(req.Operation.String())
	}
	rec := &recorder{job: job, ledger: p.Ledger, telemetry: p.Telemetry, Bill: billing.NewBill(billing.Record{
		ID: job.ID, Time: job.Arrived, Key: key.Name, Team: key.Team, User: job.User, Tags: job.Tags, Task: job.Task,
		API: api, Stream: req.Stream, Requested: billing.Clip(req.Model, maxName),
	})}
	rec.notes, rec.result.Adjusted = slices.Clone(job.Adjusted), job.Adjusted
	return rec
}

func (r *recorder) routed(query *router.Query, plan router.Plan) {
	r.aimAt(plan.Candidates[0])
	r.baseline = plan.Baseline
	if query.Target.Route != nil {
		r.Route = query.Target.Name
		r.AddStep(billing.Step{Kind: billing.RouteStep, Model: r.result.Model, Detail: plan.Reason}, r.Time)
	}
}

// joined puts the request in a run. Its task is that of the run's place in its route, if it has one.
func (r *recorder) joined(run *runs.Run, route string) {
	r.Run, r.result.Session = new(run.Run), run.Session
	r.Task = cmp.Or(r.Task, run.Task)
	if a, ok := run.AssignmentIn(route); ok {
		r.Task = a.Task
	}
}

// aimAt makes a candidate the one that the reply and the record name.
func (r *recorder) aimAt(c router.Candidate) {
	r.result.Model, r.result.Provider, r.result.Tier = c.Model.Name, c.Provider.Name, c.Tier
	r.served = c.Deployment
}

// note names a change that the client should know of, from now on.
func (r *recorder) note(field, change string) {
	r.notes.Note(field, change)
	r.result.Adjusted = slices.Clone(r.result.Adjusted) // The client may hold the old list.
	r.result.Adjusted.Note(field, change)
}

// cacheApplies says that a cache could have answered, or part of it.
func (r *recorder) cacheApplies() {
	r.result.Cache = cacheMiss
	if r.job.NoCache {
		r.result.Cache = cacheBypass
	}
}

func (r *recorder) cacheHit() { r.result.Cache = cacheHit }

func (r *recorder) logsBodies() bool {
	return (r.job.Config.Log.Bodies || r.job.Caller.Key.LogBodies) && r.screened()
}

// withBodies adds to a step what only a trace or log.bodies may show.
func (r *recorder) withBodies(s billing.Step, arguments, result string) billing.Step {
	if r.job.Options.Trace || r.logsBodies() {
		s.Arguments, s.Result = billing.Clip(r.redacted(arguments), maxStepBody), billing.Clip(r.redacted(result), maxStepBody)
	}
	return s
}

// degraded logs the failure of something that a request can do without.
func (r *recorder) degraded(what string, err error) {
	if err == nil {
		return
	}
	level := slog.LevelDebug
	if _, panicked := errors.AsType[*panics.Error](err); panicked {
		level = slog.LevelError
	}
	r.telemetry.Log.Log(context.Background(), level, "going on without the "+what, "id", r.ID, "error", err)
}

func (r *recorder) firstToken() {
	if r.FirstToken == 0 && r.Stream {
		r.FirstToken = billing.Millis(time.Since(r.Time))
	}
}

// deliver hands over what the client still lacks of the last answer.
func (r *recorder) deliver(final *outcome) {
	r.firstToken()
	r.result.Reply, r.result.Ending.Finish, r.result.Rest = &final.Reply, final.Reply.Finish, final.rest()
	r.ReplyID = billing.Clip(cmp.Or(r.ReplyID, final.Reply.ID), maxName)
	if r.Run != nil {
		r.ToolCalls = callNames(final.visible())
	}
	r.noteLosses(&final.Reply, final.rebuilt())
	r.noteLostCalls(final)
}

func callNames(parts []chat.Part) (names []string) {
	for i := range parts {
		if parts[i].Kind == chat.CallPart && len(names) < maxCallNames {
			names = append(names, billing.Clip(parts[i].Name, maxName))
		}
	}
	return names
}

func (r *recorder) deliverCount(tokens int) {
	r.unbilled, r.result.Rest = chat.Usage{Prompt: tokens}, make([]chat.Chunk, 1)
}

// checkpoint is called before each wait that follows a billed attempt, so that a crash loses no finished one.
func (r *recorder) checkpoint() {
	if r.Attempts == r.checkpointed || r.Total() == 0 && r.Cost.Amount == 0 {
		return
	}
	r.checkpointed = r.Attempts
	r.redactFailures()
	record := r.Record
	record.Model, record.Provider, record.Tier = r.result.Model, r.result.Provider, r.result.Tier
	record.Latency = billing.Millis(time.Since(r.Time))
	record.Fail(http.StatusInternalServerError, "gateway_died")
	if !r.logsBodies() {
		record.Steps = withoutBodies(slices.Clone(record.Steps))
	}
	r.degraded("checkpoint", r.ledger.Checkpoint(&record))
}

func withoutBodies(steps []billing.Step) []billing.Step {
	for i := range steps {
		steps[i].Arguments, steps[i].Result = "", ""
	}
	return steps
}

// finish writes the record before the client can see the end of its reply, so no whole reply goes unbilled.
func (r *recorder) finish(ctx context.Context, err error) *Result {
	result := &r.result
	r.setStatus(clientError(ctx, err, r.telemetry.Log, r.ID))
	r.redactFailures()
	r.Model, r.Provider, r.Tier = result.Model, result.Provider, result.Tier
	r.Latency = billing.Millis(time.Since(r.Time))
	if r.Cost.Known && r.Baseline.Known {
		r.Savings.Routing = r.Baseline.Amount - r.Cost.Amount - r.Savings.PromptCache - r.Savings.ResponseCache
	}
	if r.job.Options.Trace {
		result.Trace, _ = json.Marshal(r.Steps) // Steps hold nothing that could fail.
	}
	if r.Run != nil && r.Attempts == r.moderations && result.Err != nil {
		r.Run.Assignments = nil // A run that no model has seen says nothing of its candidate.
	}
	r.setBodies()
	unwritten := r.ledger.Append(&r.Record)
	if unwritten != nil && result.Err == nil {
		result.Err = r.unbillable(unwritten)
		result.Err.NoRetry = r.ranTool
	}
	if r.checkpointed > 0 && unwritten == nil {
		r.ledger.DropCheckpoint(r.ID)
	}
	result.Cost, result.Ending.Usage, result.Ending.Cost = r.Cost, cmp.Or(r.Usage, r.unbilled), r.Cost.String()
	r.telemetry.Finished(ctx, telemetry.Outcome{Record: &r.Record, Served: r.served, Overhead: time.Duration(r.Latency) - r.Waiting})
	return result
}

func (r *recorder) setStatus(e *chat.Error) {
	if e == nil {
		r.Status = http.StatusOK
		return
	}
	r.Status, r.Code, r.Message = e.Status, billing.Clip(e.Code, maxName), billing.Clip(r.redacted(e.Error()), billing.MaxDetail)
	if r.Status != billing.StatusHungUp {
		r.Fail(r.Status, r.Code)
	}
	failure := *e
	failure.NoRetry = failure.NoRetry || r.ranTool // An SDK's own retry would run it again.
	r.result.Err = &failure
}

// setBodies puts the bodies in the record under log.bodies, and otherwise takes out those of a trace.
func (r *recorder) setBodies() {
	if !r.logsBodies() {
		r.Steps = withoutBodies(r.Steps)
		return
	}
	req := r.job.Request
	if r.guard != nil {
		req = r.guard.checked
	}
	r.RequestBody = billing.Clip(r.redacted(string(req.Source.Raw())), maxBody)
	if r.result.Reply != nil {
		r.ReplyBody = billing.Clip(r.redacted(r.result.Reply.String()), maxBody)
	}
}

func (r *recorder) unbillable(cause error) *chat.Error {
	r.telemetry.Log.Error("the ledger cannot be written", "id", r.ID, "error", cause)
	e := chat.Errorf(http.StatusServiceUnavailable, billing.CodeUnbillable,
		"the gateway cannot write its ledger, and serves nothing unbilled; its disk may be full")
	e.RetryAfter = 5 * time.Second
	return e
}

// clientError turns whatever ended a request into the client's error.
func clientError(ctx context.Context, err error, log *slog.Logger, id string) *chat.Error {
	if e, ok := errors.AsType[*chat.Error](err); ok || err == nil {
		return e
	}
	if _, panicked := errors.AsType[*panics.Error](err); panicked {
		log.Error("request failed", "id", id, "error", err)
		e := chat.AsError(err)
		e.NoRetry = true
		return e
	}
	if e, ok := errors.AsType[*chat.Error](context.Cause(ctx)); ok {
		return e
	}
	if ctx.Err() != nil || errors.Is(err, ErrClientGone) {
		return chat.Errorf(billing.StatusHungUp, "client_closed_request", "the client hung up")
	}
	log.Error("request failed", "id", id, "error", err)
	e := chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the gateway cannot reach its own state; its log has the cause")
	e.RetryAfter = time.Second
	return e
}
