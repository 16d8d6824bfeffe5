package pipeline

import (
	"cmp"
	"context"
	"slices"
	"time"

	"drover/internal/billing"
	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/dispatch"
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

// summarizer shortens one request's history.
type summarizer struct {
	dispatcher *dispatch.Dispatcher
	turns      *cache.Turns
	job        *Job
	query      *router.Query
	plan       router.Plan
	rec        *recorder
}

// summarize replaces the older messages with a summary: the latest one that is
// remembered while it still leaves enough room, and otherwise a new one.
func (s *summarizer) summarize(ctx context.Context, req *chat.Request, w window) ([]chat.Message, bool) {
	messages, cut := req.Messages, history.SummaryCut(req.Messages)
	places := slices.DeleteFunc(history.Boundaries(messages), func(place int) bool { return place > cut })
	places = places[max(0, len(places)-maxSummaryPlaces):]
	if len(places) == 0 {
		return messages, false
	}
	names := history.PrefixNames(messages, s.job.User, places)
	known, err := s.turns.Recall(ctx, s.query.Key.Owner(), names)
	s.rec.degraded("turn memory", err)

	summary, from := "", 0
	for i, turn := range known {
		if turn != nil {
			summary, from = turn.Shown.String(), places[i]
		}
	}
	if from > 0 {
		shorter := history.Summarized(messages, from, summary)
		if from == cut || req.With(shorter).EstimatePrompt() <= w.prompt {
			return shorter, true
		}
	}
	summary = s.write(ctx, summary, messages[from:cut])
	if summary == "" {
		return messages, false
	}
	s.rec.degraded("turn memory", s.turns.Remember(ctx, s.query.Key.Owner(), names[len(names)-1], &cache.Turn{Shown: rawjson.Escape(summary)}))
	return history.Summarized(messages, cut, summary), true
}

// write asks a cheap model. If that fails it returns "", and the history is trimmed instead.
func (s *summarizer) write(ctx context.Context, earlier string, messages []chat.Message) string {
	const bytesPerToken, unknownWindow = 3, 32 << 10
	start := time.Now()
	candidates := router.Summarizers(s.job.Config, s.query, s.plan)
	limit := min(cmp.Or(candidates[0].Traits.InputLimit(), unknownWindow), cmp.Or(s.query.Key.Limits.TPM, 1<<30))
	req := history.SummaryRequest(earlier, messages, max(limit-summaryCap, limit/2)*bytesPerToken)
	req.MaxTokens, req.Reasoning = summaryCap, chat.Reasoning{Effort: "none"}

	answer, err := s.dispatcher.Do(ctx, s.job.call(s.query, req, candidates, s.rec.progress(forGateway)))
	if err != nil {
		s.rec.degraded("summary", err)
		s.rec.AddStep(billing.Step{Kind: billing.SummaryStep, Detail: "failed: " + chat.AsError(err).Error()}, start)
		return ""
	}
	summary := history.ClipSummary(chat.JoinText(answer.Reply.Parts, chat.TextPart, " ").String())
	s.rec.AddStep(s.rec.withBodies(billing.Step{Kind: billing.SummaryStep, Model: answer.Model.Name}, "", summary), start)
	return summary
}
