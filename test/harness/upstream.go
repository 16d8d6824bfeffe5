package harness

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// Seen is a request that an upstream received.
type Seen struct {
	*http.Request
	// Text is the body, and JSON the same parsed.
	Text string
	JSON gjson.Result
	// Number counts the upstream's requests from 0.
	Number int
}

// Answer is what an upstream does with a request.
type Answer func(http.ResponseWriter, *Seen)

// Upstream is a scripted server on loopback.
type Upstream struct {
	URL string

	mu   sync.Mutex
	seen []*Seen
}

// NewUpstream gives the answers in turn, and then the last one again and again. It speaks TLS and HTTP/2.
func NewUpstream(t testing.TB, answers ...Answer) *Upstream {
	return startUpstream(t, ServeTLS, answers)
}

// NewPlainUpstream is like NewUpstream over HTTP/1.1 without TLS.
func NewPlainUpstream(t testing.TB, answers ...Answer) *Upstream {
	return startUpstream(t, ServePlain, answers)
}

func startUpstream(t testing.TB, serve func(testing.TB, http.Handler) string, answers []Answer) *Upstream {
	u := &Upstream{}
	u.URL = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		u.mu.Lock()
		text := string(body)
		seen := &Seen{Request: r, Text: text, JSON: gjson.Parse(text), Number: len(u.seen)}
		u.seen = append(u.seen, seen)
		u.mu.Unlock()
		answers[min(seen.Number, len(answers)-1)](w, seen)
	}))
	return u
}

// Seen returns the requests so far.
func (u *Upstream) Seen() []*Seen {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.seen)
}

// JSON answers with a status and a body. headers holds names and values in turn.
func JSON(status int, body string, headers ...string) Answer {
	return func(w http.ResponseWriter, _ *Seen) {
		w.Header().Set("Content-Type", "application/json")
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Events streams each text as an event's data, named by its "type" if it has one.
func Events(data ...string) Answer {
	return func(w http.ResponseWriter, _ *Seen) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range data {
			if name := gjson.Get(event, "type"); name.Exists() {
				fmt.Fprintf(w, "event: %s\n", name)
			}
			fmt.Fprintf(w, "data: %s\n\n", strings.ReplaceAll(event, "\n", " "))
			w.(http.Flusher).Flush()
		}
	}
}

// Until holds a request until release is closed or its caller leaves.
func Until(release <-chan struct{}) Answer {
	return func(_ http.ResponseWriter, seen *Seen) {
		select {
		case <-release:
		case <-seen.Context().Done():
		}
	}
}

// Reset breaks off a request: its connection, or in HTTP/2 its stream.
func Reset(http.ResponseWriter, *Seen) { panic(http.ErrAbortHandler) }

// Steps does several things with one request.
func Steps(steps ...Answer) Answer {
	return func(w http.ResponseWriter, seen *Seen) {
		for _, step := range steps {
			step(w, seen)
		}
	}
}
