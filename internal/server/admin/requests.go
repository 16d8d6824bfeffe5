package admin

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/go-chi/chi/v5"

	"drover/internal/billing"
	"drover/internal/billing/ledger"
	"drover/internal/chat"
	"drover/internal/server/respond"
)

const defaultPage, maxPage = 100, 1000

func (a API) listRequests(w http.ResponseWriter, r *http.Request) error {
	filter, query, err := readQuery(r, "status", "session", "min_latency_ms", "max_latency_ms", "min_cost_usd", "max_cost_usd", "sort", "limit", "cursor")
	if err != nil {
		return err
	}
	limit, err := readInt(query, "limit", 1, maxPage)
	if err != nil {
		return err
	}
	search := ledger.Search{
		Filter:  filter,
		Failed:  query.Get("status") == "error",
		Session: query.Get("session"),
		Cursor:  query.Get("cursor"),
		Limit:   cmp.Or(limit, defaultPage),
	}
	if search.Status, err = readInt(query, "status", 100, 599); err != nil && !search.Failed {
		return chat.Invalid("status", `must be an HTTP status, or "error" for any from 400 up`)
	}
	if search.Ranges, err = readRanges(query); err != nil {
		return err
	}
	switch sort := ledger.Measure(query.Get("sort")); sort {
	case ledger.Latency, ledger.Cost:
		search.Sort = sort
	case "", "time":
	default:
		return chat.Invalid("sort", "must be time, latency or cost")
	}
	page, err := a.Ledger.Requests(r.Context(), search)
	if err != nil {
		return err
	}
	respond.JSON(w, http.StatusOK, page)
	return nil
}

// measures holds the parameters that follow min_ and max_. Each is read exactly, in billionths, of which unit make one of the ledger's.
var measures = []struct {
	ledger.Measure
	parameter, example string
	unit               billing.Money
}{{ledger.Latency, "latency_ms", "1500", 1e6}, {ledger.Cost, "cost_usd", "0.25", 1}}

func readRanges(query url.Values) (map[ledger.Measure]ledger.Range, error) {
	ranges := map[ledger.Measure]ledger.Range{}
	for _, m := range measures {
		r := ledger.AnyValue
		for i, bound := range []*int64{&r.Min, &r.Max} {
			name := []string{"min_", "max_"}[i] + m.parameter
			if query.Get(name) == "" {
				continue
			}
			billionths, err := billing.ParseMoney(query.Get(name))
			if err != nil || billionths < 0 {
				return nil, chat.Invalid(name, "must be a number from 0 to 9 billion, such as %s", m.example)
			}
			*bound = int64(billionths / m.unit)
			ranges[m.Measure] = r
		}
		if r.Max < r.Min {
			return nil, chat.Invalid("max_"+m.parameter, "is less than min_%s", m.parameter)
		}
	}
	return ranges, nil
}

func (a API) getRequest(w http.ResponseWriter, r *http.Request) error {
	record, err := a.Ledger.RequestIn(r.Context(), visibleTeams(r), chi.URLParam(r, "id"))
	if err != nil {
		return err
	}
	respond.Raw(w, http.StatusOK, record)
	return nil
}
