package server

import (
	"net/http"
	"time"
)

// limitWrites gives a client timeouts.client to take a reply, from its first byte.
// A stream moves that deadline on as it goes.
func (s *Server) limitWrites(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(&deadlineWriter{ResponseWriter: w, writeTimeout: s.Access.Snapshot().Config.Timeouts.Client}, r)
	})
}

type deadlineWriter struct {
	http.ResponseWriter
	writeTimeout time.Duration
	begun        bool
}

func (w *deadlineWriter) Write(p []byte) (int, error) {
	if !w.begun {
		w.begun = true
		_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(w.writeTimeout)) // A dead connection fails its write.
	}
	return w.ResponseWriter.Write(p)
}

// Unwrap lets an http.ResponseController reach the connection.
func (w *deadlineWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
