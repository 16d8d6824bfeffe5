package test

import (
	"bytes"
	"fmt"
	"io"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

// agentModels are the models of serveAgents. The provider of each but plain wants its thinking back.
var agentModels = []string{"plain", "reasoner", "bound", "gemini"}

// serveAgents starts a gateway with agentModels, each at $1 and $2 a million tokens, behind which one model answers.
func serveAgents(t *testing.T, more string, model fake.Model) (*harness.Gateway, map[string]*harness.Upstream) {
	t.Helper()
	up := map[string]*harness.Upstream{
		"plain": harness.NewUpstream(t, fake.OpenAI(model)), "reasoner": harness.NewUpstream(t, fake.Responses(model)),
		"bound": harness.NewUpstream(t, fake.AnthropicBinding(model)), "gemini": harness.NewUpstream(t, fake.Gemini(model)),
	}
	return harness.Start(t, `
retry: {base_delay: 1ms}
providers:
  - {name: a, type: openai, base_url: %[2]q, api_key: %[1]s}
  - {name: b, type: openai, base_url: %[3]q, api_key: %[1]s}
  - {name: c, type: anthropic, base_url: %[4]q, api_key: %[1]s}
  - {name: d, type: gemini, base_url: %[5]q, api_key: %[1]s}
models:
  - {name: plain, provider: a, upstream_model: gpt-5-mini, api: chat, %[6]s}
  - {name: reasoner, provider: b, upstream_model: gpt-6.1-sol, api: responses, %[6]s}
  - {name: bound, provider: c, upstream_model: claude-sonnet-5-5, %[6]s}
  - {name: gemini, provider: d, upstream_model: gemini-3.8-flash, %[6]s}
%[7]s`, fake.APIKey, up["plain"].URL, up["reasoner"].URL, up["bound"].URL+"/v1", up["gemini"].URL,
		"context_window: 16000, price: {input: 1, cached_input: 1, output: 2}", more), up
}

// eachAgent runs a test for every one of agentModels, in every dialect, whole and streamed.
func eachAgent(t *testing.T, test func(t *testing.T, model, dialect string, stream bool)) {
	for _, model := range agentModels {
		eachClient(t, model, func(t *testing.T, dialect string, stream bool) { test(t, model, dialect, stream) })
	}
}

// adding returns a way to a gateway that adds members to each request's body, for SDKs that have no field for them.
func adding(t *testing.T, g *harness.Gateway, members string) *harness.Gateway {
	target, _ := url.Parse(g.URL)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		body, _ := io.ReadAll(r.In.Body)
		body = append([]byte("{"+members+","), body[1:]...)
		r.SetURL(target)
		r.Out.Body, r.Out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}})
	t.Cleanup(proxy.Close)
	through := *g
	through.URL = proxy.URL
	return &through
}

// calling is a turn that makes one call.
func calling(name, arguments string) fake.Turn {
	return fake.Turn{Calls: []fake.Call{{Name: name, Arguments: arguments}}}
}

// forecaster asks for the weather in the first thing that it was told, and then tells the results.
func forecaster(c *fake.Conversation) fake.Turn {
	if len(c.Results) == 0 {
		return calling("weather", fmt.Sprintf(`{"city":%q}`, c.Said[0]))
	}
	return fake.Turn{Text: strings.Join(c.Results, " ")}
}

const (
	weatherTool = `,"tools":[{"type":"function","function":{"name":"weather","parameters":{"type":"object","properties":{"city":{"type":"string"}}}}}]`
	firstCall   = "choices.0.message.tool_calls.0"
	replyText   = "choices.0.message.content"
	cacheHeader = "header:x-gateway-cache"
	modelHeader = "header:x-gateway-model"
)

// continued adds to a Chat request the message of its reply, and then more messages.
func continued(request string, reply *harness.Reply, messages ...string) string {
	end := strings.Index(request, `"messages":`)
	list := (&harness.Reply{Body: request}).Get("messages").Raw
	end += len(`"messages":`) + len(list) - 1
	return request[:end] + "," + strings.Join(append([]string{reply.Get("choices.0.message").Raw}, messages...), ",") + request[end:]
}

// answered is continued with a result for the reply's first call.
func answered(request string, reply *harness.Reply, result string) string {
	return continued(request, reply, fmt.Sprintf(`{"role":"tool","tool_call_id":%q,"content":%q}`, reply.Get(firstCall+".id").Str, result))
}

func userSays(text string) string { return fmt.Sprintf(`{"role":"user","content":%q}`, text) }

// wantSteps checks the kinds of a request's steps in the ledger.
func wantSteps(t *testing.T, record *harness.Reply, want string) {
	t.Helper()
	var kinds []string
	for _, kind := range record.Get("steps.#.type").Array() {
		kinds = append(kinds, kind.Str)
	}
	if got := strings.Join(kinds, " "); got != want {
		t.Errorf("the steps are %q, want %q, in %s", got, want, record.Body)
	}
}

// metricValue reads one series, such as name{label="value"}.
func metricValue(g *harness.Gateway, series string) float64 {
	_, rest, _ := strings.Cut(g.Admin("GET", "/metrics", "").Body, "\n"+series+" ")
	line, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseFloat(line, 64)
	return value
}
