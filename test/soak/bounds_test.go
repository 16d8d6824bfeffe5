//go:build soak

package soak

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"drover/test/harness"
)

// These bounds take thousands of connections, or a gigabyte, to reach: too much under the race detector.

const oneSlot = `providers: [{name: up, type: compatible, base_url: %q}]
models: [{name: m, provider: up, limits: {concurrency: 1, max_wait: 10m}}]
timeouts: {client: 10m}`

const question = `{"model":"m","messages":[{"role":"user","content":"go"}]}`

// occupy sends n requests, each on its own connection, and returns what hangs them all up.
func occupy(t *testing.T, g *harness.Gateway, n, length int, body string) (hangUp func()) {
	conns := make([]net.Conn, n)
	request := fmt.Sprintf("POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer any-key\r\nContent-Length: %d\r\n\r\n%s", length, body)
	for i := range conns {
		var err error
		if conns[i], err = net.Dial("tcp", strings.TrimPrefix(g.URL, "http://")); err == nil {
			_, err = io.WriteString(conns[i], request)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return func() {
		for _, conn := range conns {
			conn.Close()
		}
	}
}

func TestAFullQueueRefusesAtOnceAndEmpties(t *testing.T) {
	g := harness.Start(t, oneSlot, harness.NewUpstream(t, harness.Until(nil)).URL)
	hangUp := occupy(t, g, 1+4096, len(question), question)
	harness.Eventually(t, "the queue is full", func() bool { return g.Admin("GET", "/admin/limits", "").Get("models.0.waiting").Int() == 4096 })
	if reply := g.Chat(question).Want(429, "error.code", "rate_limit_exceeded"); !strings.Contains(reply.Body, "too many calls waiting") {
		t.Errorf("the refusal is %s", reply.Body)
	}
	hangUp()
	g.AwaitIdle()
}

func TestTooManyBytesInFlightAreRefusedUntilSomeLeave(t *testing.T) {
	g := harness.Start(t, oneSlot+"\nkeys: [{name: noisy, key: any-key}, {name: quiet, key: quiet-key}]", harness.NewUpstream(t, harness.Until(nil)).URL)
	// Counted twice, and with 16 KiB for each request, these come to a lone key's 360 MiB. Each lacks its last byte.
	const size = 30<<20 - 8<<10
	body := strings.Repeat(" ", size)
	hangUp := occupy(t, g, 6, size+1, body)
	// A probe any sooner could be the cause of their refusal.
	harness.Eventually(t, "the bodies are all read", func() bool { return stuckIn(g, "meteredBody") == 6 })
	g.Chat("{}").Want(503, "error.code", "overloaded", "header:retry-after", "1")
	g.Chat(body+"{}", "Authorization", "Bearer quiet-key").Want(400, "error.param", "model")
	g.Do("GET", "/healthz", "").Want(200)
	t.Logf("%.0f MiB resident", g.Metric("process_resident_memory_bytes")/(1<<20))
	hangUp()
	harness.Eventually(t, "a request is read again", func() bool { return g.Chat("{}").Status == 400 })
}

func TestStreamsThatNobodyReadsAreBilledAtShutdown(t *testing.T) {
	const streams, request = 50, `{"model":"m","stream":true,"messages":[{"role":"user","content":"go"}]}`
	event := harness.Events(`{"choices":[{"delta":{"content":"a"}}],"padding":"` + strings.Repeat("x", 64<<10) + `"}`)
	up := harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
		for seen.Context().Err() == nil {
			event(w, seen)
		}
	})
	g := harness.Start(t, `providers: [{name: up, type: compatible, base_url: %q}]
models: [{name: m, provider: up}]
timeouts: {client: 10m, drain: 100ms}`, up.URL)
	defer occupy(t, g, streams, len(request), request)()
	harness.Eventually(t, "every stream is held up", func() bool { return stuckIn(g, "(*responder).flush") == streams })
	g.Signal(syscall.SIGTERM)
	g.Wait()
	g.Run()
	harness.Eventually(t, "the spool has drained", func() bool { return drained(g) })
	g.Admin("GET", "/admin/usage", "").Want(200, "data.0.estimated_requests", fmt.Sprint(streams))
}

// stuckIn counts the goroutines that wait for the network inside a function.
func stuckIn(g *harness.Gateway, function string) (n int) {
	for stack := range strings.SplitSeq(g.Admin("GET", "/admin/profile/goroutine?debug=2", "").Body, "\n\n") {
		if strings.Contains(stack, "[IO wait") && strings.Contains(stack, function) {
			n++
		}
	}
	return n
}
