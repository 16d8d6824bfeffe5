package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/history"
)

// window is the room that a history has, in estimated tokens.
type window struct {
	// room is what a prompt may take, and step a quarter of the whole.
	room, step int
}

// windowOf leaves some of a model's window for its reply. The room is 0 if the window is unknown.
func windowOf(traits *chat.Traits, req *chat.Request) window {
	whole := cmp.Or(traits.ContextWindow, traits.MaxInput)
	reply := min(cmp.Or(req.MaxTokens, min(whole/8, 4*leastRoom)), whole/4)
	return window{room: min(traits.InputLimit(), whole-reply), step: max(whole/4, 1)}
}

// callFitted makes a model call with a history cut to fit, if the policy allows.
// Our count is an estimate, so a provider's "too long" brings one more cut.
func (x *exchange) callFitted(ctx context.Context, o *order) (*answer, error) {
	whole, again := o.request, *o
	o.request = extended(whole, o.correction)
	if !x.query.MayCut() {
		return x.call(ctx, o)
	}
	// A correction is added after the cut, which would take it for the question and drop the real one.
	fit := func(w window) *chat.Request {
		w.room -= chat.EstimateMessages(o.correction)
		return extended(x.cut(ctx, whole, w), o.correction)
	}
	if w := windowOf(&o.candidates[0].Traits, whole); w.room > 0 {
		o.request = fit(w)
	}
	a, err := x.call(ctx, o)
	tooLong, ok := errors.AsType[*chat.Error](err)
	if !ok || tooLong.Code != chat.CodeContextLength {
		return a, err
	}
	// The window is at most what was refused, and less by as much as the provider's count was over.
	sent := o.prompt
	if tooLong.Tokens > tooLong.Window && tooLong.Window > 0 {
		sent = sent * tooLong.Window / tooLong.Tokens
	}
	sent = min(sent, cmp.Or(x.served.Traits.InputLimit(), sent))
	if again.request = fit(window{room: sent - sent/4, step: max(sent/4, 1)}); again.request.EstimatePrompt() >= o.prompt {
		return nil, err
	}
	return x.call(ctx, &again)
}

func extended(req *chat.Request, more []chat.Message) *chat.Request {
	if len(more) == 0 {
		return req
	}
	return req.With(slices.Concat(req.Messages, more))
}

// cut shortens a history that outgrows the window.
func (x *exchange) cut(ctx context.Context, req *chat.Request, w window) *chat.Request {
	if req.EstimatePrompt() <= w.room {
		return req
	}
	messages, changed := req.Messages, false
	if x.policy.Context == config.Summarize {
		if messages, changed = x.summarize(ctx, req, w); changed {
			x.note("messages", "summarized")
		}
	}
	if excess := req.With(messages).EstimatePrompt() - w.room; excess > 0 {
		// Whole steps keep the cut in one place for many turns.
		if trimmed, ok := history.Trim(messages, (excess+w.step-1)/w.step*w.step); ok {
			messages, changed = trimmed, true
			x.note("messages", "trimmed")
		}
	}
	x.wasCut = x.wasCut || changed
	return req.With(messages)
}
