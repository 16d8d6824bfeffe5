package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/rawjson"
	"drover/internal/schema"
)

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

// checker judges the replies to one request.
type checker struct {
	schemas schema.Budget
	policy  config.Policy
	req     *chat.Request
	rec     *recorder
}

func (c *checker) mayRepair() bool {
	return c.req.Choices <= 1 && (c.policy.ToolArguments == config.CheckRepair && len(c.req.Tools) > 0 ||
		c.policy.StructuredOutput == config.CheckRepair && c.req.Format.Kind != chat.FormatText)
}

// check holds a reply against the schemas that the client gave. One that was cut short or refused is not the model's fault.
func (c *checker) check(ctx context.Context, reply *chat.Reply) *fault {
	switch {
	case reply.Finish.Reason == chat.ToolCalls && c.policy.ToolArguments != config.CheckOff:
		return c.checkCalls(ctx, reply.Calls())
	case reply.Finish.Reason == chat.Stop && reply.Refusal == nil && c.req.Format.Kind != chat.FormatText && c.policy.StructuredOutput != config.CheckOff:
		if err := c.checkJSON(ctx, chat.JoinText(reply.Parts, chat.TextPart, ""), c.req.Format.Schema, "response_format"); err != nil {
			feedback := chat.NewText(chat.User, fmt.Sprintf("Your reply is invalid: %v\nReply again with only the corrected JSON.", err))
			return &fault{structuredOutput, c.policy.StructuredOutput, err.Error(), feedback.Parts}
		}
	}
	return nil
}

func (c *checker) checkCalls(ctx context.Context, calls []chat.Part) *fault {
	causes := make([]error, len(calls))
	find, allListed := c.req.ToolFinder(), !c.req.Stateful && !slices.ContainsFunc(c.req.Tools, isNative)
	for i := range calls {
		tool := find(calls[i].Name)
		switch {
		case tool == nil && allListed:
			causes[i] = fmt.Errorf("there is no tool named %.80q", calls[i].Name)
		case tool != nil && tool.Kind == chat.FunctionTool:
			if err := c.checkJSON(ctx, calls[i].Arguments(), tool.Parameters.Or(chat.NoParameters), "tools."+tool.Name); err != nil {
				causes[i] = fmt.Errorf("the arguments of %s are invalid: %w", tool.Name, err)
			}
		}
	}
	cause := errors.Join(causes...)
	if cause == nil {
		return nil
	}
	f := &fault{kind: toolArguments, policy: c.policy.ToolArguments, cause: billing.Clip(cause.Error(), 2*billing.MaxDetail)}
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

func (c *checker) checkJSON(ctx context.Context, text rawjson.Text, schema rawjson.Value, field string) error {
	screen := c.rec.guard.screen() // The client gets the values, and wrote its schema for them.
	value, err := rawjson.Parse(screen.Restore(text).Bytes())
	if err != nil {
		return fmt.Errorf("not JSON: %w", err)
	}
	if !schema.IsSet() {
		return nil
	}
	checked, err := c.schemas.Check(ctx, screen.RestoreJSON(schema), value)
	if !checked {
		c.rec.note(field, "unchecked")
	}
	if err != nil && screen.MayQuote(err.Error()) {
		return c.faultAsMasked(ctx, text, schema)
	}
	return err
}

// faultAsMasked words a fault without the values. The checker cuts and escapes what it quotes, so masking its words would miss some.
func (c *checker) faultAsMasked(ctx context.Context, text rawjson.Text, schema rawjson.Value) error {
	if value, err := rawjson.Parse(text.Bytes()); err == nil {
		if _, err := c.schemas.Check(ctx, schema, value); err != nil {
			return err
		}
	}
	return errors.New("the value behind a placeholder does not fit the schema where it stands")
}
