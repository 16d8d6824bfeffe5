package tools

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/rawjson"
)

// maxServerTools bounds one server's tools, and the pages that list them.
const maxServerTools = 1024

// remoteTool is a tool as its MCP server lists it.
type remoteTool struct {
	name       string
	definition chat.Tool
}

// list returns the server's tools by name, and never nil without an error.
func (s *mcpServer) list(session *mcp.ClientSession) ([]remoteTool, error) {
	ctx, cancel := context.WithTimeout(s.life, s.setupTimeout())
	defer cancel()
	tools, cursor := []remoteTool{}, ""
	for pages := 0; pages < maxServerTools; pages++ {
		ctx, reply := tapped(ctx)
		page, err := session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		for _, listed := range reply.result().Get("tools").Items() {
			tools = append(tools, readRemoteTool(listed))
		}
		if len(tools) > maxServerTools {
			break
		}
		cursor = page.NextCursor
		if cursor == "" {
			slices.SortStableFunc(tools, func(a, b remoteTool) int { return cmp.Compare(a.name, b.name) })
			return slices.CompactFunc(tools, func(a, b remoteTool) bool { return a.name == b.name }), nil
		}
	}
	return nil, publicError(fmt.Sprintf("it lists more than %d tools", maxServerTools))
}

func readRemoteTool(listed rawjson.Value) remoteTool {
	name, parameters := listed.Get("name").String(), chat.NoParameters
	if schema := listed.Get("inputSchema"); schema.Kind() == rawjson.Object {
		var compact bytes.Buffer
		_ = json.Compact(&compact, schema.Raw()) // It has been parsed.
		parameters = rawjson.MustParse(compact.String())
	}
	description := rawjson.Escape(listed.Get("description").String())
	return remoteTool{name, chat.Tool{Name: portable(name), Description: description, Parameters: parameters}}
}

// adopt gives the tool its settings, and a name that is not yet taken.
func (remote remoteTool) adopt(cfg *config.Config, server *config.MCPServer, taken map[string]bool) *Tool {
	t := &Tool{Definition: remote.definition, Cache: server.Cache, Server: server.Name, remoteName: remote.name, label: server.Name, endpoint: &server.Endpoint}
	for taken[t.Definition.Name] {
		t.Definition.Name = portable(server.Name + "_" + t.Definition.Name)
	}
	taken[t.Definition.Name], t.Unmask = true, cfg.Unmasks(t.Definition.Name, server.Unmask)
	if listed := cfg.Tool(t.Definition.Name); listed != nil {
		t.Cache = listed.Cache
		if !listed.IsGlob() {
			t.label = listed.Name
		}
	}
	return t
}

var unportable = regexp.MustCompile(`[^\w-]`)

// portable makes a name that every provider takes.
func portable(name string) string {
	if plain := unportable.ReplaceAllString(name, "_"); config.PortableToolName.MatchString(plain) {
		return plain
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("_%.54s_%x", unportable.ReplaceAllString(name, "_"), sum[:4])
}
