package server

import (
	"context"
	"errors"
	"net/http"

	"drover/internal/billing"
	"drover/internal/billing/ledger"
	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/runs"
	"drover/internal/server/dialect"
	"drover/internal/server/respond"
)

type feedback struct {
	RequestID string  `json:"request_id,omitempty"`
	SessionID string  `json:"session_id,omitempty"`
	Score     float64 `json:"score"`
}

// takeFeedback scores one of the caller's own runs, or a request and its run.
func (s *Server) takeFeedback(r *http.Request, who caller) (any, error) {
	body, refusal := readObject(r, borrowBuffer(r))
	if refusal != nil {
		return nil, refusal
	}
	f := feedback{body.Get("request_id").String(), body.Get("session_id").String(), body.Get("score").Float()}
	switch {
	case body.Get("session_id").IsSet() && body.Get("session_id").Kind() != rawjson.String:
		return nil, dialect.WrongKind("session_id", body.Get("session_id"), rawjson.String)
	case f.RequestID == "" && f.SessionID == "":
		return nil, chat.Invalid("request_id", "must be a reply's id or x-request-id, unless there is a session_id")
	case body.Get("score").Kind() != rawjson.Number || f.Score < 0 || f.Score > 1:
		return nil, chat.Invalid("score", "must be a number from 0 to 1")
	}
	err := s.score(r.Context(), who, f)
	if _, explained := errors.AsType[*chat.Error](err); err != nil && !explained {
		s.Telemetry.Log.Warn("feedback was not stored", "error", err)
		return nil, chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the gateway cannot reach its database; send the feedback again later")
	}
	return f, err
}

func (s *Server) score(ctx context.Context, who caller, f feedback) error {
	live := s.Pipeline.Runs.For(who.Key.Name, who.config.Timeouts.Run)
	var run *billing.Run
	var err error
	if f.RequestID != "" {
		run, err = s.Ledger.Score(ctx, who.Key.Name, f.RequestID, f.Score)
	} else {
		run, err = s.findRun(ctx, who.Key.Name, live, runs.SessionName(f.SessionID))
	}
	if run == nil || err != nil {
		return err
	}
	var dropErr error
	if f.Score < runs.PassMark {
		if err := live.Fail(ctx, run.Session, run.ID); err != nil {
			s.Telemetry.Log.Warn("a run that scored badly may not move to its baseline", "error", err)
		}
		dropErr = s.Tools.Cache.DropRun(ctx, who.config, run.ID)
	}
	if err := s.Ledger.ScoreRun(ctx, who.Key.Name, run, ledger.Feedback, f.Score); err != nil {
		return err
	}
	// The client is told, since what the run taught would be served again once the cache is back.
	return respond.ToolCacheFailure(s.Telemetry.Log, dropErr)
}

// findRun looks among the live runs first, since the ledger may yet have only an earlier run of the session.
func (s *Server) findRun(ctx context.Context, key string, live runs.Keyed, session string) (*billing.Run, error) {
	if run, _ := live.Peek(ctx, session); run != nil { // The ledger stands in for a store that is away.
		return &run.Run, nil
	}
	return s.Ledger.AwaitRun(ctx, key, session)
}
