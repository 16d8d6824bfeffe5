// Package traces exports each model request as an OpenTelemetry trace.
// A nil Tracer is tracing turned off, and costs nothing.
package traces

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"
)

// lastExport is how long the collector may take at exit.
const lastExport = 5 * time.Second

// Tracer makes spans, and exports them in the background.
type Tracer struct {
	provider *sdk.TracerProvider
	tracer   trace.Tracer
}

// FromEnvironment follows the standard OTEL_ variables. It returns nil unless they name a collector.
func FromEnvironment(ctx context.Context, version string, log *slog.Logger) (*Tracer, error) {
	collector, faults := collectorFromEnvironment()
	if collector == nil {
		return nil, errors.Join(faults...)
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("tracing has a fault", "error", err) }))
	service, err := resource.New(ctx, resource.WithTelemetrySDK(),
		resource.WithAttributes(semconv.ServiceName("drover"), semconv.ServiceVersion(version)), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	exporter, err := otlptrace.New(ctx, collector)
	if err != nil {
		return nil, err
	}
	provider := sdk.NewTracerProvider(sdk.WithResource(service), sdk.WithBatcher(exporter))
	log.Info("exporting traces", "collector", collector.url.Host)
	return &Tracer{provider, provider.Tracer("drover", trace.WithSchemaURL(semconv.SchemaURL))}, nil
}

// Close exports the spans that still wait.
func (t *Tracer) Close() {
	if t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), lastExport)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}

// Begin starts a request's span, in the trace that its traceparent names. End ends it.
func (t *Tracer) Begin(r *http.Request, arrived time.Time, session string) context.Context {
	if t == nil {
		return r.Context()
	}
	ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
	route := cmp.Or(r.Pattern, r.URL.Path) // Gemini's paths hold the model.
	ctx, span := t.tracer.Start(ctx, r.Method+" "+route, trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(arrived),
		trace.WithAttributes(semconv.HTTPRequestMethodPost, semconv.HTTPRoute(route), semconv.URLPath(r.URL.EscapedPath())))
	span.SetAttributes(texts(map[attribute.Key]string{semconv.GenAIConversationIDKey: session})...)
	return ctx
}

// Propagate adds the traceparent and tracestate of ctx's span, if it has one.
// Baggage stays behind, since it is the client's own and upstreams are third parties.
func Propagate(ctx context.Context, header http.Header) {
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(header))
}
