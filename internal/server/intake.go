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

// intake counts the open requests that have bodies, and their bytes.
type intake struct {
	requests, bytes atomic.Int64
}

// meter bounds the time that a body may take to arrive, and counts it while its request is open.
func (s *Server) meter(next http.Handler) http.Handler {
	in := &s.intake
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength == 0 {
			next.ServeHTTP(w, r)
			return
		}
		// net/http lifts the deadline once the body is read, and a dead connection fails its read.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(s.Config().Timeouts.Client))
		// To keep the connection, net/http would hold a refusal back until the rest of the body had come.
		w.Header()["Connection"] = closeConnection
		body := &meteredBody{ReadCloser: r.Body, intake: in, counted: bytesPerRequest, reply: w.Header()}
		in.requests.Add(1)
		in.bytes.Add(body.counted)
		defer func() {
			in.requests.Add(-1)
			in.bytes.Add(-body.counted)
			r.Body = body.ReadCloser // net/http looks at its own type to decide whether to keep the connection.
		}()
		r.Body = body
		next.ServeHTTP(w, r)
	})
}

// meteredBody counts bytes as they arrive, so a client that only announces a large body takes up nothing.
type meteredBody struct {
	io.ReadCloser
	intake  *intake
	counted int64
	// reply closes the connection until the body has been read.
	reply http.Header
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.counted += int64(n); b.intake.bytes.Add(int64(n)) > maxBytesInFlight {
		return n, errOverloaded
	}
	if errors.Is(err, io.EOF) {
		delete(b.reply, "Connection")
	}
	return n, err
}
