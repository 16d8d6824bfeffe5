package server

import (
	"errors"
	"net/http"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

type feedback struct {
	RequestID string  `json:"request_id"`
	Score     float64 `json:"score"`
}

// takeFeedback scores one of the caller's own requests.
func (s *Server) takeFeedback(r *http.Request, who caller) (any, error) {
	body, refusal := readObject(r, borrowBuffer(r))
	if refusal != nil {
		return nil, refusal
	}
	f := feedback{body.Get("request_id").String(), body.Get("score").Float()}
	if f.RequestID == "" {
		return nil, chat.Invalid("request_id", "must be a reply's x-request-id")
	}
	if body.Get("score").Kind() != rawjson.Number || f.Score < 0 || f.Score > 1 {
		return nil, chat.Invalid("score", "must be a number from 0 to 1")
	}
	err := s.Ledger.Score(r.Context(), who.Key.Name, f.RequestID, f.Score)
	if _, explained := errors.AsType[*chat.Error](err); err != nil && !explained {
		s.Telemetry.Log.Warn("feedback was not stored", "error", err)
		return nil, chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the gateway cannot reach its database; send the feedback again later")
	}
	return f, err
}
