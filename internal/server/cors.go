package server

import (
	"net/http"
	"slices"

	"drover/internal/config"
)

func listsOrigin(cfg *config.Config, origin string) bool {
	return slices.Contains(cfg.CORSOrigins, origin)
}

// cors lets the configured origins call the gateway from a browser. Keys travel in
// headers, and the console's cookie is for its own origin alone, so credentials stay off.
func (s *Server) cors(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := r.Header.Get("Origin")
		if origin == "" {
			next.ServeHTTP(w, r)
			return
		}
		header, cfg := w.Header(), s.Access.Snapshot().Config
		header.Add("Vary", "Origin")
		if listsOrigin(cfg, origin) || listsOrigin(cfg, "*") {
			header.Set("Access-Control-Allow-Origin", origin)
			header.Set("Access-Control-Expose-Headers", exposedHeaders)
			if r.Method == http.MethodOptions {
				header.Set("Access-Control-Allow-Methods", "GET, POST, PATCH, DELETE")
				header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
				header.Set("Access-Control-Max-Age", "600")
			}
		}
		if r.Method == http.MethodOptions {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		next.ServeHTTP(w, r)
	})
}
