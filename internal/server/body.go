package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"time"
	"unicode/utf8"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/recycle"
)

const (
	maxBody = 32 << 20
	// maxValues bounds what a body of tiny blocks decodes into, since each takes many times its size.
	maxValues = 1 << 21
	// trustedLength is the most that is allocated on the word of Content-Length.
	trustedLength = 256 << 10
)

// bodyBuffer holds a request's bytes and their index.
type bodyBuffer = recycle.Buffer[rawjson.Document]

var bodyBuffers recycle.Pool[rawjson.Document]

// borrowBuffer returns a buffer for r's body. Releasing it is optional, and right only when nothing outlives the request.
func borrowBuffer(r *http.Request) *bodyBuffer {
	return bodyBuffers.Get(int(min(max(r.ContentLength, 0), trustedLength)) + bytes.MinRead)
}

// readObject reads a body that must be one JSON object.
func readObject(r *http.Request, buffer *bodyBuffer) (rawjson.Value, *chat.Error) {
	data, err := readBody(r, buffer.Bytes)
	if err != nil {
		return rawjson.Value{}, err
	}
	doc := &buffer.Extra
	if len(data) > cap(buffer.Bytes) {
		doc = new(rawjson.Document) // Or the pool would keep a huge body's index.
	}
	if !utf8.Valid(data) {
		return rawjson.Value{}, chat.Errorf(http.StatusBadRequest, chat.CodeInvalidJSON, "the request body is not UTF-8")
	}
	body, parseErr := doc.Parse(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if parseErr != nil {
		return body, chat.Errorf(http.StatusBadRequest, chat.CodeInvalidJSON, "the request body is not JSON: %v", parseErr)
	}
	if body.Kind() != rawjson.Object {
		return body, chat.Errorf(http.StatusBadRequest, chat.CodeInvalidJSON, "the request body must be a JSON object, not %s", body.Kind())
	}
	if body.Count() > maxValues {
		return body, chat.Errorf(http.StatusRequestEntityTooLarge, chat.CodeTooLarge, "the request body has more than %d keys and values", maxValues)
	}
	return body, nil
}

func readBody(r *http.Request, into []byte) ([]byte, *chat.Error) {
	var err error
	body := bytes.NewBuffer(into)
	if r.ContentLength <= maxBody {
		_, err = body.ReadFrom(io.LimitReader(r.Body, maxBody+1))
	}
	encoding := r.Header.Get("Content-Encoding")
	switch {
	case r.ContentLength > maxBody || body.Len() > maxBody:
		return nil, chat.Errorf(http.StatusRequestEntityTooLarge, chat.CodeTooLarge, "the request body is larger than %d MiB", maxBody>>20)
	case errors.Is(err, errOverloaded):
		e := chat.Errorf(http.StatusServiceUnavailable, "overloaded", "the gateway already holds %d MiB of open requests", maxBytesInFlight>>20)
		e.RetryAfter = time.Second
		return nil, e
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, chat.Errorf(http.StatusRequestTimeout, "request_timeout", "the request body did not arrive in time")
	case err != nil:
		return nil, chat.Errorf(http.StatusBadRequest, chat.CodeInvalidJSON, "the request body was cut short")
	case encoding != "" && encoding != "identity":
		return nil, chat.Errorf(http.StatusUnsupportedMediaType, "unsupported_encoding", "the request body must not be compressed")
	}
	return body.Bytes(), nil
}
