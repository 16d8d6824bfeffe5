// Package tools runs the tools that the gateway hosts, HTTP endpoints and MCP
// servers, through the tool cache.
package tools

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"drover/internal/cache"
	"drover/internal/config"
	"drover/internal/schema"
	"drover/internal/telemetry"
)

// Runner offers and runs tools. It outlives reloads.
type Runner struct {
	cache     *cache.Tools
	telemetry *telemetry.Telemetry
	checker   *schema.Checker
	transport *http.Transport
	flights   singleflight.Group
	counts    counts
	// running bounds the calls in flight, of all requests together.
	running *semaphore.Weighted

	// life ends with Close, and all calls with it.
	life context.Context
	end  context.CancelFunc

	// servers is replaced whole by Update.
	servers  atomic.Pointer[map[string]*mcpServer]
	stopping sync.WaitGroup
}

// NewRunner returns a Runner, and starts cfg's MCP servers in the background.
func NewRunner(cfg *config.Config, results *cache.Tools, observer *telemetry.Telemetry) *Runner {
	r := &Runner{cache: results, telemetry: observer, checker: schema.NewChecker(), transport: newTransport(), running: semaphore.NewWeighted(maxRunning)}
	r.counts.register(observer.Registry)
	r.life, r.end = context.WithCancel(context.Background())
	r.servers.Store(&map[string]*mcpServer{})
	r.Update(cfg)
	return r
}

// Update starts cfg's new and changed MCP servers, and stops the old ones once
// their calls end. It does not wait, and must not overlap itself or Close.
func (r *Runner) Update(cfg *config.Config) {
	next := map[string]*mcpServer{}
	for _, settings := range cfg.MCPServers {
		s := r.server(settings.Name)
		if s == nil || !s.runs(settings) {
			s = startServer(r.life, settings, r.transport, r.telemetry.Log)
		}
		next[settings.Name] = s
	}
	for name, old := range *r.servers.Swap(&next) {
		if next[name] != old {
			r.stopping.Go(old.stop)
		}
	}
}

// Close ends the calls in flight, and waits for the MCP servers to stop.
func (r *Runner) Close() error {
	r.end()
	r.Update(&config.Config{})
	r.stopping.Wait()
	r.transport.CloseIdleConnections()
	return nil
}

func (r *Runner) server(name string) *mcpServer { return (*r.servers.Load())[name] }
