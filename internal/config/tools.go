package config

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/match"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/schema"
)

const defaultToolTimeout = 30 * time.Second

// Tool is a listed tool. Without HTTP it is the client's or an MCP server's, its name may be a glob, and only Cache and Unmask count.
type Tool struct {
	Name, Description string
	Parameters        rawjson.Value
	HTTP              *Endpoint
	// Cache is nil for a tool whose results are not cached.
	Cache *ToolCache
	// Unmask gives the tool the values that guards have masked. It is nil if it was left out.
	Unmask *bool
}

// IsGlob reports whether the entry stands for all the tools that its name matches.
func (t *Tool) IsGlob() bool { return isGlob(t.Name) }

// Endpoint is where calls go, and how long each may take.
type Endpoint struct {
	URL     string
	Headers http.Header
	Timeout time.Duration
}

// MCPServer is a source of tools: a command to start, or else a URL.
type MCPServer struct {
	Name string
	Endpoint
	Command []string
	// Env holds the command's own variables, as NAME=value.
	Env []string
	// Cache is for those of its tools that are not listed themselves, and Unmask for those that do not say.
	Cache  *ToolCache
	Unmask bool
}

// Tool returns the first entry that matches a tool's name, or nil.
func (c *Config) Tool(name string) *Tool {
	for _, t := range c.Tools {
		if t.matches(name) {
			return t
		}
	}
	return nil
}

// Unmasks reports whether a tool is trusted with masked values. The first entry that matches and says so decides.
func (c *Config) Unmasks(name string, otherwise bool) bool {
	for _, t := range c.Tools {
		if t.Unmask != nil && t.matches(name) {
			return *t.Unmask
		}
	}
	return otherwise
}

func (t *Tool) matches(name string) bool {
	return t.Name == name || t.IsGlob() && match.Match(name, t.Name)
}

// PortableToolName matches the names that every provider takes.
var PortableToolName = regexp.MustCompile(`^[A-Za-z_][\w-]{0,63}$`)

func (c *Config) readTools(root *node) {
	c.Tools = each(root.get("tools"), c.readTool)
	servers := map[string]bool{}
	c.MCPServers = each(root.get("mcp_servers"), func(n *node) *MCPServer {
		s := readMCPServer(n)
		claim(servers, n.get("name"), true)
		if t := c.tools[s.Name]; t != nil && t.HTTP != nil {
			n.get("name").advise("give each its own name", "is also the name of a tool")
		}
		return s
	})
	longest := c.LongestToolTTL()
	for _, settings := range c.toolCaches() {
		settings.LongestTTL = longest
	}
}

func (c *Config) readTool(n *node) *Tool {
	t := &Tool{
		Name:        n.get("name").name(),
		Description: n.get("description").text(),
		Parameters:  readParameters(n.get("parameters")),
		Cache:       readToolCache(n),
	}
	claim(c.tools, n.get("name"), t)
	if unmask := n.get("unmask"); unmask.given() {
		t.Unmask = new(unmask.boolean(false))
	}
	if endpoint := n.get("http"); endpoint.present() {
		endpoint.get("url").required("the address to call")
		t.HTTP = new(readEndpoint(endpoint))
		readPortableName(n.get("name"))
	}
	return t
}

func readPortableName(n *node) string {
	if !PortableToolName.MatchString(n.name()) {
		n.fail("must be 1 to 64 letters, digits, _ or -, and start with a letter or _")
	}
	return n.scalar
}

func readParameters(n *node) rawjson.Value {
	parameters := n.object()
	if !parameters.Exists() {
		return chat.NoParameters
	}
	if err := schema.Validate(parameters); err != nil {
		n.fail("is not a usable JSON Schema: %v", err)
	} else if !parameters.Get("type").Is("object") {
		n.advise("add type: object", "must describe an object")
	}
	return parameters
}

func readEndpoint(n *node) Endpoint {
	return Endpoint{
		URL:     n.get("url").url("https", "http").String(),
		Headers: readHeaders(n.get("headers")),
		Timeout: n.get("timeout").timeout(defaultToolTimeout),
	}
}

func readMCPServer(n *node) *MCPServer {
	command, env := n.get("command"), n.get("env")
	s := &MCPServer{Name: readPortableName(n.get("name")), Endpoint: readEndpoint(n), Cache: readToolCache(n)}
	s.Command, s.Unmask = each(command, (*node).text), n.get("unmask").boolean(false)
	for _, name := range env.keys() {
		if name == "" || strings.ContainsAny(name, "= \x00") {
			env.get(name).advise("write NAME: value", "is not a variable's name")
		}
		s.Env = append(s.Env, name+"="+env.get(name).text())
	}
	switch byURL := n.get("url").given(); {
	case byURL && command.given():
		command.advise("keep one of them", "cannot go with url")
	case byURL && env.given():
		env.advise("use headers", "cannot go with url")
	case !byURL && len(s.Command) == 0:
		n.fail("needs a command or a url")
	case !byURL && n.get("headers").given():
		n.get("headers").advise("use env", "cannot go with command")
	}
	return s
}

// checkToolNames finds a key's or a team's dangling names, unless an MCP server might supply them.
func (c *Config) checkToolNames(list *node) {
	for _, name := range list.items() {
		if len(c.MCPServers) == 0 && !isGlob(name.scalar) {
			refer(c.tools, name, "tool")
		}
	}
}
