//go:build unix

package direct

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

type text struct{ *strings.Reader }

func (b text) Take() []byte {
	data, _ := io.ReadAll(b.Reader)
	return data
}

func (text) Release() {}

func (text) Close() error { return nil }

func post(ctx context.Context, transport *Transport, url, body string) (string, error) {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, text{strings.NewReader(body)})
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	return string(reply), err
}

func TestAConnectionIsReusedUntilTheServerClosesIt(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, r.URL.RawQuery+string(body)+r.RemoteAddr)
	}))
	defer server.Close()
	transport := &Transport{}
	ask := func() string {
		reply, err := post(t.Context(), transport, server.URL+"?q", "body")
		if err != nil || !strings.HasPrefix(reply, "qbody") {
			t.Fatalf("got %q and %v", reply, err)
		}
		return reply
	}
	first := ask()
	if second := ask(); second != first {
		t.Errorf("%s, then %s: want one connection", first, second)
	}
	server.CloseClientConnections()
	for stillOpen(transport.idle[0].Conn) { // The close takes a moment to arrive.
		continue
	}
	if third := ask(); third == first {
		t.Error("the closed connection was used again")
	}
}

func TestCancellingClosesTheConnection(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	closed := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		cancel()
		<-r.Context().Done()
		close(closed)
	}))
	defer server.Close()
	if _, err := post(ctx, &Transport{}, server.URL, ""); err == nil {
		t.Error("a cancelled request succeeded")
	}
	<-closed
}

func TestAHeadWithoutEndIsAnError(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Long", strings.Repeat("x", 2*maxHead))
	}))
	defer server.Close()
	if _, err := post(t.Context(), &Transport{}, server.URL, ""); err == nil {
		t.Error("the head was accepted")
	}
}
