package messages

import (
	"fmt"
	"net/http"
	"strings"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// tooLong begins the message on which Claude Code compacts its history.
const tooLong = "prompt is too long"

// codeNoThreads makes Anthropic's tool runner stop asking for a stored thread. Routing,
// limits and fallbacks need the whole history, which a thread's later turns leave out.
const codeNoThreads = "thread_unsupported_request"

var errorTypes = map[int]string{
	http.StatusUnauthorized:          "authentication_error",
	http.StatusForbidden:             "permission_error",
	http.StatusNotFound:              "not_found_error",
	http.StatusRequestEntityTooLarge: "request_too_large",
	http.StatusTooManyRequests:       "rate_limit_error",
	http.StatusServiceUnavailable:    "overloaded_error",
	http.StatusGatewayTimeout:        "timeout_error",
}

func writeError(w *rawjson.Writer, e *chat.Error) {
	w.Object().Literal(`"type":"error"`).Key("error").Object().Key("type").String(errorType(e.Status)).Key("message").String(errorMessage(e))
	if e.Code == codeNoThreads {
		w.Key("details").Object().Key("error_code").String(e.Code).EndObject()
	}
	w.Key("param").StringOrNull(e.Param).Key("code").StringOrNull(e.Code).MembersOf(e.Details).EndObject().EndObject()
}

func errorType(status int) string {
	if kind, ok := errorTypes[status]; ok {
		return kind
	}
	if status >= http.StatusInternalServerError {
		return "api_error"
	}
	return "invalid_request_error"
}

func errorMessage(e *chat.Error) string {
	switch message := e.Error(); {
	case e.Code != chat.CodeContextLength, strings.HasPrefix(message, tooLong):
		return message
	case e.Tokens > 0 && e.Window > 0:
		return fmt.Sprintf("%s: %d tokens > %d maximum", tooLong, e.Tokens, e.Window)
	default:
		return tooLong + ": " + message
	}
}
