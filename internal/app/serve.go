package app

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"drover/internal/chat"
	"drover/internal/config"
)

// errShutDown ends the requests that outlast the drain.
var errShutDown = chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the gateway shut down before the reply was finished")

func (a *app) serve(ctx context.Context, cfg *config.Config) error {
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return fmt.Errorf("%w; --listen chooses another address", err)
	}
	defer listener.Close()
	a.server.Loopback = listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	if err := a.ensureKeys(ctx, cfg); err != nil {
		return err
	}
	if cfg.Certificate != nil {
		listener = tls.NewListener(listener, a.tlsConfig(cfg.Certificate))
	}

	requests, cutShort := context.WithCancelCause(context.Background())
	defer cutShort(nil)
	failed := make(chan error, 2)
	if cfg.MetricsListen != "" {
		metrics := a.newHTTPServer(requests, metricsOnly(a.server.Telemetry.Handler()))
		metricsListener, err := net.Listen("tcp", cfg.MetricsListen)
		if err != nil {
			return fmt.Errorf("metrics.listen: %w", err)
		}
		defer metrics.Close()
		a.Log.Info("serving metrics", "address", metricsListener.Addr().String())
		go func() { failed <- metrics.Serve(metricsListener) }()
	}
	gateway := a.newHTTPServer(requests, a.server.Handler())
	go func() { failed <- gateway.Serve(listener) }()
	a.announce(cfg, listener.Addr())

	for {
		select {
		case <-a.Reloads:
			_ = a.reload(ctx) // It logs its own failure.
		case err := <-failed:
			return err
		case <-ctx.Done():
			a.drain(gateway, cutShort)
			return nil
		}
	}
}

// tlsConfig serves the certificate of the latest reload. It offers HTTP/1.1 alone: in HTTP/2
// a write deadline also fires between writes, and would cut a stream whose model is thinking.
func (a *app) tlsConfig(first *tls.Certificate) *tls.Config {
	return &tls.Config{
		NextProtos: []string{"http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			return cmp.Or(a.access.Snapshot().Config.Certificate, first), nil
		},
	}
}

// newHTTPServer sets no WriteTimeout, which would cut long streams.
func (a *app) newHTTPServer(requests context.Context, handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(a.Log.Handler(), slog.LevelWarn),
	}
}

func metricsOnly(metrics http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)
	return mux
}

// drain lets open requests finish. The port stays open for the first moments, so that /readyz can say no
// and requests already on their way are not reset. Open any longer, it would take calls that must be cut short.
func (a *app) drain(gateway *http.Server, cutShort context.CancelCauseFunc) {
	const (
		lastCall = 5 * time.Second
		// grace lets the requests that were cut short write their records and errors.
		grace = 5 * time.Second
	)
	a.server.Drain()
	gateway.SetKeepAlivesEnabled(false)
	a.Log.Info("draining", "requests", a.server.Open())
	limit := a.access.Snapshot().Config.Timeouts.Drain
	defer time.AfterFunc(limit, func() { cutShort(errShutDown) }).Stop()
	ctx, cancel := context.WithTimeout(context.Background(), limit+grace)
	defer cancel()
	a.awaitRequests(min(lastCall, limit/2))
	if gateway.Shutdown(ctx) != nil {
		_ = gateway.Close() // The process is about to end.
		// Only now are those free to write their records whose clients had stopped reading.
		a.awaitRequests(grace)
	}
}

// awaitRequests returns once no request is open, or at the timeout.
func (a *app) awaitRequests(timeout time.Duration) {
	for deadline := time.Now().Add(timeout); a.server.Open() > 0 && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
}
