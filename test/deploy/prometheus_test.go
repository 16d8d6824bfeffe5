//go:build deploy && linux

package deploy

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"drover/test/harness"
	"drover/test/testservers"
)

// busyGateway takes the URLs of Redis, an upstream that works, one that fails, and a tool.
const busyGateway = `
metrics: {listen: "127.0.0.1:0"}
redis: {url: %q}
retry: {max_attempts: 2, base_delay: 1ms}
providers:
  - {name: good, type: compatible, base_url: %q}
  - {name: bad, type: compatible, base_url: %q}
models:
  - {name: small, provider: good, price: {input: 1, output: 2}, limits: {concurrency: 1}}
  - {name: large, provider: bad, price: {input: 10, output: 20}}
routes: [{name: auto, tiers: {simple: {models: [small]}, complex: {models: [large]}}}]
tools: [{name: find, parameters: {type: object}, http: {url: %q}, cache: {ttl: 1h}}]
keys: [{name: shop, key: any-key, tools: [find], budget: {usd: 100, period: month}}]
`

// startBusyGateway also returns what moves every metric once.
func startBusyGateway(t *testing.T) (*harness.Gateway, func()) {
	good := harness.NewUpstream(t, harness.Events(
		`{"choices":[{"index":0,"delta":{"content":"Hello"},"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":5}}`, "[DONE]"))
	bad, tool := harness.NewUpstream(t, harness.JSON(500, `{}`)), harness.NewUpstream(t, harness.JSON(200, `{}`))
	g := harness.Start(t, busyGateway, "redis://"+testservers.Redis(t).Addr, good.URL, bad.URL, tool.URL)
	const request = `{"model":%q,"stream":true,"messages":[{"role":"user","content":"Hi"}],
		"response_format":{"type":"json_schema","json_schema":{"name":"never_met","schema":{"type":"object"}}}}`
	return g, func() {
		var crowd sync.WaitGroup
		for _, model := range []string{"auto", "auto", "auto", "large"} {
			crowd.Go(func() { g.Chat(fmt.Sprintf(request, model)) })
		}
		crowd.Wait()
		g.Chat("{}", "Authorization", "Bearer wrong").Want(401)
		g.Post("/v1/tools/find/call", `{"arguments":{}}`).Want(200)
	}
}

// startPrometheus runs the shipped configuration, at a higher rate, and returns what asks its API.
func startPrometheus(t *testing.T, target string) (ask func(path string) gjson.Result) {
	config := strings.NewReplacer("gateway:9464", target, "15s", "500ms", "alerts.yml", repository+"/deploy/prometheus/alerts.yml").
		Replace(read(t, repository, "deploy/prometheus/prometheus.yml"))
	await := background(t, command(t, "prometheus", "--config.file", write(t, "prometheus.yml", config),
		"--storage.tsdb.path", t.TempDir(), "--web.listen-address", "127.0.0.1:0"))
	address := await(`(?s)Listening on" .*?address=(\S+).*Server is ready`)
	return func(path string) gjson.Result {
		resp, err := http.Get("http://" + address + "/api/v1/" + path)
		must(t, err)
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		if err != nil || resp.StatusCode != http.StatusOK {
			t.Fatalf("%s: %v: %s", path, err, body)
		}
		return gjson.GetBytes(body, "data")
	}
}

func TestEveryPanelAndAlertFindsItsSeriesInARealPrometheus(t *testing.T) {
	t.Parallel()
	g, work := startBusyGateway(t)
	ask := startPrometheus(t, regexp.MustCompile(`"serving metrics","address":"([^"]+)"`).FindStringSubmatch(g.Log())[1])

	dashboard := read(t, repository, "deploy/grafana/dashboard.json")
	empty := gjson.Get(dashboard, "panels.#.targets|@flatten").Array()
	if !gjson.Valid(dashboard) || len(empty) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	var alertsMetrics []string
	for _, name := range regexp.MustCompile(`gateway_\w+`).FindAllString(ask("rules").Get("groups.0.rules.#.query").Raw, -1) {
		alertsMetrics, empty = append(alertsMetrics, name), append(empty, gjson.Parse(fmt.Sprintf(`{"expr":%q}`, name)))
	}
	defer func() { t.Logf("without a value: %v", empty) }()
	harness.Eventually(t, "every query has a value", func() bool {
		work()
		empty = slices.DeleteFunc(empty, func(target gjson.Result) bool { return drawn(ask, target) })
		return len(empty) == 0
	})
	harness.Eventually(t, "every alert has been evaluated", func() bool {
		return !ask("rules").Get(`groups.0.rules.#(health!="ok")`).Exists()
	})
	if len(alertsMetrics) == 0 || !drawn(ask, gjson.Parse(`{"expr":"up{job=\"drover\"}"}`)) {
		t.Error("Prometheus lacks the alerts, or the job that they name")
	}
}

// drawn reports whether a panel's query has a finite value other than zero, with the labels of its legend.
func drawn(ask func(string) gjson.Result, target gjson.Result) bool {
	query := strings.NewReplacer("$__rate_interval", "1m", "$__range", "1h").Replace(target.Get("expr").Str)
	labels := regexp.MustCompile(`{{(\w+)}}`).FindAllStringSubmatch(target.Get("legendFormat").Str, -1)
	return slices.ContainsFunc(ask("query?query="+url.QueryEscape(query)).Get("result").Array(), func(series gjson.Result) bool {
		size := math.Abs(series.Get("value.1").Float())
		return size > 0 && !math.IsInf(size, 0) && !slices.ContainsFunc(labels, func(label []string) bool { return !series.Get("metric." + label[1]).Exists() })
	})
}

func TestEveryAlertPassesItsPromtoolTest(t *testing.T) {
	t.Parallel()
	output(t, command(t, "promtool", "test", "rules", "deploy/prometheus/alerts_test.yml"))
	tests := read(t, repository, "deploy/prometheus/alerts_test.yml")
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, repository, "deploy/prometheus/alerts.yml"), -1) {
		if !strings.Contains(tests, "alertname: "+alert[1]+"\n") {
			t.Errorf("%s has no test", alert[1])
		}
	}
}
