package harness

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// Reply is a gateway's answer, read to its end. Tests read JSON with gjson, and
// so independently of the gateway's own parser.
type Reply struct {
	Status int
	Header http.Header
	Body   string
	t      testing.TB
}

// Open sends a request with the gateway's Key, and leaves the reply unread.
// headers holds names and values in turn.
func (g *Gateway) Open(ctx context.Context, method, path, body string, headers ...string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, g.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+g.Key)
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	return http.DefaultClient.Do(req)
}

// Do sends a request and reads the reply. It may be called from any goroutine.
func (g *Gateway) Do(method, path, body string, headers ...string) *Reply {
	g.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	resp, err := g.Open(ctx, method, path, body, headers...)
	if err != nil {
		g.t.Errorf("%s %s: %v", method, path, err)
		return &Reply{t: g.t}
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		g.t.Errorf("%s %s: %v", method, path, err)
	}
	return &Reply{Status: resp.StatusCode, Header: resp.Header, Body: string(data), t: g.t}
}

// Post sends a client's POST.
func (g *Gateway) Post(path, body string, headers ...string) *Reply {
	g.t.Helper()
	return g.Do(http.MethodPost, path, body, headers...)
}

// Chat sends a Chat Completions request.
func (g *Gateway) Chat(body string, headers ...string) *Reply {
	g.t.Helper()
	return g.Post("/v1/chat/completions", body, headers...)
}

// Admin sends a request with the admin key.
func (g *Gateway) Admin(method, path, body string) *Reply {
	g.t.Helper()
	return g.Do(method, path, body, "Authorization", "Bearer "+AdminKey)
}

// Record waits for the ledger's record of the request that had this x-request-id.
func (g *Gateway) Record(header http.Header) (record *Reply) {
	g.t.Helper()
	Eventually(g.t, "the request is in the ledger", func() bool {
		record = g.Admin(http.MethodGet, "/admin/requests/"+header.Get("X-Request-Id"), "")
		return record.Status == http.StatusOK
	})
	return record
}

// Get reads a gjson path from the body.
func (r *Reply) Get(path string) gjson.Result { return gjson.Get(r.Body, path) }

// Want fails the test unless the reply has the status, and each gjson path in
// pairs has the text that follows it. A path such as "header:x-gateway-model" reads a header.
func (r *Reply) Want(status int, pairs ...string) *Reply {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("status %d, want %d: %.2000s", r.Status, status, r.Body)
	}
	for i := 0; i < len(pairs); i += 2 {
		got := r.Get(pairs[i]).String()
		if name, isHeader := strings.CutPrefix(pairs[i], "header:"); isHeader {
			got = r.Header.Get(name)
		}
		if got != pairs[i+1] {
			r.t.Errorf("%s is %q, want %q, in %.2000s", pairs[i], got, pairs[i+1], r.Body)
		}
	}
	return r
}

// Events returns the JSON data of a stream's events.
func (r *Reply) Events() (events []gjson.Result) {
	for line := range strings.Lines(r.Body) {
		if data, ok := strings.CutPrefix(line, "data: "); ok && gjson.Valid(data) {
			events = append(events, gjson.Parse(data))
		}
	}
	return events
}

// Joined joins what a gjson path finds in each of a stream's events.
func (r *Reply) Joined(path string) string {
	var text strings.Builder
	for _, event := range r.Events() {
		text.WriteString(event.Get(path).String())
	}
	return text.String()
}
