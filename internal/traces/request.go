package traces

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"drover/internal/billing"
)

// End fills in the request's span from its record, and adds a span for each step.
func (t *Tracer) End(ctx context.Context, r *billing.Record) {
	if t == nil {
		return
	}
	span := trace.SpanFromContext(ctx)
	if !span.IsRecording() {
		return
	}
	for i := range r.Steps {
		if s := &r.Steps[i]; s.Kind != billing.ModelStep { // Call has made those.
			t.step(ctx, r.Time.Add(time.Duration(s.Start)), s)
		}
	}
	// Tokens are on the calls alone, or a backend that sums them would count them twice.
	span.SetAttributes(semconv.HTTPResponseStatusCode(r.Status), attribute.Int("gateway.attempts", r.Attempts))
	span.SetAttributes(texts(map[attribute.Key]string{
		"gateway.request_id": r.ID, "gateway.key": r.Key, "gateway.team": r.Team, "gateway.prompt": r.Prompt,
		"gateway.requested": r.Requested, "gateway.model": r.Model, "gateway.tier": r.Tier, "gateway.code": r.Code,
	})...)
	setCost(span, "gateway.total_cost_usd", r.Cost)
	setCost(span, "gateway.baseline_cost_usd", r.Baseline)
	if r.FirstToken > 0 {
		span.AddEvent("first token", trace.WithTimestamp(r.Time.Add(time.Duration(r.FirstToken))))
	}
	if r.Status >= http.StatusInternalServerError { // By the conventions, a 4xx is the client's failure.
		fail(span, cmp.Or(r.Code, strconv.Itoa(r.Status)), "")
	}
	span.End(trace.WithTimestamp(r.Time.Add(time.Duration(r.Latency))))
}

func (t *Tracer) step(ctx context.Context, start time.Time, s *billing.Step) {
	_, span := t.tracer.Start(ctx, string(s.Kind), trace.WithTimestamp(start))
	span.SetAttributes(texts(map[attribute.Key]string{
		"gateway.model": s.Model, "gateway.detail": s.Detail, semconv.GenAIToolNameKey: s.Tool,
	})...)
	if s.Kind == billing.ToolStep {
		span.SetName("execute_tool " + text(s.Tool))
		span.SetAttributes(semconv.GenAIOperationNameExecuteTool)
		if s.Detail != "" {
			fail(span, "tool_error", "")
		}
	}
	span.End(trace.WithTimestamp(start.Add(time.Duration(s.Duration))))
}

func setCost(span trace.Span, key attribute.Key, cost billing.Cost) {
	if cost.Known {
		span.SetAttributes(key.Float64(cost.Amount.Dollars()))
	}
}

func fail(span trace.Span, kind, message string) {
	span.SetAttributes(semconv.ErrorTypeKey.String(text(kind)))
	span.SetStatus(codes.Error, text(message))
}
