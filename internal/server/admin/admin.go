// Package admin serves the admin API's reports, requests and keys.
// Whoever mounts it checks the admin key.
package admin

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"drover/internal/billing/ledger"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/keys"
	"drover/internal/server/respond"
)

// patience ends a request that a frozen database would hang.
const patience = 30 * time.Second

// API holds what the routes need.
type API struct {
	Ledger *ledger.Ledger
	Keys   *keys.Ring
	// Config returns the current configuration.
	Config func() *config.Config
	// Log gets the causes that a 503 keeps to itself. Nil means slog's default.
	Log *slog.Logger
}

// Routes adds the routes to r.
func (a API) Routes(r chi.Router) {
	r.Get("/usage", a.handle(a.usage))
	r.Get("/requests", a.handle(a.listRequests))
	r.Get("/requests/{id}", a.handle(a.getRequest))
	r.Get("/keys", a.handle(a.listKeys))
	r.Post("/keys", a.handle(a.createKey))
	r.Get("/keys/{name}", a.handle(a.getKey))
	r.Patch("/keys/{name}", a.handle(a.updateKey))
	r.Delete("/keys/{name}", a.handle(a.deleteKey))
	r.Post("/keys/{name}/rotate", a.handle(a.rotateKey))
}

// list is the envelope of a reply with several items.
type list[T any] struct {
	Data []T `json:"data"`
}

func (a API) handle(serve func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	log := a.Log
	if log == nil {
		log = slog.Default()
	}
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		err := serve(w, r.WithContext(ctx))
		if err == nil {
			return
		}
		if _, explained := errors.AsType[*chat.Error](err); !explained && r.Context().Err() == nil {
			log.Error("an admin request failed", "method", r.Method, "path", r.URL.Path, "error", err)
			err = chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the database failed; the gateway's log has the cause")
		}
		respond.Error(w, err)
	}
}
