package compare

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"drover/internal/access"
	"drover/internal/billing"
	"drover/internal/billing/ledger"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/pipeline"
	"drover/internal/server/completions"
)

// maxWait is how long a call may queue for a limit. Nobody is waiting for one reply.
const maxWait = time.Hour

// ErrCapReached ends a run whose money cannot pay for another whole reply.
var ErrCapReached = errors.New("the spending cap was reached")

// Reply is what one model made of one case.
type Reply struct {
	Model string `json:"model"`
	// Error is set if the call failed, which says nothing of the model's skill.
	Error string `json:"error,omitempty"`

	Text   string            `json:"text"`
	Calls  []Call            `json:"tool_calls"`
	Finish chat.FinishReason `json:"finish_reason,omitempty"`
	// Invalid says how the calls or the structured output break their schemas.
	Invalid string `json:"invalid,omitempty"`

	// Latency and FirstToken are those of the attempt that answered, without queues and retries.
	Latency    billing.Millis `json:"latency_ms"`
	FirstToken billing.Millis `json:"first_token_ms"`
	Attempts   int            `json:"attempts"`
	Usage      chat.Usage     `json:"usage"`
	Cost       billing.Cost   `json:"cost_usd"`

	// Score runs from 0 to 1, and is nil if nothing graded the reply.
	Score *float64 `json:"score"`
	// JudgeError says why the judge gave no score.
	JudgeError string `json:"judge_error,omitempty"`
}

// contender is a model or a route, with a key that allows it alone, so that no fallback answers in its name.
type contender struct {
	name string
	key  *config.Key
}

func newContender(cfg *config.Config, name string, limit *billing.Money) (*contender, error) {
	target, err := cfg.Resolve(name)
	if err != nil {
		return nil, err
	}
	// The keys have one name, and so one budget. A repair would hide what is being measured.
	key := &config.Key{
		Name: "compare", Models: []string{target.Name}, Limits: config.Limits{MaxWait: new(maxWait)},
		Policy: config.PolicyLayer{ToolArguments: config.CheckReport, StructuredOutput: config.CheckReport, Context: config.Refuse, PromptCaching: "off"},
	}
	if limit != nil {
		if target.Model != nil && target.Model.Deployments[0].Price == nil {
			return nil, errors.New("the price of " + name + " is unknown, so the spending cap cannot hold; give it a price, or pass --max-cost none")
		}
		key.Budget = &billing.Budget{USD: *limit, Period: billing.Total}
	}
	return &contender{name, key}, nil
}

// ask makes one call. It returns an error only if the run must end.
func (r *Run) ask(ctx context.Context, who *contender, c *Case) (*Reply, error) {
	req, err := c.request(who.name)
	if err != nil {
		return nil, err
	}
	client := new(listener)
	job := &pipeline.Job{
		ID: ledger.NewID(), Arrived: time.Now(), Config: r.cfg, Caller: access.Principal{Key: who.key},
		Request: req, Body: req.Source, Decode: completions.Dialect.Decode, Options: pipeline.Options{Trace: true}, NoCache: true, Client: client,
	}
	result := r.pipeline.Run(ctx, job)
	r.addSpend(result.Cost)
	for i := range result.Rest {
		_ = client.Send(&result.Rest[i]) // A listener never fails.
	}
	reply := &Reply{Model: who.name, Calls: []Call{}, Attempts: result.Attempts, Usage: result.Ending.Usage, Cost: result.Cost, Finish: result.Ending.Finish.Reason}
	cutByCap := result.CapLowered && reply.Finish == chat.Length && reply.Usage.Completion < chat.DefaultCap
	switch {
	case result.Err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case cutByCap, result.Err != nil && result.Err.Code == chat.CodeNoQuota:
		return nil, ErrCapReached
	case result.Err != nil:
		reply.Error = result.Err.Error()
		return reply, nil
	}
	reply.Text = chat.JoinText(client.reply.Parts, chat.TextPart, "").String() + client.reply.Refusal.String()
	for _, call := range client.reply.Calls() {
		reply.Calls = append(reply.Calls, Call{call.Name, decode(call.Arguments().Bytes())})
	}
	return reply, reply.readTrace(result.Trace, client.first.Sub(job.Arrived))
}

// readTrace takes the times and the verdict on the schemas from the pipeline's own account.
func (r *Reply) readTrace(trace []byte, firstToken time.Duration) error {
	var steps []billing.Step
	if err := json.Unmarshal(trace, &steps); err != nil {
		return err
	}
	for _, step := range steps {
		switch step.Kind {
		case billing.ModelStep:
			r.Latency, r.FirstToken = step.Duration, billing.Millis(firstToken)-step.Start
			if r.FirstToken < 0 || r.FirstToken > r.Latency { // An empty reply, or one that was held to its end.
				r.FirstToken = r.Latency
			}
		case billing.InvalidStep:
			r.Invalid = step.Result
		}
	}
	return nil
}

// listener is the pipeline's client.
type listener struct {
	reply chat.Reply
	first time.Time
}

func (l *listener) Send(c *chat.Chunk) error {
	if l.first.IsZero() && c.HasDelta() {
		l.first = time.Now()
	}
	for i := range c.Events {
		l.reply.Add(&c.Events[i])
	}
	return nil
}

func (*listener) Flush() error            { return nil }
func (*listener) Calling(pipeline.Report) {}
func (*listener) Called()                 {}
