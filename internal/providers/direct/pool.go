package direct

import (
	"bufio"
	"cmp"
	"context"
	"net"
	"net/http"
	"slices"
	"time"
)

func (t *Transport) connect(ctx context.Context, req *http.Request) (*conn, error) {
	for c := t.takeIdle(); c != nil; c = t.takeIdle() {
		if stillOpen(c.Conn) {
			return c, nil
		}
		_ = c.Close()
	}
	socket, err := t.Dialer.DialContext(ctx, "tcp", net.JoinHostPort(req.URL.Hostname(), cmp.Or(req.URL.Port(), "80")))
	if err != nil {
		return nil, err
	}
	return newConn(socket), nil
}

func newConn(socket net.Conn) *conn {
	c := &conn{Conn: socket}
	c.limit.R = socket
	c.in = bufio.NewReader(&c.limit)
	return c
}

func (t *Transport) takeIdle() *conn {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := len(t.idle) - 1
	if last < 0 {
		return nil
	}
	c := t.idle[last]
	t.idle = slices.Delete(t.idle, last, last+1)
	return c
}

func (t *Transport) keep(c *conn) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.idle) == maxIdle {
		return false
	}
	c.idleSince = time.Now()
	if t.idle = append(t.idle, c); !t.sweeping {
		t.sweeping = true
		time.AfterFunc(sweepEvery, t.sweep)
	}
	return true
}

const sweepEvery = time.Second

// sweep closes the idle connections that are old or that the server has closed, since no goroutine watches them.
func (t *Transport) sweep() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.idle = slices.DeleteFunc(t.idle, func(c *conn) bool {
		stale := time.Since(c.idleSince) > idleTimeout || !stillOpen(c.Conn)
		if stale {
			_ = c.Close()
		}
		return stale
	})
	if t.sweeping = len(t.idle) > 0; t.sweeping {
		time.AfterFunc(sweepEvery, t.sweep)
	}
}
