package tools

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/rawjson"
)

// Tool is a tool that the gateway runs.
type Tool struct {
	// Definition has a name that every provider takes, and that no other Tool has.
	Definition chat.Tool
	// Cache is nil if its results are not cached.
	Cache *config.ToolCache
	// Server names its MCP server, and is empty for an HTTP tool.
	Server string
	// Unmask says that it is trusted with the values that guards mask.
	Unmask bool

	// remoteName is what the MCP server calls it.
	remoteName string
	// label is the name in the configuration that stands for it: its own, or else its server's.
	label    string
	endpoint *config.Endpoint
}

func (t *Tool) goesBy(name string) bool {
	return name == t.Definition.Name || t.Server != "" && name == t.Server
}

func (t *Tool) allowedTo(key *config.Key) bool {
	return key.AllowsTool(t.Definition.Name, cmp.Or(t.Server, t.Definition.Name))
}

// inventory is every gateway-run tool, in a fixed order.
type inventory struct {
	tools []*Tool
	// unknown names the MCP servers that have not yet told their tools.
	unknown []string
}

// Offer returns the named tools and the named MCP servers' tools, or for nil
// all that the key may use. The order is the configuration's, and by name
// within a server. Its error is a *chat.Error.
func (r *Runner) Offer(ctx context.Context, cfg *config.Config, key *config.Key, names []string) ([]*Tool, error) {
	if len(key.Tools) == 0 && len(names) > 0 {
		return nil, notAllowed(names[0])
	} else if len(key.Tools) == 0 {
		return nil, nil
	}
	all := r.inventoryFor(ctx, cfg, names)
	if slices.ContainsFunc(names, all.lacks) && len(all.unknown) > 0 {
		for _, name := range all.unknown {
			if s := r.server(name); s != nil {
				s.await(ctx)
			}
		}
		all = r.inventoryFor(ctx, cfg, names)
	}
	for _, name := range names {
		if err := all.admit(cfg, key, name); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(all.tools, func(t *Tool) bool {
		return !t.allowedTo(key) || names != nil && !slices.ContainsFunc(names, t.goesBy)
	}), nil
}

// All returns every gateway-run tool that is known.
func (r *Runner) All(ctx context.Context, cfg *config.Config) []*Tool {
	return r.inventoryFor(ctx, cfg, nil).tools
}

// CacheFor returns the settings under which a key may use a tool's cache
// directly, or nil for a tool that has none. It refuses a gateway-run tool that
// the key may not use. Its error is a *chat.Error.
func (r *Runner) CacheFor(ctx context.Context, cfg *config.Config, key *config.Key, name string) (*config.ToolCache, error) {
	all := r.inventoryFor(ctx, cfg, []string{name})
	if i := slices.IndexFunc(all.tools, func(t *Tool) bool { return t.Definition.Name == name }); i >= 0 {
		if !all.tools[i].allowedTo(key) {
			return nil, notAllowed(name)
		}
		return all.tools[i].Cache, nil
	}
	listed := cfg.Tool(name)
	if listed == nil || listed.Cache == nil {
		return nil, nil
	}
	for _, server := range all.unknown { // The tool may turn out to be theirs.
		if listed.Cache.Scope == config.ScopeShared && !key.AllowsTool(name, server) {
			return nil, unavailable(server)
		}
	}
	return listed.Cache, nil
}

// inventoryFor leaves the MCP servers out, and so never waits for them, if all the names are HTTP tools.
func (r *Runner) inventoryFor(ctx context.Context, cfg *config.Config, names []string) inventory {
	var all inventory
	for _, t := range cfg.Tools {
		if t.HTTP != nil {
			definition := chat.Tool{Name: t.Name, Description: rawjson.Escape(t.Description), Parameters: t.Parameters}
			all.tools = append(all.tools, &Tool{Definition: definition, Cache: cfg.Tool(t.Name).Cache, Unmask: cfg.Unmasks(t.Name, false), label: t.Name, endpoint: t.HTTP})
		}
	}
	if names != nil && !slices.ContainsFunc(names, all.lacks) {
		return all
	}
	taken := map[string]bool{}
	for _, t := range all.tools {
		taken[t.Definition.Name] = true
	}
	for _, settings := range cfg.MCPServers {
		var listing []remoteTool
		if s := r.server(settings.Name); s != nil {
			listing = s.listing(ctx)
		}
		if listing == nil {
			all.unknown = append(all.unknown, settings.Name)
		}
		for _, remote := range listing {
			all.tools = append(all.tools, remote.adopt(cfg, settings, taken))
		}
	}
	return all
}

func (all inventory) lacks(name string) bool {
	return !slices.ContainsFunc(all.tools, func(t *Tool) bool { return t.goesBy(name) })
}

// admit says why a name gives the key no tool.
func (all inventory) admit(cfg *config.Config, key *config.Key, name string) error {
	isServer := slices.ContainsFunc(cfg.MCPServers, func(s *config.MCPServer) bool { return s.Name == name })
	switch {
	case slices.ContainsFunc(all.tools, func(t *Tool) bool { return t.goesBy(name) && t.allowedTo(key) }):
		return nil
	case slices.Contains(all.unknown, name):
		return unavailable(name)
	case isServer && key.AllowsTool(name): // It has no tools.
		return nil
	case isServer || !all.lacks(name):
		return notAllowed(name)
	}
	for _, server := range all.unknown { // The tool may turn out to be theirs.
		if key.AllowsTool(name, server) {
			return unavailable(server)
		}
	}
	if len(all.unknown) > 0 {
		return notAllowed(name)
	}
	return chat.Invalid("gateway.tools", "names %.100q, which is not a tool that the gateway runs", name)
}

func notAllowed(name string) error {
	return chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed, "this key may not use the tool %.100q", name)
}

func unavailable(server string) error {
	return chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the MCP server %q cannot be reached", server)
}
