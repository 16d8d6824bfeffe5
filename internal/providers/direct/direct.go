// Package direct is an HTTP/1.1 client that stays on its caller's goroutine.
// net/http's passes each request between three, and each handover costs CPU.
// It serves only plain HTTP without a proxy: local models, sidecars and meshes.
package direct

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// MaxBody is about what a socket's buffers take. The reply is read only after the write,
// so a larger body would wait on a server that has refused it and stopped reading.
const MaxBody = 128 << 10

const (
	maxIdle     = 1024
	idleTimeout = 90 * time.Second
	// maxHead bounds a reply's status lines and headers.
	maxHead = 1 << 20
)

// Body is a request body that is already in memory.
type Body interface {
	// Take returns the bytes, which are not used after Release.
	Take() []byte
	// Release comes once they are written, so that they are not held while a model thinks.
	Release()
}

// Transport keeps connections to one address.
type Transport struct {
	Dialer net.Dialer

	mu sync.Mutex
	// idle has the most recently used connection last.
	idle     []*conn
	sweeping bool
}

type conn struct {
	net.Conn
	// limit ends a head that never ends, and is lifted for the body.
	limit     io.LimitedReader
	in        *bufio.Reader
	head      bytes.Buffer
	idleSince time.Time
}

// RoundTrip sends a request whose body is a Body.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	c, err := t.connect(ctx, req)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = c.Close() })
	// A server may refuse a request and close before it has read it all, and its answer says why.
	writeErr := c.write(req)
	resp, err := c.readHead(req)
	if err != nil {
		stop()
		_ = c.Close()
		return nil, cmp.Or(writeErr, err)
	}
	resp.Body = &replyBody{Reader: resp.Body, transport: t, conn: c, stop: stop, reusable: writeErr == nil && !resp.Close}
	return resp, nil
}

func (c *conn) write(req *http.Request) error {
	lender := req.Body.(Body)
	defer lender.Release()
	body := lender.Take()
	c.head.Reset()
	for _, s := range [...]string{req.Method, " ", req.URL.RequestURI(), " HTTP/1.1\r\nHost: ", req.Host, "\r\nContent-Length: ", strconv.Itoa(len(body)), "\r\n"} {
		c.head.WriteString(s)
	}
	if err := req.Header.WriteSubset(&c.head, framing); err != nil {
		return err
	}
	c.head.WriteString("\r\n")
	_, err := (&net.Buffers{c.head.Bytes(), body}).WriteTo(c.Conn)
	return err
}

// framing lists the headers that only the transport may write.
var framing = map[string]bool{"Host": true, "Content-Length": true, "Transfer-Encoding": true, "Trailer": true}

func (c *conn) readHead(req *http.Request) (*http.Response, error) {
	c.limit.N = maxHead
	for {
		resp, err := http.ReadResponse(c.in, req)
		if err != nil || resp.StatusCode >= http.StatusOK {
			c.limit.N = 1 << 62
			return resp, err
		}
	}
}

// replyBody frees its connection for another request if it was read to its end.
type replyBody struct {
	io.Reader
	transport       *Transport
	conn            *conn
	stop            func() bool
	reusable, ended bool
}

func (b *replyBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.ended = errors.Is(err, io.EOF)
	return n, err
}

func (b *replyBody) Close() error {
	if b.stop() && b.reusable && b.ended && b.conn.in.Buffered() == 0 && b.transport.keep(b.conn) {
		return nil
	}
	return b.conn.Close()
}
