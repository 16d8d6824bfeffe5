package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"strings"
	"syscall"

	"drover/internal/rawjson"
)

// MaxResultBytes bounds the text of one result.
const MaxResultBytes = 128 << 10

func capped(text string) string {
	if len(text) <= MaxResultBytes {
		return text
	}
	note := fmt.Sprintf("\n[The result was cut to %d bytes.]", MaxResultBytes)
	return strings.ToValidUTF8(text[:MaxResultBytes-len(note)], "") + note
}

// textJSON makes a result of any bytes, as a JSON string.
func textJSON(text string) []byte {
	return new(rawjson.Writer).String(capped(strings.ToValidUTF8(text, "\uFFFD"))).Bytes()
}

// bodyJSON makes a result of bytes that may be JSON.
func bodyJSON(body []byte) []byte {
	body = bytes.ToValidUTF8(body, []byte("\uFFFD"))
	v, err := rawjson.Parse(body)
	if err != nil {
		return textJSON(string(body))
	}
	result := v.Raw()
	if bytes.Contains(result, []byte(`\u`)) {
		result = writeUnescaped(&rawjson.Writer{}, v).Bytes()
	}
	if len(result) > MaxResultBytes {
		return textJSON(ResultText(result))
	}
	return result
}

// writeUnescaped writes letters as themselves: a model reads \u escapes badly, and pays more for them.
func writeUnescaped(w *rawjson.Writer, v rawjson.Value) *rawjson.Writer {
	switch v.Kind() {
	case rawjson.Object:
		w.Object()
		for name, member := range v.Members() {
			writeUnescaped(w.Key(string(rawjson.Escape(name.Bytes()))), member)
		}
		return w.EndObject()
	case rawjson.Array:
		w.Array()
		for _, item := range v.Items() {
			writeUnescaped(w, item)
		}
		return w.EndArray()
	case rawjson.String:
		return w.String(v.String())
	default:
		return w.Value(v)
	}
}

// publicError is a cause in the gateway's own words, which anybody may see.
type publicError string

func (e publicError) Error() string { return string(e) }

// reportedError is a failure in the tool's own words, which are for its caller and not for the log.
type reportedError string

func (reportedError) Error() string { return "it reported an error" }

func failed(t *Tool, err error) Result {
	cause := publicCause(err)
	if reported, ok := errors.AsType[reportedError](err); ok && reported != "" {
		cause = capped(string(reported))
	}
	return Result{Text: fmt.Sprintf("The tool %s failed: %s", t.Definition.Name, cause), IsError: true}
}

// publicCause never quotes a library's error, which may hold a URL or a command.
func publicCause(err error) string {
	if public, ok := errors.AsType[publicError](err); ok {
		return string(public)
	}
	if reported, ok := errors.AsType[reportedError](err); ok {
		return reported.Error()
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "it timed out"
	case errors.Is(err, context.Canceled):
		return "the call was canceled"
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
		return "its command cannot be run"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused"
	}
	return "the connection failed"
}
