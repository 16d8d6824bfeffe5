package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"unicode/utf8"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/recycle"
)

const (
	maxBody   = 32 << 20
	maxValues = 1 << 21
	// A request may hold heldPerByte times its body, and heldAnyway more, which lets in the longest history of the shortest messages.
	heldPerByte, heldAnyway = 8, 8 << 20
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
	var refusal *chat.Error
	body, parseErr := doc.ParseIf(bytes.TrimPrefix(data, []byte("\uFEFF")), func(values int) bool {
		refusal = holdBody(r, len(data), values, 0)
		return refusal == nil
	})
	if refusal != nil {
		return body, refusal
	}
	if parseErr != nil {
		return body, chat.Errorf(http.StatusBadRequest, chat.CodeInvalidJSON, "the request body is not JSON: %v", parseErr)
	}
	if body.Kind() != rawjson.Object {
		return body, chat.Errorf(http.StatusBadRequest, chat.CodeInvalidJSON, "the request body must be a JSON object, not %s", body.Kind())
	}
	return body, nil
}

// holdBody counts a body, its index and what it decodes into, before those are allocated.
func holdBody(r *http.Request, size, values, decoded int) *chat.Error {
	held := bodyCopies*size + rawjson.BytesPerValue*values + decoded
	switch {
	case values > maxValues:
		return chat.Errorf(http.StatusRequestEntityTooLarge, chat.CodeTooLarge, "the request body has more than %d keys and values", maxValues)
	case held > heldPerByte*size+heldAnyway:
		return chat.Errorf(http.StatusRequestEntityTooLarge, chat.CodeTooLarge,
			"the request has so many tiny parts that it would take more than %d times its size in memory; join them", heldPerByte)
	}
	return meterOf(r).hold(held)
}

// readAll reads to the end of the body, or until it has more than maxBody.
func readAll(r *http.Request, body []byte) ([]byte, error) {
	room := maxBody + 1
	if r.ContentLength >= 0 {
		room = int(r.ContentLength) + 1 // One more, to find the end.
	}
	if refusal := meterOf(r).hold(cap(body)); refusal != nil {
		return nil, refusal
	}
	for len(body) <= maxBody {
		if len(body) == cap(body) {
			size := nextSize(len(body), room)
			if refusal := meterOf(r).hold(size); refusal != nil {
				return nil, refusal
			}
			body = append(make([]byte, 0, size), body...)
		}
		n, err := r.Body.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
	}
	return body, nil
}

// nextSize grows a buffer by steps that end exactly at room, and leave little behind.
func nextSize(size, room int) int {
	const step = 4
	for room/step > size {
		room /= step
	}
	return room
}

func readBody(r *http.Request, body []byte) ([]byte, *chat.Error) {
	if r.ContentLength > maxBody {
		return nil, bodyTooLarge()
	}
	body, err := readAll(r, body)
	switch {
	case len(body) > maxBody:
		return nil, bodyTooLarge()
	case err != nil:
		return nil, bodyFailure(err, chat.Errorf(http.StatusBadRequest, chat.CodeInvalidJSON, "the request body was cut short"))
	}
	return body, checkEncoding(r)
}

func bodyTooLarge() *chat.Error {
	return chat.Errorf(http.StatusRequestEntityTooLarge, chat.CodeTooLarge, "the request body is larger than %d MiB", maxBody>>20)
}

// bodyFailure says why a body could not be read.
func bodyFailure(err error, otherwise *chat.Error) *chat.Error {
	refusal, refused := errors.AsType[*chat.Error](err)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case refused:
		return refusal
	case tooLarge:
		return bodyTooLarge()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return chat.Errorf(http.StatusRequestTimeout, "request_timeout", "the request body did not arrive in time")
	}
	return otherwise
}

func checkEncoding(r *http.Request) *chat.Error {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return chat.Errorf(http.StatusUnsupportedMediaType, "unsupported_encoding", "the request body must not be compressed")
	}
	return nil
}
