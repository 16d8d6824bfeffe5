package providers

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync"

	"drover/internal/chat"
)

// statusOriginTimeout is Cloudflare's word that the provider behind it had the call, and was too slow.
const statusOriginTimeout = 524

var errIdle = errors.New("the upstream went silent")

// Client sends calls. It outlives a reload, and so do its connections.
type Client struct {
	// Transport, if set, takes the place of the network.
	Transport http.RoundTripper

	transports sync.Map // origin → http.RoundTripper
}

// Do makes a call, once, with one API key, and passes the reply to sink. The usage is
// valid even when the call fails. An error is a *chat.Error, the context's, or the sink's.
func (c *Client) Do(ctx context.Context, call *Call, apiKey string, sink chat.Sink) (chat.Usage, error) {
	provider := call.Endpoint.Provider
	callCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var stops *stopSink
	if call.stops != nil {
		stops = newStopSink(call, sink, func() { cancel(nil) })
		defer stops.close()
		sink = stops
	}
	// No deadline covers the whole call, since a healthy stream may run for hours.
	r := &replyReader{call: call, sink: sink}
	r.idle.watch(provider.Timeouts.Idle, func() { cancel(errIdle) })
	defer r.idle.stop()

	body := &sentBody{call: call, data: call.Body.Bytes()}
	req, err := newRequest(callCtx, call, body)
	if err != nil {
		return chat.Usage{}, err
	}
	resp, err := c.send(req, body.data, provider, apiKey)
	if body.free() {
		body.release() // A stream need not hold its request twice.
	}
	if err == nil {
		err = r.read(resp)
		_ = resp.Body.Close()
	}
	switch {
	case err == nil:
		return r.usage(true), nil
	case ctx.Err() != nil || r.sinkErr != nil:
		// The provider bills a prompt that it has accepted, though nobody waits for the answer.
		return r.usage(body.taken.Load() && !r.refused), errors.Join(ctx.Err(), r.sinkErr)
	}
	failure := describe(err, context.Cause(callCtx), provider)
	if stops.stopped() && !failure.NoRetry {
		return r.usage(true), stops.finish()
	}
	failure.Abandoned = body.taken.Load() && !r.refused && timedOut(err, context.Cause(callCtx)) || failure.Status == statusOriginTimeout
	failure.StaleToken = provider.discardsToken(req, resp)
	call.discountCaller(failure)
	call.findRefused(failure)
	return r.usage(r.size > 0 || r.produced || failure.Abandoned), redact(failure, provider)
}

// timedOut reports whether the gateway gave up waiting on a connection that was open.
func timedOut(err, cause error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op != "dial" && (op.Timeout() || errors.Is(cause, errIdle))
	}
	return errors.Is(cause, errIdle)
}

// describe turns any failure of a call into a classified error.
func describe(err, cause error, provider *Provider) *chat.Error {
	if e, ok := errors.AsType[*chat.Error](err); ok {
		return e
	}
	e := chat.Broken("the connection failed: %v", err)
	if errors.Is(cause, errIdle) {
		e.Status, e.Message = http.StatusGatewayTimeout, "the upstream was silent for "+provider.Timeouts.Idle.String()
	} else if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		e.Status = http.StatusGatewayTimeout
	}
	return e
}

func newRequest(ctx context.Context, call *Call, body *sentBody) (*http.Request, error) {
	provider := call.Endpoint.Provider
	url := withQuery(provider.BaseURL+call.Path, strings.Trim(provider.Query+"&"+call.Query, "&"))
	if call.BaseURL != "" {
		url = withQuery(call.BaseURL+call.Path, call.Query)
	}
	body.reader.Reset(body.data)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, body)
	if err != nil {
		return nil, chat.Errorf(http.StatusBadRequest, "invalid_value", "the model's name or the query makes no valid URL")
	}
	req.ContentLength, req.GetBody = int64(len(body.data)), body.again
	req.Header = call.Header
	req.Header["Content-Type"] = contentType
	if call.form != nil {
		body.form, req.ContentLength = call.form.open()
		req.Header.Set("Content-Type", call.form.contentType)
	}
	return req, nil
}

func withQuery(url, query string) string {
	if query == "" {
		return url
	}
	return url + "?" + query
}

var (
	contentType = []string{"application/json"}
	userAgent   = []string{"drover"}
)

// send adds the provider's configured headers to a request, signs it and sends it.
func (c *Client) send(req *http.Request, body []byte, provider *Provider, apiKey string) (*http.Response, error) {
	req.Header["User-Agent"] = userAgent
	maps.Copy(req.Header, provider.Headers)
	if err := provider.sign(req, body, apiKey); err != nil {
		e := chat.Broken("the request could not be signed: %v", err)
		e.Class = chat.Account
		return nil, e
	}
	// RoundTrip follows no redirect, so a credential goes only where it was configured.
	return c.transport(provider).RoundTrip(req)
}
