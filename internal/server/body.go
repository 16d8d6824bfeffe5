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
)

const (
	maxBody = 32 << 20
	// bodyTimeout is how long a client has to send its body.
	bodyTimeout = time.Minute
	// trustedLength is the most that is allocated on the word of Content-Length.
	trustedLength = 1 << 20
)

// limitBodyTime ends the wait for a body that never comes. net/http lifts the deadline once the body is read.
func limitBodyTime(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout)) // A dead connection fails its read.
}

// readObject reads a body that must be one JSON object.
func readObject(r *http.Request) (rawjson.Value, *chat.Error) {
	data, err := readBody(r)
	if err != nil {
		return rawjson.Value{}, err
	}
	return parseObject(data)
}

func readBody(r *http.Request) ([]byte, *chat.Error) {
	var err error
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), trustedLength)+bytes.MinRead))
	if r.ContentLength <= maxBody {
		_, err = body.ReadFrom(io.LimitReader(r.Body, maxBody+1))
	}
	switch {
	case r.ContentLength > maxBody || body.Len() > maxBody:
		return nil, chat.Errorf(http.StatusRequestEntityTooLarge, chat.CodeTooLarge, "the request body is larger than %d MiB", maxBody>>20)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, chat.Errorf(http.StatusRequestTimeout, "request_timeout", "the request body did not arrive within %s", bodyTimeout)
	case err != nil:
		return nil, chat.Errorf(http.StatusBadRequest, chat.CodeInvalidJSON, "the request body was cut short")
	case r.Header.Get("Content-Encoding") != "" && r.Header.Get("Content-Encoding") != "identity":
		return nil, chat.Errorf(http.StatusUnsupportedMediaType, "unsupported_encoding", "the request body must not be compressed")
	}
	return body.Bytes(), nil
}

func parseObject(data []byte) (rawjson.Value, *chat.Error) {
	if !utf8.Valid(data) {
		return rawjson.Value{}, chat.Errorf(http.StatusBadRequest, chat.CodeInvalidJSON, "the request body is not UTF-8")
	}
	body, err := rawjson.Parse(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if err != nil {
		return body, chat.Errorf(http.StatusBadRequest, chat.CodeInvalidJSON, "the request body is not JSON: %v", err)
	}
	if body.Kind() != rawjson.Object {
		return body, chat.Errorf(http.StatusBadRequest, chat.CodeInvalidJSON, "the request body must be a JSON object, not %s", body.Kind())
	}
	return body, nil
}
