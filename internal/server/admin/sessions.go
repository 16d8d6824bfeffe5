package admin

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"

	"github.com/go-chi/chi/v5"

	"drover/internal/billing"
	"drover/internal/billing/ledger"
	"drover/internal/chat"
	"drover/internal/server/respond"
)

func (a API) listSessions(w http.ResponseWriter, r *http.Request) error {
	filter, query, err := readQuery(r, "id", "task", "limit", "cursor")
	if err != nil {
		return err
	}
	for name := range filter.Labels {
		if name != ledger.Key {
			return chat.Invalid(string(name), "is not a parameter here; use id, key, task, from, to, limit or cursor")
		}
	}
	limit, err := readInt(query, "limit", 1, maxPage)
	if err != nil {
		return err
	}
	page, err := a.Ledger.Runs(r.Context(), ledger.RunSearch{
		Name: query.Get("id"), Key: filter.Labels[ledger.Key], Task: query.Get("task"),
		From: filter.From, To: filter.To, Teams: filter.Teams, Cursor: query.Get("cursor"), Limit: cmp.Or(limit, defaultPage),
	})
	if err != nil {
		return err
	}
	respond.JSON(w, http.StatusOK, page)
	return nil
}

// getSession gives a run with its latest records, oldest first. The cursor leads to earlier ones.
func (a API) getSession(w http.ResponseWriter, r *http.Request) error {
	run, err := a.Ledger.RunIn(r.Context(), visibleTeams(r), r.URL.Query().Get("key"), pathRest(r))
	if err != nil {
		return err
	}
	page, err := a.Ledger.Requests(r.Context(), ledger.Search{Run: run.ID, Cursor: r.URL.Query().Get("cursor"), Limit: maxPage})
	if err != nil {
		return err
	}
	slices.Reverse(page.Records)
	respond.JSON(w, http.StatusOK, struct {
		ledger.Run
		Budget  *billing.Budget   `json:"session_budget,omitempty"`
		Records []json.RawMessage `json:"records"`
		Next    string            `json:"next_cursor,omitempty"`
	}{run, a.sessionBudget(r, run.Key), page.Records, page.Next})
	return nil
}

// sessionBudget is the one that a key has now, if it is still the caller's to see.
func (a API) sessionBudget(r *http.Request, name string) *billing.Budget {
	entry, err := a.Access.Snapshot().Key(name)
	if teams := visibleTeams(r); err != nil || teams != nil && !slices.Contains(teams, entry.Key.Team) {
		return nil
	}
	return entry.Key.SessionBudget
}

// pathRest returns what a route's * stands for. chi leaves it escaped if the path has escapes that matter.
func pathRest(r *http.Request) string {
	rest := chi.URLParam(r, "*")
	if r.URL.RawPath != "" {
		rest, _ = url.PathUnescape(rest) // net/http has checked the escapes.
	}
	return rest
}
