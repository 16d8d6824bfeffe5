package server

import (
	"encoding/json"
	"net/http"
	"strings"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/server/respond"
	"drover/internal/tools"
)

// listTools gives the tools in the shape that a chat request takes them.
func (s *Server) listTools(r *http.Request, who caller) (any, error) {
	offered, err := s.Tools.Offer(r.Context(), who.config, who.key, nil)
	data := make([]any, len(offered))
	for i, t := range offered {
		d := t.Definition
		function := map[string]any{"name": d.Name, "description": d.Description, "parameters": d.Parameters}
		data[i] = map[string]any{"type": "function", "name": d.Name, "function": function}
	}
	return map[string]any{"object": "list", "data": data}, err
}

func (s *Server) callTool(r *http.Request, who caller) (any, error) {
	req, err := readToolRequest(r, who)
	if err != nil {
		return nil, err
	}
	tool, err := s.findTool(r, who, req.Tool)
	if err != nil {
		return nil, err
	}
	call := tools.Call{Tool: tool, Arguments: req.Arguments, Key: who.key.Name, User: req.Scope.User, NoCache: bypassesCache(r)}
	result, err := s.Pipeline.RunTool(r.Context(), who.principal(), call)
	switch {
	case err != nil:
		return nil, err
	case result.Refused:
		refusal := chat.Errorf(http.StatusBadRequest, "invalid_value", "%s", result.Text)
		refusal.Param = "arguments"
		return nil, refusal
	case result.IsError:
		return nil, chat.Errorf(http.StatusBadGateway, chat.CodeUpstream, "%s", result.Text)
	}
	return map[string]any{"result": json.RawMessage(result.JSON), "cached": result.Cached}, nil
}

// findTool returns the one tool of that name, if the caller may use it.
func (s *Server) findTool(r *http.Request, who caller, name string) (*tools.Tool, error) {
	offered, err := s.Tools.Offer(r.Context(), who.config, who.key, []string{name})
	if err != nil && chat.AsError(err).Status != http.StatusBadRequest {
		return nil, err
	}
	for _, t := range offered {
		if t.Definition.Name == name {
			return t, nil
		}
	}
	return nil, chat.Errorf(http.StatusNotFound, "tool_not_found", "the gateway runs no tool named %.100q", name)
}

func bypassesCache(r *http.Request) bool {
	directives := strings.ToLower(r.Header.Get("Cache-Control"))
	return strings.Contains(directives, "no-cache") || strings.Contains(directives, "no-store")
}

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

func (s *Server) toolStatuses(w http.ResponseWriter, r *http.Request) {
	cfg, rows, hosted := s.Config(), []toolStatus{}, map[string]bool{}
	for _, t := range s.Tools.All(r.Context(), cfg) {
		row := s.toolStatus(t.Definition.Name, "http", t.Cache)
		if t.Server != "" {
			row.RunBy, row.Server = "mcp", t.Server
		}
		rows, hosted[row.Name] = append(rows, row), true
	}
	for _, t := range cfg.Tools {
		if !hosted[t.Name] {
			rows = append(rows, s.toolStatus(t.Name, "client", t.Cache))
		}
	}
	respond.JSON(w, http.StatusOK, map[string]any{"data": rows})
}

func (s *Server) toolStatus(name, runBy string, settings *config.ToolCache) toolStatus {
	lookups := s.Tools.Lookups(name)
	row := toolStatus{Name: name, RunBy: runBy, Hits: lookups.Hits, Misses: lookups.Misses}
	if settings != nil {
		row.Cache = &cacheSettings{settings.TTL.Seconds(), "key"}
		if settings.Shared {
			row.Cache.Scope = "shared"
		}
	}
	return row
}

func (s *Server) clearToolCache(w http.ResponseWriter, r *http.Request) {
	removed, err := s.ToolCache.ClearAll(r.Context(), toolName(r))
	if err != nil {
		respond.Error(w, s.cacheFailure(err))
		return
	}
	respond.JSON(w, http.StatusOK, map[string]any{"removed": removed})
}
