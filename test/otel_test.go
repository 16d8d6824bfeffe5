package test

import (
	"compress/gzip"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"drover/test/fake"
	"drover/test/harness"
)

const (
	callersTrace = "4bf92f3577b34da6a3ce929d0e0e4736"
	callersSpan  = "00f067aa0ba902b7"
	sampled      = "00-" + callersTrace + "-" + callersSpan + "-01"
)

// otlpReceiver collects spans, after answering its first exports with the statuses in refusals.
type otlpReceiver struct {
	url      string
	mu       sync.Mutex
	refusals []int
	last     *http.Request
	data     otlp.TracesData
}

func newOTLPReceiver(t *testing.T, refusals ...int) *otlpReceiver {
	o := &otlpReceiver{refusals: refusals}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.last = r; len(o.refusals) > 0 {
			w.WriteHeader(o.refusals[0])
			o.refusals = o.refusals[1:]
		} else if err := o.take(r); err != nil {
			t.Errorf("an export cannot be read: %v", err)
		}
	}))
	t.Cleanup(server.Close)
	o.url = server.URL
	return o
}

func (o *otlpReceiver) take(r *http.Request) (err error) {
	body := r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return err
		}
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	return proto.UnmarshalOptions{Merge: true}.Unmarshal(data, &o.data)
}

// spansAtExit stops the gateway, which exports what it holds, and returns all spans in the order of their starts.
func (o *otlpReceiver) spansAtExit(t *testing.T, g *harness.Gateway, names ...string) (spans []*otlp.Span) {
	t.Helper()
	g.Signal(syscall.SIGTERM)
	if status := g.Wait(); status != 0 {
		t.Fatalf("exit status %d:\n%s", status, g.Log())
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, batch := range o.data.ResourceSpans {
		spans = append(spans, batch.ScopeSpans[0].Spans...)
	}
	slices.SortFunc(spans, func(a, b *otlp.Span) int { return int(a.StartTimeUnixNano - b.StartTimeUnixNano) })
	var got []string
	for _, span := range spans {
		got = append(got, span.Name)
	}
	if !slices.Equal(got, names) {
		t.Fatalf("the spans are %q, want %q\n%s", got, names, g.Log())
	}
	return spans
}

// wantAttributes takes names and values in turn. An empty value is no attribute.
func wantAttributes(t *testing.T, owner proto.Message, pairs ...string) {
	t.Helper()
	text := protojson.Format(owner)
	for pair := range slices.Chunk(pairs, 2) {
		if got := gjson.Get(text, fmt.Sprintf(`attributes.#(key==%q).value.*.@ugly`, pair[0])).String(); got != pair[1] {
			t.Errorf("%s is %q, want %q", pair[0], got, pair[1])
		}
	}
}

func serveTraced(t *testing.T, env []string, config string, args ...any) *harness.Gateway {
	g := harness.New(t, env, "--config", "gateway.yaml")
	g.Configure(config, args...)
	g.Run()
	return g
}

func TestSpansJoinTheCallersTraceAndGoOnToUpstreams(t *testing.T) {
	t.Parallel()
	receiver, tool := newOTLPReceiver(t), harness.NewUpstream(t, harness.JSON(200, `"private result"`))
	up := harness.NewUpstream(t, isOverloaded, fake.OpenAI(forecaster))
	g := serveTraced(t, []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + receiver.url + "/"},
		"providers: [{name: up, type: compatible, base_url: %q, api_key: %s}]\nretry: {base_delay: 1ms}\nlog: {bodies: true}\n"+oneModel+hostedWeather,
		up.URL, fake.APIKey, tool.URL)
	reply := g.Chat(question("m", "private words", `,"temperature":0,"max_tokens":99,`+runsWeather),
		"Traceparent", sampled, "Tracestate", "shop=1", "Baggage", "customer=private", "X-Session-Id", "talk\xff").Want(200)

	spans := receiver.spansAtExit(t, g, "POST /v1/chat/completions", "chat m", "retry", "chat m", "execute_tool weather", "chat m")
	request, calls := spans[0], []*otlp.Span{spans[1], spans[3], spans[5]}
	if hex.EncodeToString(request.ParentSpanId) != callersSpan || request.Kind != otlp.Span_SPAN_KIND_SERVER {
		t.Errorf("want a server span under the caller's, got %v", request)
	}
	for _, span := range spans[1:] {
		if !slices.Equal(span.ParentSpanId, request.SpanId) || span.EndTimeUnixNano > request.EndTimeUnixNano {
			t.Errorf("%s lies outside the request's span", span.Name)
		}
	}
	wantParent := func(seen *harness.Seen, span *otlp.Span) {
		want := fmt.Sprintf("00-%s-%x-01", callersTrace, span.SpanId)
		if h := seen.Header; h.Get("Traceparent") != want || h.Get("Tracestate") != "shop=1" || h.Get("Baggage") != "" {
			t.Errorf("want the traceparent %s, the tracestate and no baggage, got %v", want, h)
		}
	}
	for i, call := range calls {
		wantParent(up.Seen()[i], call)
	}
	wantParent(tool.Seen()[0], request)

	wantAttributes(t, receiver.data.ResourceSpans[0].Resource, "service.name", "drover")
	wantAttributes(t, request, "http.response.status_code", "200", "gateway.request_id", reply.Header.Get("X-Request-Id"), "gateway.key", "agent",
		"gateway.attempts", "3", "gen_ai.conversation.id", "talk\uFFFD", "gen_ai.usage.input_tokens", "", "error.type", "")
	wantAttributes(t, calls[0], "error.type", "503", "gen_ai.usage.input_tokens", "")
	wantAttributes(t, calls[1], "gen_ai.operation.name", "chat", "gen_ai.provider.name", "up", "gen_ai.request.model", "m", "server.address", "127.0.0.1",
		"gen_ai.request.temperature", "0", "gen_ai.request.max_tokens", "99", "gen_ai.response.finish_reasons", `{"values":[{"stringValue":"tool_calls"}]}`)
	wantAttributes(t, spans[4], "gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", "weather")
	if all := receiver.data.String(); strings.Contains(all, "private") || strings.Contains(all, fake.APIKey) || receiver.last.URL.Path != "/v1/traces" {
		t.Errorf("want no bodies and no secrets, at /v1/traces; %s got %s", receiver.last.URL.Path, all)
	}
}

