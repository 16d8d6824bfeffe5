package admin

import (
	"net/http"

	"drover/internal/config"
	"drover/internal/server/respond"
)

// toolStatus is a row of GET /admin/tools.
type toolStatus struct {
	Name string `json:"name"`
	// RunBy is client, http or mcp.
	RunBy  string         `json:"run_by"`
	Server string         `json:"server,omitzero"`
	Cache  *cacheSettings `json:"cache"`
	Hits   int64          `json:"hits"`
	Misses int64          `json:"misses"`
}

type cacheSettings struct {
	TTLSeconds float64 `json:"ttl_seconds"`
	Scope      string  `json:"scope"`
}

func (a API) toolStatuses(w http.ResponseWriter, r *http.Request) {
	cfg, rows, hosted := a.Access.Snapshot().Config, []toolStatus{}, map[string]bool{}
	for _, t := range a.Tools.All(r.Context(), cfg) {
		row := a.toolStatus(t.Definition.Name, "http", t.Cache)
		if t.Server != "" {
			row.RunBy, row.Server = "mcp", t.Server
		}
		rows, hosted[row.Name] = append(rows, row), true
	}
	for _, t := range cfg.Tools {
		if !hosted[t.Name] {
			rows = append(rows, a.toolStatus(t.Name, "client", t.Cache))
		}
	}
	respond.JSON(w, http.StatusOK, map[string]any{"data": rows})
}

func (a API) toolStatus(name, runBy string, settings *config.ToolCache) toolStatus {
	lookups := a.Tools.Lookups(name)
	row := toolStatus{Name: name, RunBy: runBy, Hits: lookups.Hits, Misses: lookups.Misses}
	if settings != nil {
		row.Cache = &cacheSettings{settings.TTL.Seconds(), "key"}
		if settings.Shared {
			row.Cache.Scope = "shared"
		}
	}
	return row
}

func (a API) clearToolCache(w http.ResponseWriter, r *http.Request) {
	removed, err := a.ToolCache.ClearAll(r.Context(), respond.PathParam(r, "tool"))
	if err != nil {
		respond.Error(w, respond.ToolCacheFailure(a.Log, err))
		return
	}
	respond.JSON(w, http.StatusOK, map[string]any{"removed": removed})
}
