package providers_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"weak"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/openai"
	"drover/internal/server/completions"
	"drover/test/wiretest"
)

// callOfSize prepares a streamed call to a server on loopback.
func callOfSize(t *testing.T, size int, handler http.HandlerFunc) *providers.Call {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	deployment := wiretest.Deployment(t, "compatible", "m")
	deployment.Provider.BaseURL = server.URL
	req := wiretest.Request(t, completions.Dialect, `{"model":"m","stream":true,"messages":[{"role":"user","content":"`+strings.Repeat("a", size)+`"}]}`)
	return wiretest.Prepare(t, openai.Codec, req, deployment)
}

func TestARefusalIsHeardFromAServerThatStopsReading(t *testing.T) {
	call := callOfSize(t, 16<<20, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 413 Content Too Large\r\nContent-Length: 0\r\n\r\n")
		<-t.Context().Done()
	})
	_, err := new(providers.Client).Do(t.Context(), call, "", &wiretest.Outcome{})
	if err == nil || chat.AsError(err).Status != http.StatusRequestEntityTooLarge {
		t.Errorf("got %v, want the upstream's 413", err)
	}
}

// onSend is a sink that runs a function for each chunk.
type onSend func()

func (f onSend) Send(*chat.Chunk) error { f(); return nil }
func (onSend) Flush() error             { return nil }

func TestAStreamDoesNotHoldTheBodyThatItSent(t *testing.T) {
	for _, size := range []int{32 << 10, 4 << 20} {
		call := callOfSize(t, size, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, `data: {"choices":[{"index":0,"delta":{"content":"hi"},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
		})
		sent, held := weak.Make(&call.Body.Bytes()[0]), true
		_, err := new(providers.Client).Do(t.Context(), call, "", onSend(func() {
			// A pool keeps a buffer through one collection.
			runtime.GC()
			runtime.GC()
			held = sent.Value() != nil
		}))
		if err != nil || held {
			t.Errorf("%d bytes: held %t, error %v", size, held, err)
		}
	}
}
