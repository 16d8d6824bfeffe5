package pipeline

import (
	"context"
	"net/http"
	"time"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/router"
)

// countTimeout is how long an exact count is worth waiting for.
const countTimeout = 10 * time.Second

// countTokens asks the first candidate's provider. Unless the request is at fault, the estimate stands in when that fails.
func (p *Pipeline) countTokens(ctx context.Context, job *Job, query *router.Query, rec *recorder) error {
	if screen := rec.guard.screen(); screen.AwaitsModeration() { // A count is free, and so needs no run, but this is not.
		if _, err := p.joinRun(ctx, job, query, false, rec); err != nil {
			return err
		}
		if err := screen.Moderate(ctx); err != nil {
			return err
		}
	}
	rec.deliverCount(query.Prompt)
	plan, err := router.Choose(query)
	switch {
	case err != nil && chat.AsError(err).Code == chat.CodeNotAllowed:
		return err
	case err != nil: // A prompt that no model can take still has a size.
		return nil
	}
	first := router.Candidate{Deployment: plan.Candidates[0].Deployment}
	rec.aimAt(first)
	if !first.Serves(chat.CountTokens) {
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()
	call := job.call(query, query.Request, []router.Candidate{first}, rec.progress(forGateway))
	call.Retry = config.Retry{MaxAttempts: 1}
	answer, err := p.Dispatcher.Do(ctx, call)
	if err == nil {
		rec.deliverCount(answer.Usage.Prompt)
		return nil
	}
	if e := chat.AsError(err); e.Class == chat.Final && e.Status == http.StatusBadRequest {
		return e
	}
	rec.degraded("provider's count", err)
	return nil
}
