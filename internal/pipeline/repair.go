package pipeline

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/history"
	"drover/internal/rawjson"
)

const maxRepairs = 2

// The things that a reply is checked for.
const (
	toolArguments    = "tool_arguments"
	structuredOutput = "structured_output"
)

// fault is what is wrong with a reply.
type fault struct {
	kind   string
	policy config.Check
	cause  string
	// feedback is the user's turn that shows the model its error.
	feedback []chat.Part
}

func (x *exchange) mayRepair() bool {
	req := x.request
	return req.Choices <= 1 && (x.policy.ToolArguments == config.CheckRepair && len(req.Tools) > 0 ||
		x.policy.StructuredOutput == config.CheckRepair && req.Format.Kind != chat.FormatText)
}

// callChecked makes a model call and checks its reply. Under repair it shows the model its error and asks again.
func (x *exchange) callChecked(ctx context.Context, o *order) (*answer, error) {
	req := o.request
	for repairs := 0; ; repairs++ {
		a, err := x.callFitted(ctx, o)
		if err != nil {
			return nil, err
		}
		f := x.check(&a.reply)
		if f == nil {
			if x.faults = 0; repairs > 0 {
				a.forgetThinking()
			}
			return a, nil
		}
		x.faults++
		x.Telemetry.Invalid(a.by.Deployment, f.kind)
		x.step(x.withBodies(billing.Step{Kind: billing.InvalidStep, Model: a.by.Model.Name, Detail: f.kind}, "", f.cause), time.Now())
		switch {
		case f.policy != config.CheckRepair || !x.mayRepair():
			return a, nil
		case repairs == maxRepairs:
			e := chat.Errorf(http.StatusBadGateway, "invalid_"+f.kind, "the reply of %s is still invalid after %d repairs: %s", a.by.Model.Name, repairs, f.cause)
			e.NoRetry = true
			return nil, e
		}
		x.note(f.kind, "repaired")
		x.step(billing.Step{Kind: billing.RepairStep, Detail: f.kind + ", try " + strconv.Itoa(repairs+1)}, time.Now())
		correction := slices.Concat(o.correction, []chat.Message{{Role: chat.Assistant, Parts: a.reply.Parts}, {Role: chat.User, Parts: f.feedback}})
		o = &order{request: req, correction: correction, candidates: x.following(o.candidates, a.by), purpose: forRepair}
	}
}

// forgetThinking drops thinking that is bound to a repair's messages, which no later history will hold.
func (a *answer) forgetThinking() {
	if !a.by.Traits.BoundThinking {
		return
	}
	if turn, dropped := history.Unseal([]chat.Message{{Parts: a.reply.Parts}}, everySeal); dropped && len(turn) > 0 {
		a.reply.Parts, a.held = turn[0].Parts, nil
	}
}

func everySeal(*chat.Seal) bool { return true }

// check holds a reply against the schemas that the client gave. One that was cut short or refused is not the model's fault.
func (x *exchange) check(reply *chat.Reply) *fault {
	switch {
	case reply.Finish.Reason == chat.ToolCalls && x.policy.ToolArguments != config.CheckOff:
		return x.checkCalls(reply.Calls())
	case reply.Finish.Reason == chat.Stop && reply.Refusal == nil && x.request.Format.Kind != chat.FormatText && x.policy.StructuredOutput != config.CheckOff:
		if err := x.checkJSON(chat.JoinText(reply.Parts, chat.TextPart, ""), x.request.Format.Schema); err != nil {
			feedback := chat.NewText(chat.User, fmt.Sprintf("Your reply is invalid: %v\nReply again with only the corrected JSON.", err))
			return &fault{structuredOutput, x.policy.StructuredOutput, err.Error(), feedback.Parts}
		}
	}
	return nil
}

func (x *exchange) checkCalls(calls []chat.Part) *fault {
	causes := make([]error, len(calls))
	for i := range calls {
		switch tool := x.request.Tool(calls[i].Name); {
		case tool == nil && !x.request.Stateful && !slices.ContainsFunc(x.request.Tools, isNative):
			causes[i] = fmt.Errorf("there is no tool named %.80q", calls[i].Name)
		case tool != nil && tool.Kind == chat.FunctionTool:
			if err := x.checkJSON(calls[i].Arguments(), tool.Parameters.Or(chat.NoParameters)); err != nil {
				causes[i] = fmt.Errorf("the arguments of %s are invalid: %w", tool.Name, err)
			}
		}
	}
	cause := errors.Join(causes...)
	if cause == nil {
		return nil
	}
	f := &fault{kind: toolArguments, policy: x.policy.ToolArguments, cause: clip(cause.Error(), 2*maxDetail)}
	for i, cause := range causes {
		text := "Not run, because another call of this turn was invalid. Make it again."
		if cause != nil {
			text = fmt.Sprintf("Not run: %v\nMake the call again, corrected.", cause)
		}
		f.feedback = append(f.feedback, chat.Part{Kind: chat.ResultPart, ID: calls[i].ID, Text: rawjson.Escape(text), IsError: true})
	}
	return f
}

func isNative(t chat.Tool) bool { return t.Kind == chat.NativeTool }

func (x *exchange) checkJSON(text rawjson.Text, schema rawjson.Value) error {
	value, err := rawjson.Parse(text.Bytes())
	if err != nil {
		return fmt.Errorf("not JSON: %w", err)
	}
	if !schema.IsSet() {
		return nil
	}
	return x.Schemas.Check(schema, value)
}
