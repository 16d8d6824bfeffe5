package server

import (
	"net/http"
	"time"

	"drover/internal/pipeline"
	"drover/internal/server/completions"
)

// explainRoute says where a chat request would go. It calls nobody.
func (s *Server) explainRoute(r *http.Request, who caller) (any, error) {
	job := &pipeline.Job{Arrived: time.Now(), Config: who.config, Caller: who.Principal}
	if err := readJob(job, r, completions.Dialect, borrowBuffer(r), nil); err != nil {
		return nil, err
	}
	return s.Pipeline.Explain(r.Context(), job)
}
