package pipeline

import (
	"cmp"
	"context"
	"slices"
	"time"

	"drover/internal/billing"
	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/history"
	"drover/internal/rawjson"
	"drover/internal/router"
)

const (
	// maxSummaryPlaces bounds how far back an earlier summary is looked for.
	maxSummaryPlaces = 2048
	// summaryCap leaves a reasoning model room to think before its hundred words.
	summaryCap = 1024
)

// summarize replaces the older messages with a summary: the latest one that is
// remembered while it still leaves enough room, and otherwise a new one.
func (x *exchange) summarize(ctx context.Context, req *chat.Request, w window) ([]chat.Message, bool) {
	messages, cut := req.Messages, history.SummaryCut(req.Messages)
	places := slices.DeleteFunc(history.Boundaries(messages), func(place int) bool { return place > cut })
	if places = places[max(0, len(places)-maxSummaryPlaces):]; len(places) == 0 {
		return messages, false
	}
	names := history.PrefixNames(messages, x.User, places)
	known, err := x.Turns.Recall(ctx, x.Key.Name, names)
	x.degraded("turn memory", err)

	summary, from := "", 0
	for i, turn := range known {
		if turn != nil {
			summary, from = turn.Shown.String(), places[i]
		}
	}
	if from > 0 {
		if shorter := history.Summarized(messages, from, summary); from == cut || req.With(shorter).EstimatePrompt() <= w.room {
			return shorter, true
		}
	}
	if summary = x.writeSummary(ctx, summary, messages[from:cut]); summary == "" {
		return messages, false
	}
	x.degraded("turn memory", x.Turns.Remember(ctx, x.Key.Name, names[len(names)-1], &cache.Turn{Shown: rawjson.Escape(summary)}))
	return history.Summarized(messages, cut, summary), true
}

// writeSummary asks a cheap model. If that fails it returns "", and the history is trimmed instead.
func (x *exchange) writeSummary(ctx context.Context, earlier string, messages []chat.Message) string {
	const bytesPerToken, unknownWindow = 3, 32 << 10
	start := time.Now()
	candidates := router.Summarizers(x.Config, x.query, x.plan)
	room := min(cmp.Or(candidates[0].Traits.InputLimit(), unknownWindow), cmp.Or(x.Key.Limits.TPM, 1<<30))
	req := history.SummaryRequest(earlier, messages, max(room-summaryCap, room/2)*bytesPerToken)
	req.MaxTokens, req.Reasoning = summaryCap, chat.Reasoning{Effort: "none"}

	a, err := x.call(ctx, &order{request: req, candidates: candidates, purpose: forSummary})
	if err != nil {
		x.step(billing.Step{Kind: billing.SummaryStep, Detail: "failed: " + chat.AsError(err).Error()}, start)
		return ""
	}
	summary := history.ClipSummary(chat.JoinText(a.reply.Parts, chat.TextPart, " ").String())
	x.step(x.withBodies(billing.Step{Kind: billing.SummaryStep, Model: a.by.Model.Name}, "", summary), start)
	return summary
}
