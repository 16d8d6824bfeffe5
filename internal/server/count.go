package server

import (
	"context"
	"net/http"
	"time"

	"drover/internal/access"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/pipeline"
	"drover/internal/providers"
	"drover/internal/providers/anthropic"
	"drover/internal/ratelimit"
	"drover/internal/router"
	"drover/internal/server/messages"
	"drover/internal/server/respond"
)

// countTimeout is how long an exact count is worth waiting for.
const countTimeout = 10 * time.Second

// countTokens serves Anthropic's count_tokens, for any model.
func (s *Server) countTokens(w http.ResponseWriter, r *http.Request) {
	tokens, err := s.promptTokens(r)
	if err != nil {
		respond.ErrorAs(w, err, messages.Dialect.WriteError)
		return
	}
	respond.JSON(w, http.StatusOK, map[string]int{"input_tokens": tokens})
}

func (s *Server) promptTokens(r *http.Request) (int, error) {
	who, fault := s.authenticate(r)
	if fault != nil {
		return 0, fault
	}
	body, fault := readObject(r, borrowBuffer(r))
	if fault != nil {
		return 0, fault
	}
	req, fault := messages.DecodePrompt(body)
	if fault != nil {
		return 0, fault
	}
	req.Operation = chat.CountTokens
	req.Query, req.Header = forwardedQuery(r), forwardedHeaders(r.Header)
	query, err := router.NewQuery(who.config, access.Principal{Key: who.key, Team: who.config.Team(who.key.Team)}, req, time.Now())
	if err != nil {
		return 0, err
	}
	plan, err := router.Choose(query)
	if err != nil && chat.AsError(err).Code == chat.CodeNotAllowed {
		return 0, err
	}
	// A prompt that no model can take still has a size.
	if err != nil || plan.Candidates[0].Provider.Type != config.Anthropic {
		return query.Prompt, nil
	}
	return s.askForCount(r.Context(), who, query, plan.Candidates[0].Deployment)
}

// askForCount gets Anthropic's own count. Unless the request is at fault, the estimate stands in when it cannot be had.
func (s *Server) askForCount(ctx context.Context, who caller, query *router.Query, d *config.Deployment) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()
	call, fault := providers.Prepare(anthropic.CountCodec, query.Request, &d.Endpoint)
	if fault != nil {
		return query.Prompt, nil
	}
	hold, _ := s.Pipeline.Limiter.Admit(ctx, []ratelimit.Claim{{Scopes: pipeline.CallerScopes(who.config, who.key, "")}})
	if hold == nil {
		return query.Prompt, nil
	}
	defer hold.Settle(0, 0) // Counting is free.
	usage, err := s.Pipeline.Upstream.Do(ctx, call, d.Provider.APIKeys[0], discard{})
	if err == nil {
		return usage.Prompt, nil
	}
	if e := chat.AsError(err); e.Class == chat.Final && e.Status == http.StatusBadRequest {
		return 0, e
	}
	return query.Prompt, nil
}

// discard is the sink for a call whose usage is its whole answer.
type discard struct{}

func (discard) Send(*chat.Chunk) error { return nil }
func (discard) Flush() error           { return nil }
