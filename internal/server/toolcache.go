package server

import (
	"encoding/json"
	"errors"
	"net/http"

	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
	"drover/internal/server/respond"
)

const maxToolName = 128

var noArguments = rawjson.MustParse("{}")

// toolRequest is the body of a request about one tool call.
type toolRequest struct {
	cache.ToolCall
	body rawjson.Value
	// settings is nil for a tool that has none.
	settings *config.ToolCache
}

func readToolRequest(r *http.Request, who caller) (toolRequest, error) {
	name := respond.PathParam(r, "tool")
	if len(name) > maxToolName {
		return toolRequest{}, chat.Invalid("tool", "must be a name of at most %d bytes", maxToolName)
	}
	body := noArguments
	if r.ContentLength != 0 {
		var fault *chat.Error
		if body, fault = readObject(r, borrowBuffer(r)); fault != nil {
			return toolRequest{}, fault
		}
	}
	f := dialect.Open(body)
	user, fault := endUser(r, f.Optional("user", rawjson.String).String())
	arguments := f.Optional("arguments", rawjson.Object, rawjson.String)
	if arguments.Kind() == rawjson.String { // As OpenAI's SDKs hand them over.
		var isObject bool
		arguments, isObject = (&chat.Part{Text: arguments.Text()}).ArgumentsObject()
		if !isObject {
			f.Fail(chat.Invalid("arguments", "must be a JSON object, or a string that holds one"))
		}
	}
	f.Fail(fault)
	if f.Err != nil {
		return toolRequest{}, f.Err
	}
	call := cache.ToolCall{Tool: name, Scope: cache.Scope{Key: who.Key.Name, User: user}, Arguments: arguments.Or(noArguments)}
	return toolRequest{ToolCall: call, body: body}, nil
}

// readCacheRequest also applies the tool's settings, and refuses a gateway-run tool that the key may not use.
func (s *Server) readCacheRequest(r *http.Request, who caller) (req toolRequest, err error) {
	if req, err = readToolRequest(r, who); err != nil {
		return req, err
	}
	req.settings, err = s.Tools.CacheFor(r.Context(), who.config, who.Key, req.Tool)
	req.Scope.Shared = req.settings != nil && req.settings.Shared
	return req, err
}

func (s *Server) getToolResult(r *http.Request, who caller) (any, error) {
	req, err := s.readCacheRequest(r, who)
	if err != nil {
		return nil, err
	}
	result, hit, err := s.ToolCache.Get(r.Context(), req.ToolCall)
	if err != nil { // The caller can always run the tool.
		s.Telemetry.Log.Warn("the tool cache cannot be read", "error", err)
	}
	if req.settings != nil {
		s.Tools.Looked(req.Tool, hit)
	} else {
		s.Telemetry.Looked("tool", hit)
	}
	return map[string]any{"hit": hit, "result": json.RawMessage(result)}, nil
}

func (s *Server) setToolResult(r *http.Request, who caller) (any, error) {
	req, err := s.readCacheRequest(r, who)
	if err != nil {
		return nil, err
	}
	result := req.body.Get("result")
	if !result.Exists() {
		return nil, chat.Invalid("result", "is required")
	}
	ttl := cache.DefaultTTL
	if req.settings != nil {
		ttl = req.settings.TTL
	}
	err = s.ToolCache.Set(r.Context(), req.ToolCall, result.Raw(), ttl)
	if errors.Is(err, cache.ErrResultTooLarge) {
		return nil, chat.Errorf(http.StatusRequestEntityTooLarge, chat.CodeTooLarge, "a cached result may have %d bytes", cache.MaxResultBytes)
	}
	return map[string]any{"stored": true}, respond.ToolCacheFailure(s.Telemetry.Log, err)
}

func (s *Server) invalidateToolResults(r *http.Request, who caller) (any, error) {
	req, err := s.readCacheRequest(r, who)
	if err != nil {
		return nil, err
	}
	var removed int
	if req.body.Get("arguments").IsSet() {
		removed, err = s.ToolCache.Invalidate(r.Context(), req.ToolCall)
	} else {
		removed, err = s.ToolCache.Clear(r.Context(), req.Tool, req.Scope)
	}
	return map[string]any{"removed": removed}, respond.ToolCacheFailure(s.Telemetry.Log, err)
}
