//go:build clients

package clients

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"drover/test/fake"
	"drover/test/harness"
	"drover/test/testservers"
)

const (
	clientKey = "test-client-key"
	// access holds the clients' key, and the aliases that docs/clients.md gives.
	access = `
keys: [{name: client, key: ` + clientKey + `, tools: ["*"]}]
aliases:
  - {name: "claude-*", to: auto}
  - {name: "gpt-*", to: auto}
  - {name: "gemini-*", to: auto}
`
)

// providers holds a fake for each provider type, and the name and settings of a model there.
var providers = map[string]struct {
	kind, path, model string
	serve             func(fake.Model) harness.Answer
}{
	"openai":     {"openai", "/v1", "gpt-4.1, api: chat", fake.OpenAI},
	"responses":  {"openai", "/v1", "gpt-6.1-sol", fake.Responses},
	"azure":      {"azure", "/openai/v1", "gpt-4.1, api: chat", fake.Azure},
	"anthropic":  {"anthropic", "/v1", "claude-sonnet-5-5", fake.Anthropic},
	"haiku":      {"anthropic", "/v1", "claude-haiku-4-5-20251001", fake.Anthropic},
	"gemini":     {"gemini", "/v1beta", "gemini-3.1-flash-lite", fake.Gemini},
	"deepseek":   {"deepseek", "/v1", "deepseek-flash", fake.DeepSeek},
	"compatible": {"compatible", "/v1", "mistral-large-latest, quirks: {no_stream_options: true}", fake.Mistral},
	"invoke":     {"bedrock, region: us-east-1", "", "'us.anthropic.claude-haiku-4-5-20251001-v1:0'", fake.Bedrock},
	"converse":   {"bedrock, region: us-east-1", "", "'us.amazon.nova-2-lite-v1:0', api: converse", fake.Bedrock},
	"vertex":     {"vertex, project: acme", "", "gemini-3.1-flash-lite", fake.Vertex},
	"rawpredict": {"vertex, project: acme", "", "claude-haiku-4-5@20251001", fake.Vertex},
}

// startFake returns a fake's base URL. A refusal fails the test, even if a retry hides it.
func startFake(t *testing.T, provider string, model fake.Model) string {
	p := providers[provider]
	return harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
		reply := httptest.NewRecorder()
		p.serve(model)(reply, seen)
		if reply.Code != http.StatusOK {
			t.Errorf("%s refused a request: %s", provider, reply.Body)
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	}).URL + p.path
}

// serve starts a gateway whose route auto leads to one provider's fake.
func serve(t *testing.T, provider string, model fake.Model, more string) *harness.Gateway {
	t.Helper()
	p := providers[provider]
	return harness.Start(t, `
providers: [{name: up, type: %s, base_url: %q, api_key: %s}]
models: [{name: m, provider: up, upstream_model: %s}]
routes: [{name: auto, tiers: {simple: {models: [m]}, moderate: {models: [m]}, complex: {models: [m]}}}]
%s`, p.kind, startFake(t, provider, model), fake.APIKey, p.model, access+more)
}

// callsThenReports is a model that makes the calls, and then says what they returned.
func callsThenReports(calls ...fake.Call) fake.Model {
	return func(c *fake.Conversation) fake.Turn {
		if len(c.Results) == 0 {
			return fake.Turn{Thinking: "A tool will know.", Calls: calls}
		}
		return fake.Turn{Thinking: "Now I know.", Text: "Results: " + strings.Join(c.Results, " ")}
	}
}

// run runs a client in dir, with an empty home and no variables but PATH and
// env, and returns what it printed.
func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, testservers.Program(t, program), args...)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = dir, &stderr, 5*time.Second
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, env...)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s\n%s", program, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// wantNoRefusals fails if the client had to get over an error, which it may do in silence.
// Declining a stored thread is the one refusal that is meant.
func wantNoRefusals(t *testing.T, g *harness.Gateway) {
	t.Helper()
	harness.Eventually(t, "both turns are in the ledger", func() bool {
		return g.Admin("GET", "/admin/requests?status=200", "").Get("data.#").Int() >= 2
	})
	for _, request := range g.Admin("GET", "/admin/requests?status=error", "").Want(200).Get("data").Array() {
		if !strings.Contains(request.Raw, "thread_unsupported_request") {
			t.Errorf("a request failed: %s", request.Raw)
		}
	}
}
