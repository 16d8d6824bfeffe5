package gemini

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// tooLong holds the words by which Gemini's clients know that a prompt does not fit.
const tooLong = "exceeds the maximum number of tokens allowed"

// hopeless is the delay given where trying again is useless, as with a spent budget. Gemini CLI gives up on one over five minutes.
const hopeless = time.Hour

var statuses = map[int]string{
	http.StatusUnauthorized:       "UNAUTHENTICATED",
	http.StatusForbidden:          "PERMISSION_DENIED",
	http.StatusNotFound:           "NOT_FOUND",
	http.StatusRequestTimeout:     "DEADLINE_EXCEEDED",
	http.StatusConflict:           "ABORTED",
	http.StatusTooManyRequests:    "RESOURCE_EXHAUSTED",
	http.StatusBadGateway:         "UNAVAILABLE",
	http.StatusServiceUnavailable: "UNAVAILABLE",
	http.StatusGatewayTimeout:     "DEADLINE_EXCEEDED",
}

// WriteError writes an error's body in Google's shape. The gateway's code is the reason of its ErrorInfo.
func WriteError(w *rawjson.Writer, e *chat.Error) {
	message := e.Error()
	if e.Code == chat.CodeContextLength && !strings.Contains(message, tooLong) {
		message = "The input token count " + tooLong + ": " + message
	}
	w.Object().Key("error").Object().Key("code").Int(e.Status).Key("message").String(message).Key("status").String(statusName(e.Status))
	w.Key("details").Array().Object().Literal(`"@type":"type.googleapis.com/google.rpc.ErrorInfo","domain":"drover"`).Key("reason").String(cmp.Or(e.Code, statusName(e.Status)))
	if w.Key("metadata").Object(); e.Param != "" {
		w.Key("param").String(e.Param)
	}
	if e.Details.IsSet() { // Metadata holds only strings.
		w.Key("provider").Text(rawjson.Escape(e.Details.Raw()))
	}
	w.EndObject().EndObject()
	delay := e.RetryAfter
	if delay == 0 && e.NoRetry && e.Status == http.StatusTooManyRequests {
		delay = hopeless
	}
	if delay > 0 {
		seconds := strconv.FormatFloat(float64((delay+time.Millisecond-1)/time.Millisecond)/1000, 'f', -1, 64)
		w.Object().Literal(`"@type":"type.googleapis.com/google.rpc.RetryInfo"`).Key("retryDelay").String(seconds + "s").EndObject()
	}
	w.EndArray().EndObject().EndObject()
}

func statusName(status int) string {
	if name, ok := statuses[status]; ok {
		return name
	}
	if status >= http.StatusInternalServerError {
		return "INTERNAL"
	}
	return "INVALID_ARGUMENT"
}
