// Package admin serves every route under /admin. Whoever mounts it authenticates the caller.
package admin

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"drover/internal/access"
	"drover/internal/alerts"
	"drover/internal/billing/ledger"
	"drover/internal/chat"
	"drover/internal/dispatch"
	"drover/internal/evidence"
	"drover/internal/server/respond"
	"drover/internal/tools"
)

// databaseTimeout ends a request that a frozen database would hang.
const databaseTimeout = 30 * time.Second

// API holds what the routes need.
type API struct {
	Access   *access.Store
	Ledger   *ledger.Ledger
	Evidence *evidence.Store
	// Log gets the causes that a 503 keeps to itself.
	Log *slog.Logger
	// TeamsUnknown is for a command that was not given the gateway's file, and so cannot call a key stranded.
	TeamsUnknown bool

	// A command leaves out the rest, which only the routes about a running gateway use.
	Dispatcher *dispatch.Dispatcher
	Tools      *tools.Runner
	Alerts     *alerts.Sender
	// PurgeForgotten takes forgotten end users out of the caches and budgets, without waiting for its next turn.
	PurgeForgotten func(context.Context) error
	// Reload reads the configuration again.
	Reload func(context.Context) error
	// TakesAnyKey reports whether clients need no key under a snapshot.
	TakesAnyKey func(*access.Snapshot) bool
}

func (a API) reload(w http.ResponseWriter, r *http.Request) {
	if err := a.Reload(r.Context()); err != nil {
		respond.Error(w, chat.Errorf(http.StatusBadRequest, "invalid_configuration", "nothing was changed: %v", err))
		return
	}
	respond.OK(w)
}

// list is the envelope of a reply with several items.
type list[T any] struct {
	Data []T `json:"data"`
}

// handle makes a handler of a route that works on the database.
func (a API) handle(serve func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		ctx, cancel := context.WithTimeout(r.Context(), databaseTimeout)
		defer cancel()
		err := serve(w, r.WithContext(ctx))
		if err == nil {
			return
		}
		if _, explained := errors.AsType[*chat.Error](err); !explained && r.Context().Err() == nil {
			a.Log.Error("an admin request failed", "method", r.Method, "path", r.URL.Path, "error", err)
			err = chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the database failed; the gateway's log has the cause")
		}
		respond.Error(w, err)
	}
}
