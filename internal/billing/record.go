package billing

import (
	"time"

	"drover/internal/chat"
)

// Record is the ledger's one entry for a request.
type Record struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	Key  string    `json:"key"`
	Team string    `json:"team,omitempty"`
	User string    `json:"user,omitempty"`
	Tags []string  `json:"tags,omitempty"`

	API    chat.API `json:"api"`
	Stream bool     `json:"stream"`
	// Requested is the name that the client asked for, and Model the one that answered.
	Requested string `json:"requested"`
	Model     string `json:"model"`
	Provider  string `json:"provider,omitempty"`
	Tier      string `json:"tier,omitempty"`
	// Prompt is the template's name and version, as name@version.
	Prompt string `json:"prompt,omitempty"`

	// Route is the route that the name stands for, and Task the kind of work.
	Route string `json:"route,omitempty"`
	Task  string `json:"task,omitempty"`
	// Run is nil for a request that is part of none. Retried says that the run's low score sent it to the baseline.
	Run     *Run `json:"run,omitempty"`
	Retried bool `json:"retried,omitempty"`
	// ReplyID is the provider's id of the reply, and ToolCalls names the tools that the client was asked to run.
	ReplyID   string   `json:"reply_id,omitempty"`
	ToolCalls []string `json:"tool_calls,omitempty"`
	// ReplyNames are the hashes by which the next request of a conversation under a session budget finds its run.
	ReplyNames []string `json:"reply_names,omitempty"`

	// Status is the HTTP status, or the one that a failed stream would have had.
	// 499 means that the client hung up.
	Status int `json:"status"`
	// Code and Message are the error's.
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
	// Remote is the address of a caller whose key was refused. Only such a record has one, and it is in no report.
	Remote   string `json:"remote,omitempty"`
	Attempts int    `json:"attempts"`

	chat.Usage
	Cost Cost `json:"cost_usd"`
	// Baseline is what the answer would have cost on the route's baseline, without the gateway's help.
	Baseline Cost    `json:"baseline_cost_usd"`
	Savings  Savings `json:"savings"`

	Latency    Millis `json:"latency_ms"`
	FirstToken Millis `json:"first_token_ms,omitempty"`
	Steps      []Step `json:"steps"`

	Findings []Finding `json:"findings,omitempty"`

	// The bodies are kept only under log.bodies.
	RequestBody string `json:"request_body,omitempty"`
	ReplyBody   string `json:"reply_body,omitempty"`
}

// Finding counts what one guard found of one kind. It never holds a value.
type Finding struct {
	Guard  string `json:"guard"`
	Kind   string `json:"kind"`
	Action string `json:"action"`
	Count  int    `json:"count"`
}

// CodeUnbillable is the error of a request whose record cannot be written.
const CodeUnbillable = "ledger_unavailable"

// Fail makes r the record of a failure, which has saved nothing, however cheap its model was.
func (r *Record) Fail(status int, code string) {
	r.Status, r.Code, r.Baseline, r.Savings = status, code, Known(0), Savings{}
	if r.Cost.Known {
		r.Savings.Routing = -r.Cost.Amount
	}
}

// Savings splits Baseline minus Cost by its cause. Each may be negative.
type Savings struct {
	Routing       Money `json:"routing_usd"`
	PromptCache   Money `json:"prompt_cache_usd"`
	ResponseCache Money `json:"response_cache_usd"`
}

// StepKind says what a step was.
type StepKind string

// The kinds of step.
const (
	RouteStep   StepKind = "route"
	WaitStep    StepKind = "wait"
	SkipStep    StepKind = "skip"
	RetryStep   StepKind = "retry"
	ModelStep   StepKind = "model"
	ToolStep    StepKind = "tool"
	CacheStep   StepKind = "cache_hit"
	InvalidStep StepKind = "invalid"
	RepairStep  StepKind = "repair"
	SummaryStep StepKind = "summary"
	GuardStep   StepKind = "guard"
)

// Step is one thing that the gateway did for a request.
type Step struct {
	Kind StepKind `json:"type"`
	// Start counts from the request's arrival.
	Start    Millis `json:"start_ms"`
	Duration Millis `json:"duration_ms"`

	Model    string `json:"model,omitempty"`
	Provider string `json:"provider,omitempty"`
	// UpstreamModel and UpstreamID are the provider's own names for the model and the request, as on its bill.
	UpstreamModel string `json:"upstream_model,omitempty"`
	UpstreamID    string `json:"upstream_request_id,omitempty"`

	Tool   string `json:"tool,omitempty"`
	Status int    `json:"status,omitempty"`
	// Detail is a route's reason, the cause of a wait or a skip, or a failure's message.
	Detail string `json:"detail,omitempty"`

	// Usage and Cost are set on steps that called a model.
	*chat.Usage
	Cost Cost `json:"cost_usd,omitzero"`

	// Arguments and Result appear in a trace, and in the ledger only under log.bodies.
	Arguments string `json:"arguments,omitempty"`
	Result    string `json:"result,omitempty"`
}
