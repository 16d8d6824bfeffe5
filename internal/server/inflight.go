package server

import (
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"drover/internal/chat"
)

const (
	// bytesPerRequest is what an open request counts as before its body.
	bytesPerRequest = 16 << 10
	// bodyCopies counts a body as it came, and as it is sent upstream.
	bodyCopies = 2
	// spilledPerByte is how many bytes of an upload, which waits on disk, count as one of memory.
	spilledPerByte = 8
)

var closeConnection = []string{"close"}

// inFlight counts the open requests that have bodies, and their memory.
type inFlight struct {
	requests atomic.Int64
	shares   shares
}

// meter bounds the time that a body may take to arrive, and counts it while its request is open.
func (s *Server) meter(next http.Handler) http.Handler {
	open := &s.inFlight
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength == 0 {
			next.ServeHTTP(w, r)
			return
		}
		cfg := s.Access.Snapshot().Config
		// net/http lifts the deadline once the body is read, and a dead connection fails its read.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(cfg.Timeouts.Client))
		// To keep the connection, net/http would hold a refusal back until the rest of the body had come.
		w.Header()["Connection"] = closeConnection
		body := &meteredBody{ReadCloser: r.Body, maxHeld: cfg.OpenRequestBytes, reply: w.Header()}
		open.requests.Add(1)
		defer func() {
			open.requests.Add(-1)
			body.release()
			r.Body = body.ReadCloser // net/http looks at its own type to decide whether to keep the connection.
		}()
		r.Body = body
		next.ServeHTTP(w, r)
	})
}

// meteredBody counts bytes as they arrive, so a client that only announces a large body takes up little.
type meteredBody struct {
	io.ReadCloser
	// shares is nil until a client's key is known. No route reads a stranger's body, and the admin's are small.
	shares              *shares
	key                 string
	read, held, maxHeld int
	// spilled says that the body goes to disk as it is read.
	spilled bool
	// reply closes the connection until the body has been read.
	reply http.Header
}

// chargeTo makes a key's share pay for the memory of r.
func (f *inFlight) chargeTo(r *http.Request, key string) {
	if body := meterOf(r); body != nil {
		body.shares, body.key = &f.shares, key
	}
}

// meterOf returns nil for a request without a body.
func meterOf(r *http.Request) *meteredBody {
	body, _ := r.Body.(*meteredBody)
	return body
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.read += n
	if errors.Is(err, io.EOF) {
		delete(b.reply, "Connection")
	}
	held := bodyCopies * b.read
	if b.spilled {
		held = b.read / spilledPerByte
	}
	if refusal := b.hold(held); refusal != nil {
		return n, refusal
	}
	return n, err
}

// hold counts the request as so many bytes, unless it counts as more already. b may be nil.
func (b *meteredBody) hold(bytes int) *chat.Error {
	if b == nil || b.shares == nil || bytesPerRequest+bytes <= b.held {
		return nil
	}
	refusal := b.shares.take(b.key, bytesPerRequest+bytes-b.held, b.maxHeld)
	if refusal == nil {
		b.held = bytesPerRequest + bytes
	}
	return refusal
}

// spills says that the body will not be kept in memory. b may be nil.
func (b *meteredBody) spills() {
	if b != nil {
		b.spilled = true
	}
}

// HoldMore implements pipeline.Memory.
func (b *meteredBody) HoldMore(bytes int) *chat.Error {
	return b.hold(b.held - bytesPerRequest + bytes)
}

func (b *meteredBody) release() {
	if b.held > 0 {
		b.shares.release(b.key, b.held)
	}
}
