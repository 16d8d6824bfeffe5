package admin

import (
	"cmp"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"drover/internal/audit"
	"drover/internal/chat"
	"drover/internal/server/respond"
)

const defaultAuditPage, maxAuditPage = 100, 1000

var auditParameters = []string{"actor", "action", "target", "limit", "cursor"}

func (a API) listAudit(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(auditParameters, name) {
			return chat.Invalid(name, "is not a parameter here; use %s", strings.Join(auditParameters, ", "))
		}
	}
	limit, err := readInt(query, "limit", 1, maxAuditPage)
	if err != nil {
		return err
	}
	below, err := readInt(query, "cursor", 1, math.MaxInt)
	if err != nil {
		return chat.Invalid("cursor", "must be an earlier reply's next_cursor")
	}
	limit = cmp.Or(limit, defaultAuditPage)
	entries, err := a.Access.Audit.Search(r.Context(), audit.Query{
		Actor: query.Get("actor"), Action: query.Get("action"), Target: query.Get("target"), Teams: visibleTeams(r), Below: int64(below),
	}, limit+1)
	if err != nil {
		return err
	}
	reply := map[string]any{"data": entries}
	if len(entries) > limit {
		reply["data"], reply["next_cursor"] = entries[:limit], strconv.FormatInt(entries[limit-1].ID, 10)
	}
	respond.JSON(w, http.StatusOK, reply)
	return nil
}
