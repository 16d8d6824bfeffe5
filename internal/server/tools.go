package server

import (
	"encoding/json"
	"net/http"
	"strings"

	"drover/internal/chat"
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
	req, err := readToolRequest(r, who)
	if err != nil {
		return nil, err
	}
	tool, err := s.findTool(r, who, req.Tool)
	if err != nil {
		return nil, err
	}
	call := tools.Call{Tool: tool, Arguments: req.Arguments, Key: who.Key.Name, User: req.Scope.User, NoCache: bypassesCache(r)}
	result, err := s.Pipeline.RunTool(r.Context(), who.Principal, call)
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
