package tools

import (
	"context"
	"log/slog"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"drover/internal/config"
)

const (
	// refreshAfter is the age at which a server's tools are listed again.
	refreshAfter = time.Minute
	// retryAfter is the least time between a failed connection and the next.
	retryAfter = time.Second
)

// mcpServer keeps a session with one MCP server, and the tools that it last listed.
type mcpServer struct {
	settings  *config.MCPServer
	transport http.RoundTripper
	log       *slog.Logger

	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	mu      sync.Mutex
	session *mcp.ClientSession
	// tools is nil until the first listing. It stays through an outage, so that prompts do not change.
	tools []remoteTool
	// refreshing is closed when the refresh under way ends, and is nil if there is none.
	refreshing chan struct{}
	refreshed  time.Time
	// stale asks for a refresh, and failure is why the last one failed.
	stale   bool
	failure error
}

func startServer(life context.Context, settings *config.MCPServer, transport http.RoundTripper, log *slog.Logger) *mcpServer {
	s := &mcpServer{settings: settings, transport: transport, log: log, stale: true}
	s.life, s.end = context.WithCancel(life)
	s.refreshIfDue()
	return s
}

// runs reports whether other settings would start the same server.
func (s *mcpServer) runs(other *config.MCPServer) bool {
	a, b := *s.settings, *other
	a.Cache, a.Unmask = b.Cache, b.Unmask
	return reflect.DeepEqual(a, b)
}

func (s *mcpServer) stop() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.work.Wait()
}

// listing returns the server's tools, or nil if they are unknown. It waits only for the very first connection.
func (s *mcpServer) listing(ctx context.Context) []remoteTool {
	s.refreshIfDue()
	s.mu.Lock()
	first := s.refreshed.IsZero()
	s.mu.Unlock()
	if first {
		s.await(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tools
}

// connected returns the session, and makes a new one if the last has ended.
func (s *mcpServer) connected(ctx context.Context) (*mcp.ClientSession, error) {
	// The first wait may be for a refresh that began on the dead session.
	for waits := 0; ; waits++ {
		s.mu.Lock()
		session, failure := s.session, s.failure
		s.mu.Unlock()
		switch {
		case session != nil:
			return session, nil
		case waits < 2:
			s.await(ctx)
		case failure != nil:
			return nil, failure
		default:
			return nil, mcp.ErrConnectionClosed
		}
	}
}

// await waits for a refresh, if one is due or under way.
func (s *mcpServer) await(ctx context.Context) {
	if done := s.refreshIfDue(); done != nil {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

func (s *mcpServer) refreshIfDue() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	age := time.Since(s.refreshed)
	due := s.stale || s.session == nil || age >= refreshAfter
	if s.failure != nil {
		due = age >= retryAfter
	}
	if due && s.refreshing == nil && s.life.Err() == nil {
		s.refreshing, s.stale = make(chan struct{}), false
		s.work.Go(s.refresh)
	}
	return s.refreshing
}

func (s *mcpServer) markStale() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stale = true
}

func (s *mcpServer) refresh() {
	s.mu.Lock()
	session := s.session
	s.mu.Unlock()
	var tools []remoteTool
	var err error
	if session != nil {
		if tools, err = s.list(session); err != nil {
			s.drop(session)
		}
	}
	if tools == nil {
		tools, err = s.reconnect()
	}
	if err != nil && s.life.Err() == nil {
		s.log.Warn("an MCP server cannot be reached", "server", s.settings.Name, "error", publicCause(err))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.tools = tools
	}
	close(s.refreshing)
	s.refreshing, s.refreshed, s.failure = nil, time.Now(), err
}

func (s *mcpServer) reconnect() ([]remoteTool, error) {
	session, err := s.dial()
	if err != nil {
		return nil, err
	}
	tools, err := s.list(session)
	if err != nil {
		_ = session.Close() // The listing's error says more.
		return nil, err
	}
	s.mu.Lock()
	s.session = session
	s.mu.Unlock()
	s.work.Go(func() { s.watch(session) })
	return tools, nil
}

// watch closes a session at the server's stop, and forgets it however it ends.
func (s *mcpServer) watch(session *mcp.ClientSession) {
	defer context.AfterFunc(s.life, func() { s.drop(session) })()
	_ = session.Wait() // Whatever the cause, the next use connects again.
	s.drop(session)
}

// drop gives up a session. Closing it waits for its calls, so that happens in the background.
func (s *mcpServer) drop(session *mcp.ClientSession) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session == session {
		s.session = nil
		s.work.Go(func() { _ = session.Close() })
	}
}
