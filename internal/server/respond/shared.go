package respond

import (
	"log/slog"
	"net/http"
	"net/url"

	"github.com/go-chi/chi/v5"

	"drover/internal/chat"
)

// PathParam returns a parameter of the route's path, unescaped.
func PathParam(r *http.Request, name string) string {
	value := chi.URLParam(r, name)
	if r.URL.RawPath != "" { // Only then does chi match the escaped path.
		value, _ = url.PathUnescape(value) // net/http has refused bad escapes.
	}
	return value
}

// ToolCacheFailure logs why the tool cache could not be written, and returns what to tell the caller. Nil stays nil.
func ToolCacheFailure(log *slog.Logger, err error) error {
	if err == nil {
		return nil
	}
	log.Warn("the tool cache cannot be written", "error", err)
	return chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the tool cache cannot be reached")
}
