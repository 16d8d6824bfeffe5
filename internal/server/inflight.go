package server

import (
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// maxBytesInFlight bounds the bodies of all open requests together, and so the gateway's memory.
	maxBytesInFlight = 512 << 20
	// bytesPerRequest is what an open request counts as before its body.
	bytesPerRequest = 16 << 10
)

var (
	errOverloaded   = errors.New("too many bytes in flight")
	closeConnection = []string{"close"}
)

// inFlight counts the open requests that have bodies, and their bytes.
type inFlight struct {
	requests, bytes atomic.Int64
}

// meter bounds the time that a body may take to arrive, and counts it while its request is open.
func (s *Server) meter(next http.Handler) http.Handler {
	open := &s.inFlight
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength == 0 {
			next.ServeHTTP(w, r)
			return
		}
		// net/http lifts the deadline once the body is read, and a dead connection fails its read.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(s.Access.Snapshot().Config.Timeouts.Client))
		// To keep the connection, net/http would hold a refusal back until the rest of the body had come.
		w.Header()["Connection"] = closeConnection
		body := &meteredBody{ReadCloser: r.Body, inFlight: open, counted: bytesPerRequest, reply: w.Header()}
		open.requests.Add(1)
		open.bytes.Add(body.counted)
		defer func() {
			open.requests.Add(-1)
			open.bytes.Add(-body.counted)
			r.Body = body.ReadCloser // net/http looks at its own type to decide whether to keep the connection.
		}()
		r.Body = body
		next.ServeHTTP(w, r)
	})
}

// meteredBody counts bytes as they arrive, so a client that only announces a large body takes up nothing.
type meteredBody struct {
	io.ReadCloser
	inFlight *inFlight
	counted  int64
	// reply closes the connection until the body has been read.
	reply http.Header
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.counted += int64(n)
	total := b.inFlight.bytes.Add(int64(n))
	if total > maxBytesInFlight {
		return n, errOverloaded
	}
	if errors.Is(err, io.EOF) {
		delete(b.reply, "Connection")
	}
	return n, err
}
