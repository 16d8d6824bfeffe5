package tools

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"

	"drover/internal/rawjson"
	"drover/internal/traces"
)

// maxReplyBytes bounds what is read of a tool's reply.
const maxReplyBytes = 16 << 20

func newTransport() *http.Transport {
	return &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute}
}

// newClient follows no redirects: where calls and their headers go is for the configuration to say.
func newClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func (r *Runner) callHTTP(ctx context.Context, t *Tool, arguments rawjson.Value) ([]byte, error) {
	// The transport may still read the body after the call has ended.
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, t.endpoint.URL, bytes.NewReader(bytes.Clone(arguments.Raw())))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	traces.Propagate(ctx, req.Header)
	maps.Copy(req.Header, t.endpoint.Headers)
	reply, err := newClient(r.transport).Do(req)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusMultipleChoices { // An error page often quotes the request.
		return nil, publicError(fmt.Sprintf("it answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode)))
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes))
	if err != nil {
		return nil, err
	}
	return bodyJSON(body), nil
}
