package test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"drover/test/harness"
	"drover/test/testservers"
)

// crowd is how many clients meet a fault at once, so that a leak for each stands out.
const crowd = 24

// transports starts an upstream in each way that the gateway can reach one. It returns the base URL and the gateway's variables.
var transports = map[string]func(*testing.T, harness.Answer) (string, []string){
	"plain": func(t *testing.T, answer harness.Answer) (string, []string) { //nolint:unparam // The proxy has variables.
		return harness.NewPlainUpstream(t, answer).URL, nil
	},
	"TLS": func(t *testing.T, answer harness.Answer) (string, []string) { //nolint:unparam // The proxy has variables.
		return harness.NewUpstream(t, answer).URL, nil
	},
	"proxy": func(t *testing.T, answer harness.Answer) (string, []string) {
		bypassed := harness.NewPlainUpstream(t, func(http.ResponseWriter, *harness.Seen) { t.Error("a call went round the proxy") })
		// Go uses no proxy for loopback, which it knows by name only in lower case.
		return strings.Replace(bypassed.URL, "127.0.0.1", "LOCALHOST", 1), []string{"HTTP_PROXY=" + harness.NewPlainUpstream(t, answer).URL}
	},
}

func startWith(t *testing.T, env []string, config string, args ...any) *harness.Gateway {
	t.Helper()
	g := harness.New(t, env, "--config", "gateway.yaml")
	g.Configure(config, args...)
	g.Run()
	return g
}

// watchForLeaks returns a wait until the gateway holds about as little as it does now.
func watchForLeaks(t *testing.T, g *harness.Gateway) (awaitNone func(after string)) {
	goroutines, files := g.Metric("go_goroutines"), g.Metric("process_open_fds")
	return func(after string) {
		t.Helper()
		g.AwaitIdle()
		harness.Eventually(t, "the goroutines and connections have gone after "+after, func() bool {
			return g.Metric("go_goroutines") < goroutines+crowd*3/4 && g.Metric("process_open_fds") < files+crowd*3/4
		})
	}
}

func together(n int, client func()) {
	var clients sync.WaitGroup
	for range n {
		clients.Go(client)
	}
	clients.Wait()
}

// writes sends a text at once, as so much of a body.
func writes(text string) harness.Answer {
	return func(w http.ResponseWriter, _ *harness.Seen) {
		_, _ = io.WriteString(w, text)
		w.(http.Flusher).Flush()
	}
}

// trickles sends a text again and again, until its caller leaves.
func trickles(text string) harness.Answer {
	return func(w http.ResponseWriter, seen *harness.Seen) {
		for ; seen.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			writes(text)(w, seen)
		}
	}
}

func TestAnUpstreamThatResetsStallsOrTricklesLeaksNothing(t *testing.T) {
	t.Parallel()
	const failed, silent = "the connection failed", "the upstream was silent"
	begins, stalls := harness.Events(helloChunk), harness.Until(nil)
	faults := []struct {
		name, model, more string
		answer            harness.Answer
		// want is in each client's error. Without it the clients give up.
		want string
	}{
		{"a reset before the head", "patient", "", harness.Reset, failed},
		{"a reset in a body", "patient", "", harness.Steps(writes(`{"id":`), harness.Reset), failed},
		{"a reset in a stream", "patient", streamed, harness.Steps(begins, harness.Reset), failed},
		{"a stall before the head", "hasty", streamed, stalls, silent},
		{"a stall in a body", "hasty", "", harness.Steps(writes(`{"id":`), stalls), silent},
		{"a stall in a stream", "hasty", streamed, harness.Steps(begins, stalls), silent},
		{"a trickled body", "patient", "", trickles(" "), ""},
		{"trickled comments", "patient", streamed, harness.Steps(harness.Events(), trickles(": wait\n\n")), ""},
		{"a trickled event", "patient", streamed, harness.Steps(begins, writes("data: "), trickles("x")), ""},
	}
	answers := map[string]harness.Answer{}
	for _, fault := range faults {
		answers[fault.name] = fault.answer
	}
	for name, start := range transports {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var open atomic.Int64
			url, env := start(t, func(w http.ResponseWriter, seen *harness.Seen) {
				open.Add(1)
				defer open.Add(-1)
				byQuestion(answers)(w, seen)
			})
			config := richKey + "retry: {max_attempts: 1}\n"
			if name == "TLS" {
				config += "redis: {lease: 1h, " + redisAt(testservers.Redis(t).PatientURL) + "}\n" // No lease ends to hide a leak.
			}
			g := startWith(t, env, `
providers: [{name: patient, type: compatible, base_url: %q}, {name: hasty, type: compatible, base_url: %[1]q, timeouts: {idle: 200ms}}]
models:
  - {name: patient, provider: patient, price: {input: 1, output: 2}, limits: {concurrency: %[2]d}}
  - {name: hasty, provider: hasty, price: {input: 1, output: 2}, limits: {concurrency: %[2]d}}
%s`, url, crowd, config)
			g.Record(g.Chat(question("patient", "go", "")).Want(200).Header)
			awaitNoLeak := watchForLeaks(t, g)

			for _, fault := range faults {
				ctx, hangUp := context.WithCancel(t.Context())
				var clients sync.WaitGroup
				for range crowd {
					clients.Go(func() {
						if got := lastWords(ctx, g, question(fault.model, fault.name, fault.more)); !strings.Contains(got, fault.want) || strings.Contains(got, `"stop"`) {
							t.Errorf("%s: the client got %s", fault.name, got)
						}
					})
				}
				if fault.want == "" {
					harness.Eventually(t, "every call has arrived", func() bool { return open.Load() == crowd })
					hangUp()
				}
				clients.Wait()
				hangUp()
				harness.Eventually(t, "the upstream's calls are closed after "+fault.name, func() bool { return open.Load() == 0 })
				awaitNoLeak(fault.name)
				g.Chat(question(fault.model, "go", "")) // A success, if it is in time, ends the model's bad run.
			}
			g.Chat(question("patient", "go", "")).Want(200)
		})
	}
}

