package admin

import (
	"cmp"
	"net/http"

	"github.com/go-chi/chi/v5"

	"drover/internal/billing/ledger"
	"drover/internal/chat"
	"drover/internal/server/respond"
)

const defaultPage, maxPage = 100, 1000

func (a API) listRequests(w http.ResponseWriter, r *http.Request) error {
	filter, query, err := readQuery(r, "status", "limit", "cursor")
	if err != nil {
		return err
	}
	limit, err := readInt(query, "limit", 1, maxPage)
	if err != nil {
		return err
	}
	search := ledger.Search{
		Filter: filter,
		Failed: query.Get("status") == "error",
		Cursor: query.Get("cursor"),
		Limit:  cmp.Or(limit, defaultPage),
	}
	if search.Status, err = readInt(query, "status", 100, 599); err != nil && !search.Failed {
		return chat.Invalid("status", `must be an HTTP status, or "error" for any from 400 up`)
	}
	page, err := a.Ledger.Requests(r.Context(), search)
	if err != nil {
		return err
	}
	respond.JSON(w, http.StatusOK, page)
	return nil
}

func (a API) getRequest(w http.ResponseWriter, r *http.Request) error {
	record, err := a.Ledger.RequestIn(r.Context(), visibleTeams(r), chi.URLParam(r, "id"))
	if err != nil {
		return err
	}
	respond.Raw(w, http.StatusOK, record)
	return nil
}
