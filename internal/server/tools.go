package server

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"drover/internal/billing/ledger"
	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/rawjson"
	"drover/internal/runs"
	"drover/internal/tools"
)

// listTools gives the tools in the shape that a chat request takes them.
func (s *Server) listTools(r *http.Request, who caller) (any, error) {
	offered, err := s.Tools.Offer(r.Context(), who.config, who.Key, nil)
	data := make([]any, len(offered))
	for i, t := range offered {
		d := t.Definition
		function := map[string]any{"name": d.Name, "description": d.Description, "parameters": d.Parameters}
		data[i] = map[string]any{"type": "function", "name": d.Name, "function": function}
	}
	return map[string]any{"object": "list", "data": data}, err
}

func (s *Server) callTool(r *http.Request, who caller) (any, error) {
	req, err := readToolRequest(r)
	if err != nil {
		return nil, err
	}
	tool, err := s.findTool(r, who, req.tool)
	if err != nil {
		return nil, err
	}
	result, err := s.runTool(r, who, req.user, tool, req.arguments)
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

func (s *Server) runTool(r *http.Request, who caller, user string, tool *tools.Tool, arguments rawjson.Value) (tools.Result, error) {
	call := tools.Call{Tool: tool, Arguments: arguments, Caller: s.toolCaller(r, who, user, tool.Cache), NoCache: bypassesCache(r)}
	return s.Pipeline.RunTool(cache.ForUser(r.Context(), user), who.Principal, call)
}

// toolCaller makes a call to a cached tool part of the run that its session id names, and starts that run if need be.
func (s *Server) toolCaller(r *http.Request, who caller, user string, settings *config.ToolCache) tools.Caller {
	from, session := tools.Caller{Key: who.Key.Owner(), User: user}, sessionOf(r)
	if session == "" || settings == nil {
		return from
	}
	live := s.Pipeline.Runs.Of(who.Key, who.config.Timeouts.Run)
	run, err := live.OfSession(r.Context(), session)
	if run == nil && err == nil {
		task := runs.TaskName(cmp.Or(r.Header.Get("X-Gateway-Task"), who.Key.Name))
		run, err = live.Save(cache.ForUser(r.Context(), user), runs.Start(ledger.NewID(), session, task, time.Now()))
	}
	if err != nil {
		s.Telemetry.Log.Debug("going on without the run's state", "error", err)
		return from
	}
	from.Run, from.RunFailed = run.ID, run.Failed
	return from
}

// findTool returns the one tool of that name, if the caller may use it.
func (s *Server) findTool(r *http.Request, who caller, name string) (*tools.Tool, error) {
	offered, err := s.Tools.Offer(r.Context(), who.config, who.Key, []string{name})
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
