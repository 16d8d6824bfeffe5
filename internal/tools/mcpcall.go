package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"drover/internal/rawjson"
)

func (r *Runner) callMCP(ctx context.Context, t *Tool, arguments rawjson.Value) ([]byte, error) {
	s := r.server(t.Server)
	if s == nil {
		return nil, publicError("its server is no longer configured")
	}
	output, err := s.call(ctx, t.remoteName, arguments)
	if errors.Is(err, mcp.ErrSessionMissing) { // The server has restarted, and refused the call without running it.
		output, err = s.call(ctx, t.remoteName, arguments)
	}
	return output, err
}

func (s *mcpServer) call(ctx context.Context, name string, arguments rawjson.Value) ([]byte, error) {
	session, err := s.connected(ctx)
	if err != nil {
		return nil, err
	}
	callCtx, reply := tapped(ctx)
	result, err := session.CallTool(callCtx, &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(bytes.Clone(arguments.Raw()))})
	if err != nil {
		return nil, s.callFailed(ctx, session, err)
	}
	text := contentText(result.Content)
	if result.IsError {
		return nil, reportedError(s.redact(text))
	}
	if text == "" && result.StructuredContent != nil {
		return bodyJSON(reply.result().Get("structuredContent").Raw()), nil
	}
	return textJSON(text), nil
}

func (s *mcpServer) callFailed(ctx context.Context, session *mcp.ClientSession, err error) error {
	answer, answered := errors.AsType[*jsonrpc.Error](err)
	_, unsent := errors.AsType[*url.Error](err)
	switch {
	case ctx.Err() != nil: // A refresh will find out whether the server hangs.
		s.markStale()
		s.refreshIfDue()
	case answered && !unsent && !errors.Is(err, mcp.ErrSessionMissing):
		return reportedError(s.redact(answer.Message))
	default:
		s.drop(session)
	}
	return err
}

// contentText joins a result's parts. One that is not text is named in brackets.
func contentText(content []mcp.Content) string {
	parts := make([]string, len(content))
	for i, part := range content {
		switch part := part.(type) {
		case *mcp.TextContent:
			parts[i] = part.Text
		case *mcp.ImageContent:
			parts[i] = binaryNote(part.MIMEType, part.Data)
		case *mcp.AudioContent:
			parts[i] = binaryNote(part.MIMEType, part.Data)
		case *mcp.ResourceLink:
			parts[i] = fmt.Sprintf("[%s: %s]", part.Name, part.URI)
		case *mcp.EmbeddedResource:
			if resource := part.Resource; resource != nil {
				parts[i] = cmp.Or(resource.Text, binaryNote(resource.MIMEType, resource.Blob))
			}
		}
	}
	return strings.Join(parts, "\n")
}

func binaryNote(mediaType string, data []byte) string {
	return fmt.Sprintf("[%s, %d bytes, not shown]", cmp.Or(mediaType, "data"), len(data))
}

// redact removes the server's URL, headers and variables from its own words.
func (s *mcpServer) redact(text string) string {
	// Shorter values are words such as "true", and no secrets.
	const shortestSecret = 8
	secrets := []string{s.settings.URL}
	for _, values := range s.settings.Headers {
		secrets = slices.Concat(secrets, values, strings.Fields(values[0]))
	}
	for _, variable := range s.settings.Env {
		_, value, _ := strings.Cut(variable, "=")
		secrets = append(secrets, value)
	}
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return text
}
