// Package redisconn connects to Redis, and keeps anybody from waiting on it while it is down.
package redisconn

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// Prefix starts the names of keys that scripts use together. Its hash tag keeps them on one Cluster node.
	Prefix = "{drover}:"

	// probeKey is not the first release's, by whose key its replicas are noticed.
	probeKey   = Prefix + "probe:2"
	probeEvery = 500 * time.Millisecond
)

var errTooOld = errors.New("the server at redis.url has no GETEX: the gateway needs Redis 6.2 or later, or Valkey")

// Conn is a connection to one server, a Sentinel group or a Cluster. After a
// command fails, the others fail at once with ErrDown until a probe succeeds.
type Conn struct {
	Client redis.UniversalClient
	Log    *slog.Logger

	timeout time.Duration
	down    atomic.Bool
	// answered spares a busy server the next probe.
	answered atomic.Bool
	stop     context.CancelFunc
	probing  sync.WaitGroup
}

// Open connects, trusting authorities for TLS, or the system's if that is nil.
// A server that cannot be reached is an outage, not an error. One that is too old is.
func Open(rawURL string, authorities *x509.CertPool, log *slog.Logger) (*Conn, error) {
	redis.SetLogger(libraryLog{log})
	s, err := parse(rawURL)
	if err != nil {
		return nil, fmt.Errorf("redis.url %w", err)
	}
	if s.secure != nil {
		s.secure.RootCAs = authorities
	}
	client := s.connect()
	c := &Conn{Client: client, timeout: s.timeout, Log: log}
	client.AddHook(guard{c})
	var ctx context.Context
	ctx, c.stop = context.WithCancel(context.Background())
	if err := c.probe(); errors.Is(err, errTooOld) {
		c.stop()
		return nil, errors.Join(err, client.Close())
	}
	c.probing.Go(func() { c.watch(ctx) })
	return c, nil
}

// Up reports whether Redis is being used.
func (c *Conn) Up() bool { return !c.down.Load() }

// Close ends the probing and the connections.
func (c *Conn) Close() error {
	c.stop()
	c.probing.Wait()
	return c.Client.Close()
}

func (c *Conn) watch(ctx context.Context) {
	for ticks := time.Tick(probeEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			// One node's answers say nothing of a Cluster's others.
			if _, cluster := c.Client.(*redis.ClusterClient); !c.answered.Swap(false) || !c.Up() || cluster {
				_ = c.probe() // It logs what changes.
			}
		}
	}
}

// probe writes, since a server that is full or read-only still answers PING.
func (c *Conn) probe() error {
	ctx, cancel := c.guarded(context.Background())
	defer cancel()
	err := c.pingMasters(ctx)
	if err == nil {
		err = c.Client.Set(ctx, probeKey, "", time.Minute).Err()
	}
	if err == nil { // The newest command in use.
		err = c.Client.GetEx(ctx, probeKey, time.Minute).Err()
		if err != nil && strings.Contains(err.Error(), "unknown command") {
			err = errTooOld
		}
	}
	if err != nil {
		c.Failed(err)
	} else if c.down.Swap(false) {
		c.Log.Info("Redis is back")
	}
	return err
}

// Failed starts an outage. A command on Client that fails does so by itself.
func (c *Conn) Failed(err error) {
	if !c.down.Swap(true) {
		c.Log.Error("Redis is unavailable", "error", err)
	}
}

// libraryLog takes go-redis's messages, which repeat on every probe of an outage.
type libraryLog struct{ log *slog.Logger }

func (l libraryLog) Printf(ctx context.Context, format string, args ...any) {
	l.log.DebugContext(ctx, "go-redis", "message", fmt.Sprintf(format, args...))
}
