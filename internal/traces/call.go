package traces

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strconv"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// Call is the span of one attempt on an upstream. Its zero value records nothing.
type Call struct{ span trace.Span }

// Call starts an attempt's span. Unlike other steps it cannot wait for the record, since the upstream is sent its id.
func (t *Tracer) Call(ctx context.Context, call *providers.Call) Call {
	if t == nil {
		return Call{}
	}
	d, operation := call.Endpoint, semconv.GenAIOperationNameChat
	if asked := call.Request.Operation; asked == chat.Embed {
		operation = semconv.GenAIOperationNameEmbeddings
	} else if !asked.Converses() {
		operation = semconv.GenAIOperationNameKey.String(asked.String())
	}
	ctx, span := t.tracer.Start(ctx, operation.Value.AsString()+" "+text(d.UpstreamModel), trace.WithSpanKind(trace.SpanKindClient))
	Propagate(ctx, call.Header)
	if !span.IsRecording() {
		return Call{}
	}
	span.SetAttributes(operation)
	describeUpstream(span, d)
	describeRequest(span, call.Request)
	return Call{span}
}

func describeUpstream(span trace.Span, d *providers.Endpoint) {
	span.SetAttributes(texts(map[attribute.Key]string{
		semconv.GenAIProviderNameKey: cmp.Or(d.Via().TraceName, d.Provider.Name), semconv.GenAIRequestModelKey: d.UpstreamModel,
		"gateway.provider": d.Provider.Name, "gateway.model": d.ModelName,
	})...)
	if u, err := url.Parse(d.Provider.BaseURL); err == nil && u.Host != "" {
		port, _ := strconv.Atoi(u.Port()) // Zero is the scheme's own.
		span.SetAttributes(semconv.ServerAddress(u.Hostname()), semconv.ServerPort(cmp.Or(port, map[string]int{"http": 80, "https": 443}[u.Scheme])))
	}
}

func describeRequest(span trace.Span, req *chat.Request) {
	if req.Stream {
		span.SetAttributes(semconv.GenAIRequestStream(true))
	}
	if req.MaxTokens > 0 {
		span.SetAttributes(semconv.GenAIRequestMaxTokens(req.MaxTokens))
	}
	for key, value := range map[attribute.Key]rawjson.Value{semconv.GenAIRequestTemperatureKey: req.Temperature, semconv.GenAIRequestTopPKey: req.TopP} {
		if number, err := strconv.ParseFloat(string(value.Raw()), 64); err == nil {
			span.SetAttributes(key.Float64(number))
		}
	}
}

// End says how the attempt went. It takes none of the reply's content.
func (c Call) End(reply *chat.Reply, u chat.Usage, cost billing.Cost, err error) {
	if c.span == nil {
		return
	}
	c.span.SetAttributes(texts(map[attribute.Key]string{semconv.GenAIResponseIDKey: reply.ID, semconv.GenAIResponseModelKey: reply.Model})...)
	if reason := reply.Finish.Reason; reason != "" {
		c.span.SetAttributes(semconv.GenAIResponseFinishReasons(text(string(reason))))
	}
	if u.Total() > 0 {
		c.span.SetAttributes(semconv.GenAIUsageInputTokens(u.Prompt), semconv.GenAIUsageOutputTokens(u.Completion),
			semconv.GenAIUsageCacheReadInputTokens(u.Cached), semconv.GenAIUsageCacheCreationInputTokens(u.CacheWrite),
			semconv.GenAIUsageReasoningOutputTokens(u.Reasoning), attribute.Bool("gateway.estimated", u.Estimated))
	}
	for i, count := range u.Fields() {
		if *count > 0 {
			c.span.SetAttributes(attribute.Int("gateway.usage."+chat.ExtraNames[i], *count))
		}
	}
	setCost(c.span, "gateway.cost_usd", cost)
	if e, ok := errors.AsType[*chat.Error](err); ok {
		fail(c.span, strconv.Itoa(e.Status), e.Error())
	} else if err != nil {
		fail(c.span, "canceled", "")
	}
	c.span.End()
}
