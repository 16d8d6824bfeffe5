// Package tools runs the tools that the gateway hosts, HTTP endpoints and MCP
// servers, through the tool cache.
package tools

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/singleflight"

	"drover/internal/cache"
	"drover/internal/config"
	"drover/internal/schema"
	"drover/internal/telemetry"
)

// Runner offers and runs tools. It outlives reloads.
type Runner struct {
	// Cache also serves the tools that clients run.
	Cache *Cache

	telemetry *telemetry.Telemetry
	checker   *schema.Checker
	transport *http.Transport
	flights   singleflight.Group
	calls     *prometheus.CounterVec
	running   *slots

	// life ends with Close, and all calls with it.
	life context.Context
	end  context.CancelFunc

	// servers is replaced whole by Update.
	servers  atomic.Pointer[map[string]*mcpServer]
	stopping sync.WaitGroup
}

// NewRunner returns a Runner, and starts cfg's MCP servers in the background.
func NewRunner(cfg *config.Config, results *cache.Tools, observer *telemetry.Telemetry) *Runner {
	r := &Runner{telemetry: observer, checker: schema.NewChecker(), transport: newTransport(), running: newSlots(maxRunning)}
	r.Cache = &Cache{store: results, checker: r.checker, Counts: newCounts(observer)}
	r.calls = promauto.With(observer.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "gateway_tool_calls_total", Help: "Calls to gateway-run tools. An MCP tool that is not listed counts under its server's name.",
	}, []string{"tool", "outcome"})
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