func TestSpansOfStreamsAndFailuresReachACollectorThatIsBusyAtFirst(t *testing.T) {
	t.Parallel()
	receiver, up := newOTLPReceiver(t, 503), harness.NewUpstream(t, streamsHello, saysHello, isOverloaded)
	g := serveTraced(t, []string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + receiver.url, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=" + receiver.url + "/own", "OTEL_SERVICE_NAME=edge",
		"OTEL_EXPORTER_OTLP_HEADERS=authorization=Basic%20a+b=, x-team = 7", "OTEL_EXPORTER_OTLP_COMPRESSION=gzip",
	}, oneProvider+oneModel+"retry: {max_attempts: 1}", up.URL)
	g.Post("/v1/messages", question("m", "Hi", `,"max_tokens":9`+streamed), "Traceparent", "garbled").Want(200)
	g.Chat(question("m", "Hi", ""), "Traceparent", strings.TrimSuffix(sampled, "1")+"0").Want(200)
	g.Chat(question("m", "Hi", "")).Want(503)
	g.Chat("{").Want(400)

	spans := receiver.spansAtExit(t, g, "POST /v1/messages", "chat m", "POST /v1/chat/completions", "chat m", "POST /v1/chat/completions")
	wantAttributes(t, receiver.data.ResourceSpans[0].Resource, "service.name", "edge")
	wantAttributes(t, spans[1], "gen_ai.request.stream", "true", "gen_ai.response.id", "c1", "gen_ai.response.model", "m",
		"gen_ai.usage.input_tokens", "10", "gen_ai.usage.output_tokens", "5", "gateway.cost_usd", "0.00002")
	wantAttributes(t, spans[2], "error.type", "upstream_error")
	wantAttributes(t, spans[4], "http.response.status_code", "400", "error.type", "")
	if len(spans[0].ParentSpanId) != 0 || len(spans[0].Events) != 1 || spans[2].Status.Code != otlp.Status_STATUS_CODE_ERROR {
		t.Errorf("want a new trace with its first token, and a failed one, got %v and %v", spans[0], spans[2])
	}
	if got := up.Seen()[1].Header.Get("Traceparent"); !strings.Contains(got, callersTrace) || !strings.HasSuffix(got, "-00") {
		t.Errorf("the trace that is not sampled went on as %q", got)
	}
	if r := receiver.last; r.URL.Path != "/own" || r.Header.Get("Authorization") != "Basic a+b=" || r.Header.Get("X-Team") != "7" {
		t.Errorf("the export went to %s with %v", r.URL.Path, r.Header)
	}
}

func TestACollectorThatRefusesSpansCostsOnlyAWarning(t *testing.T) {
	t.Parallel()
	receiver, up := newOTLPReceiver(t, 401), harness.NewUpstream(t, saysHello)
	g := serveTraced(t, []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + receiver.url}, oneProvider+oneModel, up.URL)
	g.Chat(question("m", "Hi", "")).Want(200)
	if receiver.spansAtExit(t, g); !strings.Contains(g.Log(), "it answered 401") {
		t.Errorf("the log lacks the cause:\n%s", g.Log())
	}
}

func TestNoSpansAndNoTraceparentLeaveWhenTracingIsOff(t *testing.T) {
	t.Parallel()
	for _, off := range []string{"OTEL_EXPORTER_OTLP_ENDPOINT=", "OTEL_SDK_DISABLED=TRUE", "OTEL_TRACES_EXPORTER=none"} {
		receiver, up := newOTLPReceiver(t), harness.NewUpstream(t, saysHello)
		g := serveTraced(t, []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + receiver.url, off}, oneProvider+oneModel, up.URL)
		g.Chat(question("m", "Hi", ""), "Traceparent", sampled).Want(200)
		if receiver.spansAtExit(t, g); lastSeen(up).Header.Get("Traceparent") != "" {
			t.Errorf("%s: the upstream got a traceparent", off)
		}
	}
}

func TestBadOTELVariablesAreNamedAndNotQuoted(t *testing.T) {
	t.Parallel()
	env := []string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=127.0.0.1:4317", "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=grpc", "OTEL_EXPORTER_OTLP_HEADERS=Authorization: Basic secret=",
		"OTEL_EXPORTER_OTLP_TIMEOUT=10s", "OTEL_EXPORTER_OTLP_COMPRESSION=zstd", "OTEL_EXPORTER_OTLP_CERTIFICATE=absent.pem", "OTEL_TRACES_EXPORTER=zipkin",
	}
	sh := shell{t, t.TempDir(), env}
	for _, failure := range []printed{sh.run(1, "serve", "--listen", "127.0.0.1:0"), sh.run(1, "check")} {
		for _, variable := range env {
			name, _, _ := strings.Cut(variable, "=")
			failure.says(name).hides("secret")
		}
	}
}
