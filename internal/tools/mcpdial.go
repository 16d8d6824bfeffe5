package tools

import (
	"context"
	"os"
	"os/exec"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// exitGrace is how long a command has to exit once its input is closed, and again after SIGTERM.
const exitGrace = 2 * time.Second

// Implementation is how the gateway introduces itself over MCP.
var Implementation = &mcp.Implementation{Name: "drover", Version: "1"}

// inherited lists the only variables of the gateway's that a command gets. The rest may hold its keys.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR",
	"SYSTEMROOT", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP",
}

func (s *mcpServer) dial() (*mcp.ClientSession, error) {
	ctx, cancel := context.WithTimeout(s.life, s.setupTimeout())
	defer cancel()
	client := mcp.NewClient(Implementation, &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { s.markStale() },
	})
	client.AddSendingMiddleware(uncachedListings)
	return client.Connect(ctx, s.newTransport(), nil)
}

// setupTimeout bounds connecting and listing. A short timeout for calls still leaves a command time to start.
func (s *mcpServer) setupTimeout() time.Duration { return max(s.settings.Timeout, 10*time.Second) }

func (s *mcpServer) newTransport() mcp.Transport {
	if s.settings.URL != "" {
		client := newClient(tappedHTTP{s.transport, s.settings.Headers})
		return &mcp.StreamableClientTransport{Endpoint: s.settings.URL, HTTPClient: client, DisableStandaloneSSE: true}
	}
	cmd := exec.Command(s.settings.Command[0], s.settings.Command[1:]...)
	cmd.Env = []string{} // Nil would inherit everything.
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.Env = append(cmd.Env, s.settings.Env...)
	return tappedCommand{&mcp.CommandTransport{Command: cmd, TerminateDuration: exitGrace}}
}

// uncachedListings keeps the SDK from answering a listing itself, which would leave no bytes to tap.
func uncachedListings(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		if listing, ok := result.(*mcp.ListToolsResult); ok && listing != nil {
			listing.TTLMs = 0
		}
		return result, err
	}
}
