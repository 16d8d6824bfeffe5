package tools

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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
	return bodyJSON(readable(body, reply.Header.Get("Content-Type"))), nil
}

// readable gives a body as UTF-8, by its byte order mark or its charset. One that is not text is named in brackets.
func readable(body []byte, contentType string) []byte {
	mediaType, parameters, _ := mime.ParseMediaType(contentType) // Without one, the body is taken for UTF-8.
	var decoder transform.Transformer = transform.Nop
	// Servers often label UTF-8 with a default of their own.
	if charset, err := htmlindex.Get(parameters["charset"]); err == nil && (!utf8.Valid(body) || bytes.IndexByte(body, 0) >= 0) {
		decoder = charset.NewDecoder()
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(decoder), body)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return []byte(binaryNote(mediaType, body))
	}
	return text
}
