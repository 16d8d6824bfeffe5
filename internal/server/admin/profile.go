package admin

import (
	"net/http"
	"net/http/pprof"

	"github.com/go-chi/chi/v5"
)

// profile serves Go's profiles, such as cpu, heap and goroutine, for go tool pprof.
func profile(w http.ResponseWriter, r *http.Request) {
	if name := chi.URLParam(r, "name"); name != "cpu" {
		pprof.Handler(name).ServeHTTP(w, r)
		return
	}
	pprof.Profile(w, r)
}
