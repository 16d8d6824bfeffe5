//go:build linux

package bench

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

const clientKey = "sk-bench-client-key-0123456789abcdef"

func built(b *testing.B, name string) string {
	path, _ := filepath.Abs(filepath.Join("..", "..", "bin", name))
	if _, err := exec.LookPath(path); err != nil {
		b.Fatalf("%v; run make bench", err)
	}
	return path
}

func startBaseline(b *testing.B, upstream string) *server {
	address := freeAddress(b)
	return launch(b, "bare Go proxy", address, "/", "", built(b, "proxy"), address, upstream)
}

// startGateway runs it as users do: a key with a budget, all three limits, the ledger, metrics and the default log.
func startGateway(b *testing.B, upstream, more string) *server {
	address := freeAddress(b)
	s := launch(b, "Drover", address, "/readyz", fmt.Sprintf(`
listen: %s
admin_key: bench-admin-key
providers:
  - {name: openai, type: openai, base_url: %[2]s/v1, api_key: provider-key}
  - {name: anthropic, type: anthropic, base_url: %[2]s/v1, api_key: provider-key}
models:
  - {name: gpt-4o, provider: openai, context_window: 10_000_000, limits: &limits {rpm: 100_000_000, tpm: 2_000_000_000, concurrency: 10000}}
  - {name: held, provider: openai, upstream_model: held, like: gpt-4o, limits: *limits}
  - {name: gpt-4o-mini, provider: openai, context_window: 10_000_000, limits: *limits}
  - {name: gpt-4.1, provider: openai, context_window: 10_000_000, limits: *limits}
  - {name: claude-sonnet-5, provider: anthropic, context_window: 10_000_000, limits: *limits}
routes:
  - {name: auto, tiers: {simple: {models: [gpt-4o-mini]}, complex: {models: [gpt-4.1, claude-sonnet-5]}}}
keys:
  - {name: bench, key: %s, limits: *limits, budget: {usd: 1_000_000, period: month}}
%s`, address, upstream, clientKey, more), built(b, "gateway"), "serve", "--config", "config")

	s.settle = func() {
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
			billed := gjson.Get(s.admin(b, "/admin/usage?by=key&key=bench"), "data.0.requests").Int()
			if billed == int64(s.served) {
				return
			}
			if time.Now().After(deadline) {
				b.Fatalf("the ledger has %d of %d requests", billed, s.served)
			}
		}
	}
	return s
}

func (s *server) admin(b *testing.B, path string) string {
	return s.adminCall(b, http.MethodGet, path, "")
}

func (s *server) adminCall(b *testing.B, method, path, request string) string {
	req, _ := http.NewRequest(method, s.url+path, strings.NewReader(request))
	req.Header.Set("Authorization", "Bearer bench-admin-key")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		b.Fatal(err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return string(body)
}

// startPeers starts those that are installed, and says which are not.
func startPeers(b *testing.B, upstream string) (peers []*server) {
	for _, peer := range []struct {
		name string
		// probe succeeds if it is installed.
		probe []string
		start func(*testing.B, string) *server
	}{
		{"nginx", []string{"nginx", "-v"}, startNginx},
		{"TensorZero", []string{"python3", "-c", "import tensorzero"}, startTensorZero},
		{"LiteLLM", []string{"sh", "-c", "command -v litellm"}, startLiteLLM},
	} {
		if exec.Command(peer.probe[0], peer.probe[1:]...).Run() != nil {
			fmt.Printf("%s is not installed, and is left out.\n", peer.name)
			continue
		}
		peers = append(peers, peer.start(b, upstream))
	}
	return peers
}

// startNginx keeps HTTP/1.1 to the upstream, since proxy_pass in nginx 1.22 has no HTTP/2.
func startNginx(b *testing.B, upstream string) *server {
	scheme, host, _ := strings.Cut(upstream, "://")
	address := freeAddress(b)
	return launch(b, "nginx", address, "/", fmt.Sprintf(`
daemon off; master_process off; pid pid; error_log stderr;
events { worker_connections 4096; }
http {
  access_log off; client_body_buffer_size 1m; keepalive_requests 10000000;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  upstream canned { server %s; keepalive 1024; keepalive_requests 10000000; }
  server {
    listen %s;
    location / { proxy_pass %s://canned; proxy_http_version 1.1; proxy_set_header Connection ""; proxy_buffering off; }
  }
}`, host, address, scheme), "nginx", "-e", "stderr", "-p", "./", "-c", "config")
}

// startTensorZero runs the gateway in its Python package, which serves no request in Python. It has no key, limits or
// records. It writes the model after the messages, so the upstream knows the route's workload by the path.
func startTensorZero(b *testing.B, upstream string) *server {
	config := "[gateway]\nobservability.enabled = false\ndisable_pseudonymous_usage_analytics = true\n"
	for _, m := range []struct{ name, kind, model, path string }{
		{"gpt-4o", "openai", "gpt-4o", "/v1/"},
		{"auto", "openai", "gpt-4.1", "/auto/v1/"},
		{"claude-sonnet-5", "anthropic", "claude-sonnet-4-5", "/v1/"}, // It must know the model's max_tokens.
	} {
		config += fmt.Sprintf(`
[models.%s]
routing = ["canned"]
providers.canned = {type = %q, model_name = %q, api_base = %q, api_key_location = "env::PROVIDER_KEY"}
`, m.name, m.kind, m.model, upstream+m.path)
	}
	script, _ := filepath.Abs("tensorzero_server.py")
	s := launch(b, "TensorZero", "", "/", config, "env", "PROVIDER_KEY=provider-key", "python3", script)
	s.modelPrefix = "tensorzero::model_name::"
	return s
}

// startLiteLLM runs it with a master key alone: no database, limits or budget. It would close
// idle connections after 5 s, just as its next round takes them up.
func startLiteLLM(b *testing.B, upstream string) *server {
	address := freeAddress(b)
	host, port, _ := strings.Cut(address, ":")
	return launch(b, "LiteLLM", address, "/health/liveliness", fmt.Sprintf(`
model_list:
  - {model_name: gpt-4o, litellm_params: {model: openai/gpt-4o, api_base: %[1]s/v1, api_key: provider-key}}
  - {model_name: auto, litellm_params: {model: openai/gpt-4.1, api_base: %[1]s/v1, api_key: provider-key}}
  - {model_name: claude-sonnet-5, litellm_params: {model: anthropic/claude-sonnet-5, api_base: %[1]s, api_key: provider-key}}
general_settings: {master_key: %s}
litellm_settings: {telemetry: false, http2: true}`, upstream, clientKey), "sh", "-c", "cp config config.yaml && exec litellm --config config.yaml --keepalive_timeout 3600 --host "+host+" --port "+port)
}