// lastWords returns all that a client gets before its reply or its context ends. It keeps no connection.
func lastWords(ctx context.Context, g *harness.Gateway, body string) string {
	resp, err := g.Open(ctx, "POST", "/v1/chat/completions", body, "Connection", "close")
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	got, _ := io.ReadAll(resp.Body)
	return string(got)
}

func TestAClientThatStopsReadingHoldsItsUpstreamBackAndIsCutOff(t *testing.T) {
	t.Parallel()
	// socketBuffers is more than the kernel holds for two connections.
	const socketBuffers = 64 << 20
	var sent atomic.Int64
	event := `{"choices":[{"index":0,"delta":{"content":"a"}}],"padding":"` + strings.Repeat("x", 64<<10) + `"}`
	floods := func(w http.ResponseWriter, seen *harness.Seen) {
		for seen.Context().Err() == nil && sent.Add(int64(len(event))) < socketBuffers {
			harness.Events(event)(w, seen)
		}
	}
	long := harness.JSON(200, `{"choices":[{"message":{"content":"a"},"finish_reason":"stop"}],"padding":"`+strings.Repeat("x", 12<<20)+`"}`)
	g, _ := serve(t, oneModel+richKey+"timeouts: {client: 1s}", floods, long)
	for _, more := range []string{streamed, ""} {
		resp, err := g.Open(t.Context(), "POST", "/v1/chat/completions", question("m", "go", more))
		if err != nil {
			t.Fatal(err)
		}
		harness.Eventually(t, "no other request is being served", func() bool {
			return strings.Count(g.Admin("GET", "/admin/profile/goroutine?debug=2", "").Body, "serverHandler.ServeHTTP") == 1
		})
		if _, err := io.Copy(io.Discard, resp.Body); err == nil {
			t.Errorf("the reply to %q ended well", more)
		}
		resp.Body.Close()
		if g.Record(resp.Header).Get("cost_usd").Float() == 0 {
			t.Errorf("the reply to %q was free", more)
		}
	}
	if sent.Load() >= socketBuffers {
		t.Errorf("the gateway took %d bytes that it could not pass on", sent.Load())
	}
	g.AwaitIdle()
}

// sendRaw writes a text to a new connection, and returns all that comes before the gateway closes it.
func sendRaw(t *testing.T, g *harness.Gateway, text string) string {
	conn, err := net.Dial("tcp", strings.TrimPrefix(g.URL, "http://"))
	if err != nil {
		t.Error(err)
		return ""
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	_, _ = io.WriteString(conn, text)
	got, err := io.ReadAll(conn)
	if err != nil {
		t.Errorf("%v, after %q", err, got)
	}
	return string(got)
}

func TestABodyThatNeverComesTakesNoMemoryAndTimesOut(t *testing.T) {
	t.Parallel()
	g, up := serve(t, oneModel+richKey+"timeouts: {client: 1s}", saysHello)
	awaitNoLeak := watchForLeaks(t, g)
	allocated := g.Metric("go_memstats_alloc_bytes_total")
	const announced, chunked = "Content-Length: 30000000\r\n\r\n{", "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n"
	var clients sync.WaitGroup
	for _, tt := range []struct{ path, key, body, status string }{
		{"/v1/chat/completions", g.Key, announced, "408"},
		{"/v1/messages", g.Key, chunked, "408"},
		{"/v1/tool_cache/stock/set", g.Key, announced, "408"},
		{"/v1/chat/completions", "wrong-key", "Content-Length: 100\r\n\r\n", "401"},
		{"/mcp", g.Key, chunked, "4"},
		{"/admin/keys", harness.AdminKey, chunked, "4"},
	} {
		clients.Go(func() {
			together(crowd, func() {
				got := sendRaw(t, g, fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"+
					"Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n%s", tt.path, tt.key, tt.body))
				if !strings.HasPrefix(got, "HTTP/1.1 "+tt.status) {
					t.Errorf("%s answered %q, want %s", tt.path, got, tt.status)
				}
			})
		})
	}
	clients.Wait()
	if grown := g.Metric("go_memstats_alloc_bytes_total") - allocated; grown > 6*crowd<<20 {
		t.Errorf("the gateway allocated %.0f bytes, over 1 MiB a client", grown)
	}
	awaitNoLeak("bodies that never came")
	if len(up.Seen()) > 0 {
		t.Error("a call went upstream")
	}
	resp, err := g.Open(t.Context(), "POST", "/v1/chat/completions", question("m", "go", ""))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if resp.Close {
		t.Error("a request with its whole body lost its connection")
	}
}
