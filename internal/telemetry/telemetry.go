// Package telemetry reports on requests, as Prometheus metrics, log lines and traces.
package telemetry

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/traces"
)

// Telemetry takes note of what the gateway does. No metric's label takes a
// value that a client invents, since each value costs memory for good.
type Telemetry struct {
	Log *slog.Logger
	// Requests gets one line for each request, if it is set.
	Requests *LogWriter
	// Traces is nil when tracing is off.
	Traces   *traces.Tracer
	Registry *prometheus.Registry
	metrics
}

// New returns a Telemetry that logs to log.
func New(log *slog.Logger) *Telemetry {
	registry := prometheus.NewRegistry()
	return &Telemetry{Log: log, Registry: registry, metrics: newMetrics(registry)}
}

// Handler serves the metrics.
func (t *Telemetry) Handler() http.Handler {
	return promhttp.HandlerFor(t.Registry, promhttp.HandlerOpts{})
}

// WatchUp adds a gauge that is 1 while up says so, and otherwise 0.
func (t *Telemetry) WatchUp(name, help string, up func() bool) {
	t.Registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
		if up() {
			return 1
		}
		return 0
	}))
}

// labels names a deployment, which may be nil.
func labels(d *config.Deployment) (model, provider string) {
	switch {
	case d == nil:
		return "none", "none"
	case !d.Model.Known:
		return "other", d.Provider.Name
	}
	return d.Model.Name, d.Provider.Name
}

// Called notes one attempt on an upstream.
func (t *Telemetry) Called(d *config.Deployment, s *billing.Step) {
	model, provider := labels(d)
	t.attempts.WithLabelValues(model, provider, strconv.Itoa(s.Status)).Inc()
	t.Used(d, s)
}

// Used notes what a model's step used and cost.
func (t *Telemetry) Used(d *config.Deployment, s *billing.Step) {
	model, provider := labels(d)
	for i, count := range s.Fields() {
		if *count > 0 {
			t.units.WithLabelValues(model, provider, chat.ExtraNames[i]).Add(float64(*count))
		}
	}
	counts := [...]int{s.Prompt, s.Cached, s.CacheWrite, s.Completion, s.Reasoning}
	for i, kind := range [...]string{"prompt", "cached", "cache_write", "completion", "reasoning"} {
		if counts[i] > 0 {
			t.tokens.WithLabelValues(model, provider, kind).Add(float64(counts[i]))
		}
	}
	if s.Cost.Known {
		t.cost.WithLabelValues(model, provider).Add(s.Cost.Amount.Dollars())
	}
}

// Retried notes a failure after which the call went on.
func (t *Telemetry) Retried(d *config.Deployment, e *chat.Error) {
	model, provider := labels(d)
	t.retries.WithLabelValues(model, provider, e.Class.String()).Inc()
}

// Invalid notes a reply that does not match its schema.
func (t *Telemetry) Invalid(d *config.Deployment, kind string) {
	model, _ := labels(d)
	t.invalid.WithLabelValues(model, kind).Inc()
}

// Waited notes time spent in a queue.
func (t *Telemetry) Waited(d *config.Deployment, wait time.Duration) {
	model, _ := labels(d)
	t.waits.WithLabelValues(model).Observe(wait.Seconds())
}

// Refused notes a request that a limit, a budget or a bad key turned away.
func (t *Telemetry) Refused(scope, cause string) { t.refusals.WithLabelValues(scope, cause).Inc() }

// Judged notes what came of a run in the sample of a route's judge.
func (t *Telemetry) Judged(route, result string) { t.judged.WithLabelValues(route, result).Inc() }

// Found counts a guard's findings.
func (t *Telemetry) Found(f billing.Finding) {
	t.findings.WithLabelValues(f.Guard, f.Kind, f.Action).Add(float64(f.Count))
}

// GuardFailed notes a check that a guard could not make.
func (t *Telemetry) GuardFailed(guard string) { t.guardFailures.WithLabelValues(guard).Inc() }

// Alerted counts the end of an alert's delivery.
func (t *Telemetry) Alerted(hook, event, result string) {
	t.alerts.WithLabelValues(hook, event, result).Inc()
}

// Looked notes a look-up in one of the caches.
func (t *Telemetry) Looked(cache string, hit bool) {
	if hit {
		t.cacheHits.WithLabelValues(cache).Inc()
	} else {
		t.cacheMisses.WithLabelValues(cache).Inc()
	}
}

// StoredResponse notes what came of storing a response.
func (t *Telemetry) StoredResponse(result string) { t.storedResponses.WithLabelValues(result).Inc() }

// Outcome is a finished request.
type Outcome struct {
	Record *billing.Record
	// Served is nil if the request was never routed.
	Served *config.Deployment
	// Overhead is the latency less the time in queues, backoff and upstreams.
	Overhead time.Duration
}

// Finished notes a request, writes its one log line, and ends its trace.
func (t *Telemetry) Finished(ctx context.Context, o Outcome) {
	r := o.Record
	model, provider := labels(o.Served)
	t.requests.WithLabelValues(model, provider, string(r.API), strconv.Itoa(r.Status)).Inc()
	t.latency.WithLabelValues(model).Observe(time.Duration(r.Latency).Seconds())
	t.overhead.Observe(o.Overhead.Seconds())
	if r.FirstToken > 0 {
		t.firstToken.WithLabelValues(model).Observe(time.Duration(r.FirstToken).Seconds())
	}
	if r.Tier != "" {
		t.tiers.WithLabelValues(r.Tier, model).Inc()
	}
	t.baseline.Add(r.Baseline.Amount.Dollars())
	t.routingSaving.Add(r.Savings.Routing.Dollars())
	t.promptCacheSaving.Add(r.Savings.PromptCache.Dollars())
	t.responseCacheSaving.Add(r.Savings.ResponseCache.Dollars())

	t.logRequest(ctx, r)
	t.Traces.End(ctx, r)
}
