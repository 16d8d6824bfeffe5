package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"reflect"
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
	var structured rawjson.Value
	if result.StructuredContent != nil {
		structured = reply.result().Get("structuredContent")
	}
	switch {
	case result.IsError:
		return nil, reportedError(s.redact(resultText(result.Content, structured)))
	case structured.IsSet() && contentText(result.Content) == "":
		return bodyJSON(structured.Raw()), nil
	}
	return textJSON(resultText(result.Content, structured)), nil
}

// resultText gives a result's parts, and then its structured form if that says more.
func resultText(content []mcp.Content, structured rawjson.Value) string {
	text := contentText(content)
	if !structured.IsSet() || restates(content, structured) {
		return text
	}
	return strings.TrimPrefix(text+"\n"+ResultText(bodyJSON(structured.Raw())), "\n")
}

// restates reports whether a text part already says what the structured result does, however it is spaced or ordered.
func restates(content []mcp.Content, structured rawjson.Value) bool {
	var want any
	if json.Unmarshal(structured.Raw(), &want) != nil {
		return false
	}
	// Python's SDK wraps a result that is no object, and gives it bare as the text.
	isWanted := func(v any) bool {
		return reflect.DeepEqual(v, want) || reflect.DeepEqual(map[string]any{"result": v}, want)
	}
	return slices.ContainsFunc(content, func(part mcp.Content) bool {
		var got any
		text, isText := part.(*mcp.TextContent)
		return isText && (isWanted(text.Text) || json.Unmarshal([]byte(text.Text), &got) == nil && isWanted(got))
	})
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
