package server

import (
	"net/http"
	"time"

	"drover/internal/router"
	"drover/internal/server/completions"
)

// explainRoute says where a chat request would go. It calls nobody.
func (s *Server) explainRoute(r *http.Request, who caller) (any, error) {
	body, fault := readObject(r)
	if fault != nil {
		return nil, fault
	}
	req, fault := completions.Dialect.Decode(body)
	if fault != nil {
		return nil, fault
	}
	return router.Explain(who.config, who.key, req, time.Now())
}
