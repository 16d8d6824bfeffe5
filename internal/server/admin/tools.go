package admin

import (
	"maps"
	"net/http"
	"slices"

	"drover/internal/audit"
	"drover/internal/config"
	"drover/internal/server/respond"
	"drover/internal/tools"
)

// toolStatus is a row of GET /admin/tools.
type toolStatus struct {
	Name string `json:"name"`
	// RunBy is client, http or mcp.
	RunBy  string         `json:"run_by"`
	Server string         `json:"server,omitzero"`
	Cache  *cacheSettings `json:"cache"`
	// MatchedBy is the glob that gave the tool its settings.
	MatchedBy string `json:"matched_by,omitzero"`
	tools.Tally
}

type cacheSettings struct {
	TTLSeconds float64          `json:"ttl_seconds"`
	Scope      config.ToolScope `json:"scope"`
	Verify     float64          `json:"verify"`
}

// toolStatuses lists the gateway's tools, the other entries of the file, and then what their globs have matched.
func (a API) toolStatuses(w http.ResponseWriter, r *http.Request) {
	cfg, tallies := a.Access.Snapshot().Config, a.Tools.Cache.Counts.All()
	rows, shown := []toolStatus{}, map[string]bool{}
	add := func(row toolStatus, settings *config.ToolCache) {
		if shown[row.Name] {
			return
		}
		if settings != nil {
			row.Cache = &cacheSettings{settings.TTL.Seconds(), settings.Scope, settings.Verify}
		}
		if listed := cfg.Tool(row.Name); listed != nil && listed.Name != row.Name {
			row.MatchedBy = listed.Name
		}
		row.Tally = tallies[row.Name]
		rows, shown[row.Name] = append(rows, row), true
	}
	for _, t := range a.Tools.All(r.Context(), cfg) {
		row := toolStatus{Name: t.Definition.Name, RunBy: "http"}
		if t.Server != "" {
			row.RunBy, row.Server = "mcp", t.Server
		}
		add(row, t.Cache)
	}
	var names []string
	for _, t := range cfg.Tools {
		names = append(names, t.Name)
	}
	for _, name := range append(names, slices.Sorted(maps.Keys(tallies))...) {
		if listed := cfg.Tool(name); listed != nil {
			add(toolStatus{Name: name, RunBy: "client"}, listed.Cache)
		}
	}
	respond.JSON(w, http.StatusOK, map[string]any{"data": rows})
}

func (a API) clearToolCache(w http.ResponseWriter, r *http.Request) {
	tool := respond.PathParam(r, "tool")
	removed, err := a.Tools.Cache.ClearAll(r.Context(), tool)
	if err != nil {
		respond.Error(w, respond.ToolCacheFailure(a.Log, err))
		return
	}
	outcome := map[string]any{"removed": removed}
	a.Access.Audit.Record(r.Context(), audit.Change{Action: "tool_cache.invalidate", Target: tool, After: outcome})
	respond.JSON(w, http.StatusOK, outcome)
}
