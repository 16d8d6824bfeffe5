package pipeline

import (
	"cmp"
	"context"
	"strconv"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/history"
	"drover/internal/router"
)

const (
	// leastCached is the shortest prompt that providers commonly cache.
	leastCached = 1024
	// usualReply is what a window keeps free when the client has set no cap.
	usualReply = 4096
)

// window is what a history may take, in estimated tokens.
type window struct {
	// prompt is the most that fits, and step a quarter of the whole.
	prompt, step int
}

// windowOf leaves some of a model's window for its reply. The prompt is 0 if the window is unknown.
func windowOf(traits *chat.Traits, req *chat.Request) window {
	whole := cmp.Or(traits.ContextWindow, traits.MaxInput)
	reply := min(cmp.Or(req.MaxTokens, min(whole/8, usualReply)), whole/4)
	return window{prompt: min(traits.InputLimit(), whole-reply), step: max(whole/4, 1)}
}

// fitter suits one request's history to the models that get it. It is their dispatch.Adapter.
type fitter struct {
	query      *router.Query
	summarizer summarizer
	rec        *recorder

	// whole and correction make up the call at hand. cutAgain is set once a provider has found it too long.
	whole      *chat.Request
	correction []chat.Message
	cutAgain   bool

	// wasCut says that the history was shortened, and unsealed that a provider has refused replayed thinking.
	wasCut, unsealed bool
}

// fit begins a call. It returns the request and its correction, cut to fit the deployment if the policy allows.
func (f *fitter) fit(ctx context.Context, req *chat.Request, correction []chat.Message, d *config.Deployment) *chat.Request {
	f.whole, f.correction, f.cutAgain = req, correction, false
	w := windowOf(&d.Traits, req)
	if !f.query.MayCut() || w.prompt <= 0 {
		return req.Extended(correction)
	}
	return f.cut(ctx, w)
}

// Adapt removes the signatures that the deployment would refuse, and asks for prompt caching.
func (f *fitter) Adapt(req *chat.Request, d *config.Deployment, account chat.ProviderAccount, notes *chat.Adjustments) *chat.Request {
	messages, foreign := history.ForAccount(req.Messages, req.Holders.Items, account)
	// A signature holds only where it is honoured, and a bound one only after the very same history.
	stale := f.unsealed || f.wasCut && d.Traits.BoundThinking
	messages, dropped := history.Unseal(messages, func(s *chat.Seal) bool { return stale || !d.Honours(s) })
	if dropped || foreign {
		notes.Note("thinking", "dropped")
	}
	req = req.With(messages)
	// Tools or an earlier reply make a next turn likely, without which a cache write would only cost extra.
	if f.query.Policy.PromptCaching && (len(req.Tools) > 0 || f.query.Request.Replied()) {
		req.CacheHint.Prefix, req.CacheHint.History = true, true
		if req.EstimatePrompt() >= leastCached {
			req.CacheHint.Key = "drover-" + strconv.FormatUint(f.query.Conversation(), 36)
		}
	}
	return req
}

// Revise cures two refusals, each once: replayed thinking, and a prompt that our estimate took to fit.
func (f *fitter) Revise(ctx context.Context, req *chat.Request, d *config.Deployment, refusal *chat.Error) *chat.Request {
	if refusal.Class == chat.StaleSeal && !f.unsealed {
		f.unsealed = true
		return req
	}
	if refusal.Code != chat.CodeContextLength || f.cutAgain || !f.query.MayCut() {
		return nil
	}
	f.cutAgain = true
	// The window is at most what was refused, and less by as much as the provider's count was over.
	sent := req.EstimatePrompt()
	size := sent
	if refusal.Tokens > refusal.Window && refusal.Window > 0 {
		size = size * refusal.Window / refusal.Tokens
	}
	size = min(size, cmp.Or(d.Traits.InputLimit(), size))
	shorter := f.cut(ctx, window{prompt: size - size/4, step: max(size/4, 1)})
	if shorter.EstimatePrompt() >= sent {
		return nil
	}
	return shorter
}

// cut shortens a history that outgrows the window. The correction is added
// afterwards, or the cut would take it for the question and drop the real one.
func (f *fitter) cut(ctx context.Context, w window) *chat.Request {
	req := f.whole
	w.prompt -= chat.EstimateMessages(f.correction)
	if f.query.Policy.Context == config.Summarize && req.EstimatePrompt() > w.prompt {
		if messages, ok := f.summarizer.summarize(ctx, req, w); ok {
			req, f.wasCut = req.With(messages), true
			f.rec.note("messages", "summarized")
		}
	}
	if excess := req.EstimatePrompt() - w.prompt; excess > 0 {
		// Whole steps keep the cut in one place for many turns.
		if messages, ok := history.Trim(req.Messages, (excess+w.step-1)/w.step*w.step); ok {
			req, f.wasCut = req.With(messages), true
			f.rec.note("messages", "trimmed")
		}
	}
	return req.Extended(f.correction)
}
