package providers

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// origin is what decides a transport.
type origin struct {
	baseURL string
	connect time.Duration
}

// transport returns the provider's pool of connections.
func (c *Client) transport(provider *Provider) http.RoundTripper {
	if provider.Kind.Simulation != nil {
		return provider.Kind.Simulation
	}
	if c.Transport != nil {
		return c.Transport
	}
	o := origin{provider.BaseURL, provider.Timeouts.Connect}
	t, ok := c.transports.Load(o)
	if !ok {
		t, _ = c.transports.LoadOrStore(o, newTransport(o.connect))
	}
	return t.(http.RoundTripper)
}

func newTransport(connect time.Duration) *http.Transport {
	dialer := net.Dialer{Timeout: connect}
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return newBatchConn(conn), nil
	}
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dial,
		TLSHandshakeTimeout: connect,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		DisableCompression:  true,
		MaxIdleConns:        1024,
		MaxIdleConnsPerHost: 1024,
		IdleConnTimeout:     90 * time.Second,
	}
}

// sentBody is a request body that knows whether the upstream began to take it,
// and whether the transport is done with its bytes.
type sentBody struct {
	call   *Call
	reader bytes.Reader
	data   []byte
	// form, if set, is read in place of data.
	form        io.Reader
	taken, done atomic.Bool
	// copied is set once net/http has asked for a second reader, whose end is not tracked.
	copied atomic.Bool
}

func (b *sentBody) Read(p []byte) (int, error) {
	b.taken.Store(true)
	if b.form != nil {
		return b.form.Read(p)
	}
	n, err := b.reader.Read(p)
	if b.reader.Len() == 0 {
		b.reader.Reset(nil)
		b.done.Store(true)
	}
	return n, err
}

// release leaves the reader alone, since net/http may still be reading its end.
func (b *sentBody) release() {
	b.data = nil
	b.call.releaseBody()
}

func (b *sentBody) Close() error { return nil }

// again lets net/http resend a request that a closing connection never took.
func (b *sentBody) again() (io.ReadCloser, error) {
	b.copied.Store(true)
	b.taken.Store(true)
	if b.form != nil {
		form, _ := b.call.form.open()
		return io.NopCloser(form), nil
	}
	return io.NopCloser(bytes.NewReader(b.data)), nil
}

// free reports whether net/http has read the bytes, and cannot read them again.
func (b *sentBody) free() bool { return b.done.Load() && !b.copied.Load() }
