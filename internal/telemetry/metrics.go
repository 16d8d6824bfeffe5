package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	requests, attempts, tokens, units, cost, tiers, retries, invalid, refusals, cacheHits, cacheMisses, judged, alerts, storedResponses *prometheus.CounterVec

	findings, guardFailures *prometheus.CounterVec

	latency, firstToken, waits *prometheus.HistogramVec
	overhead                   prometheus.Observer
	baseline                   prometheus.Counter

	routingSaving, promptCacheSaving, responseCacheSaving prometheus.Gauge
}

func newMetrics(registry *prometheus.Registry) metrics {
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	long := []float64{.01, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600}
	short := []float64{.00005, .0001, .00025, .0005, .001, .0025, .005, .01, .025, .1, 1}
	// A saving can be negative, which a counter cannot hold.
	savings := factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "gateway_savings_usd", Help: "Baseline cost less real cost since the start, by source. It can fall.",
	}, []string{"source"})

	m := metrics{
		requests:        counter("gateway_requests_total", "Finished requests.", "model", "provider", "api", "status"),
		attempts:        counter("gateway_upstream_attempts_total", "Calls to upstreams, failed ones too.", "model", "provider", "status"),
		tokens:          counter("gateway_tokens_total", "Billed tokens. prompt includes cached and cache_write; completion includes reasoning.", "model", "provider", "type"),
		units:           counter("gateway_billed_units_total", "What has a price apart from text: audio and image tokens, searches and the like.", "model", "provider", "unit"),
		cost:            counter("gateway_cost_usd_total", "Billed cost.", "model", "provider"),
		tiers:           counter("gateway_tier_requests_total", "Routed requests, by the tier that served them.", "tier", "model"),
		retries:         counter("gateway_retries_total", "Failed attempts that a retry or a fallback followed.", "model", "provider", "cause"),
		invalid:         counter("gateway_invalid_replies_total", "Replies whose tool arguments or structured output did not match their schema.", "model", "kind"),
		refusals:        counter("gateway_refusals_total", "Requests turned away by a limit, a budget or a bad key.", "scope", "cause"),
		cacheHits:       counter("gateway_cache_hits_total", "Cache look-ups that found an entry.", "cache"),
		cacheMisses:     counter("gateway_cache_misses_total", "Cache look-ups that found none.", "cache"),
		storedResponses: counter("gateway_stored_responses_total", "Responses that the gateway was to keep a copy of: stored, too_large or failed.", "result"),
		judged:          counter("gateway_judged_runs_total", "Sampled runs by what came of judging them: scored, failed, unreadable or dropped.", "route", "result"),
		alerts:          counter("gateway_alerts_total", "Alerts that were delivered to a hook, or failed.", "hook", "event", "result"),
		findings:        counter("gateway_guard_findings_total", "What guards found, counted in each request that holds it.", "guard", "kind", "action"),
		guardFailures:   counter("gateway_guard_failures_total", "Checks that a guard's model or service could not answer.", "guard"),
		baseline:        counter("gateway_baseline_cost_usd_total", "What the same answers would have cost on the baseline.").WithLabelValues(),

		latency:    histogram("gateway_request_duration_seconds", "From a request's arrival to its end.", long, "model"),
		firstToken: histogram("gateway_time_to_first_token_seconds", "From a stream's arrival to its first output.", long, "model"),
		waits:      histogram("gateway_limit_wait_seconds", "Time queued for a limit, by calls that had to queue.", long, "model"),
		overhead:   histogram("gateway_overhead_seconds", "A request's time outside queues, backoff, upstreams and tools.", short).WithLabelValues(),

		routingSaving:       savings.WithLabelValues("routing"),
		promptCacheSaving:   savings.WithLabelValues("prompt_cache"),
		responseCacheSaving: savings.WithLabelValues("response_cache"),
	}
	// A hit rate needs both of its series.
	for _, cache := range []string{"tool", "response", "stored_response"} {
		m.cacheHits.WithLabelValues(cache)
		m.cacheMisses.WithLabelValues(cache)
	}
	return m
}
