package server

import (
	"encoding/json"
	"net/http"

	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
	"drover/internal/server/respond"
	"drover/internal/tools"
)

const maxToolName = 128

var noArguments = rawjson.MustParse("{}")

// toolRequest is the body of a request about one tool call.
type toolRequest struct {
	tool, user      string
	arguments, body rawjson.Value
}

func readToolRequest(r *http.Request) (toolRequest, error) {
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
	return toolRequest{tool: name, user: user, arguments: arguments.Or(noArguments), body: body}, nil
}

// readCacheRequest also applies the tool's settings, and refuses a gateway-run tool that the key may not use.
func (s *Server) readCacheRequest(r *http.Request, who caller) (use tools.Use, body rawjson.Value, err error) {
	req, err := readToolRequest(r)
	if err != nil {
		return use, body, err
	}
	settings, err := s.Tools.CacheFor(r.Context(), who.config, who.Key, req.tool)
	if err != nil {
		return use, body, err
	}
	return tools.NewUse(req.tool, settings, s.toolCaller(r, who, req.user, settings), req.arguments), req.body, nil
}

func (s *Server) getToolResult(r *http.Request, who caller) (any, error) {
	use, _, err := s.readCacheRequest(r, who)
	if err != nil {
		return nil, err
	}
	result, err := s.Tools.Cache.Get(cache.ForUser(r.Context(), use.Caller.User), use)
	if err != nil { // The caller can always run the tool.
		s.Telemetry.Log.Warn("the tool cache cannot be read", "error", err)
	}
	return map[string]any{"hit": result != nil, "result": json.RawMessage(result)}, nil
}

func (s *Server) setToolResult(r *http.Request, who caller) (any, error) {
	use, body, err := s.readCacheRequest(r, who)
	if err != nil {
		return nil, err
	}
	result := body.Get("result")
	switch {
	case !result.Exists():
		return nil, chat.Invalid("result", "is required")
	case len(result.Raw()) > cache.MaxResultBytes:
		return nil, chat.Errorf(http.StatusRequestEntityTooLarge, chat.CodeTooLarge, "a cached result may have %d bytes", cache.MaxResultBytes)
	}
	refusal, err := s.Tools.Cache.Set(cache.ForUser(r.Context(), use.Caller.User), use, result.Raw())
	reply := struct {
		Stored bool          `json:"stored"`
		Reason tools.Refusal `json:"reason,omitempty"`
	}{refusal == "", refusal}
	return reply, respond.ToolCacheFailure(s.Telemetry.Log, err)
}

func (s *Server) invalidateToolResults(r *http.Request, who caller) (any, error) {
	use, body, err := s.readCacheRequest(r, who)
	if err != nil {
		return nil, err
	}
	removed, err := s.Tools.Cache.Invalidate(r.Context(), use, body.Get("arguments").IsSet())
	return map[string]any{"removed": removed}, respond.ToolCacheFailure(s.Telemetry.Log, err)
}
