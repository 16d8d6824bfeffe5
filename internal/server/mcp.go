package server

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/respond"
	"drover/internal/tools"
)

// mcpExchange is one HTTP request to /mcp. No session is kept, so any replica can serve the next.
type mcpExchange struct {
	*Server
	request *http.Request
	who     caller
	user    string
}

func (s *Server) serveMCP(w http.ResponseWriter, r *http.Request) {
	who, refusal := s.authenticate(w, r)
	var user string
	if refusal == nil {
		user, refusal = endUser(r, "")
	}
	if refusal == nil && r.ContentLength != 0 {
		refusal = admitMCPBody(r)
	}
	if refusal != nil {
		respond.Error(w, refusal)
		return
	}
	server := mcp.NewServer(tools.Implementation, &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	server.AddReceivingMiddleware(mcpExchange{s, r, who, user}.answerTools)
	// authenticate has seen to DNS rebinding, and the SDK's own guard would refuse a proxy on this machine.
	options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: maxBody}
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options).ServeHTTP(w, r)
}

// The SDK copies a message at each of its layers, and decodes some of it into maps.
const mcpCopies, mcpBytesPerValue = 5, 64

// admitMCPBody reads a body and counts what the SDK will make of it. The SDK then reads it again, and reports its faults.
func admitMCPBody(r *http.Request) *chat.Error {
	data, refusal := readBody(r, borrowBuffer(r).Bytes)
	if refusal != nil {
		return refusal
	}
	values := rawjson.CountValues(data)
	refusal = holdBody(r, len(data), values, mcpCopies*len(data)+mcpBytesPerValue*values)
	r.Body = io.NopCloser(bytes.NewReader(data))
	return refusal
}

// answerTools stands in for the SDK's own list of tools, which panics at a schema that it dislikes.
func (e mcpExchange) answerTools(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		switch req := req.(type) {
		case *mcp.ListToolsRequest:
			return e.list()
		case *mcp.CallToolRequest:
			return e.call(req.Params)
		}
		return next(ctx, method, req)
	}
}

func (e mcpExchange) list() (mcp.Result, error) {
	offered, err := e.Tools.Offer(e.request.Context(), e.who.config, e.who.Key, nil)
	listing := &mcp.ListToolsResult{Tools: make([]*mcp.Tool, len(offered)), Cacheable: mcp.Cacheable{CacheScope: "private"}}
	for i, t := range offered {
		listing.Tools[i] = &mcp.Tool{Name: t.Definition.Name, Description: t.Definition.Description.String(), InputSchema: t.Definition.Parameters}
	}
	return listing, err
}

func (e mcpExchange) call(params *mcp.CallToolParamsRaw) (mcp.Result, error) {
	tool, err := e.findTool(e.request, e.who, params.Name)
	arguments := noArguments
	if err == nil && len(params.Arguments) > 0 {
		arguments, err = rawjson.Parse(params.Arguments)
	}
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
	}
	result, err := e.runTool(e.request, e.who, e.user, tool, arguments.Or(noArguments))
	if err != nil { // MCP has no code for a full limit, and a model can act on the words.
		result = tools.Result{Text: err.Error(), IsError: true}
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Text}}, IsError: result.IsError}, nil
}
