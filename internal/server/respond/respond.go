// Package respond writes JSON replies, and errors in OpenAI's shape, and holds
// what else the clients' routes and the admin API's share.
package respond

import (
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

var jsonType = []string{"application/json"}

// Raw sends a body that is already JSON.
func Raw(w http.ResponseWriter, status int, body []byte) {
	w.Header()["Content-Type"] = jsonType
	w.Header()["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // A client that has left needs no reply.
}

// OK says that all is well, where there is nothing else to say.
func OK(w http.ResponseWriter) { Raw(w, http.StatusOK, []byte(`{"status":"ok"}`)) }

// JSON sends v.
func JSON(w http.ResponseWriter, status int, v any) {
	body, err := json.Marshal(v)
	if err != nil {
		Error(w, err)
		return
	}
	Raw(w, status, body)
}

// Error sends an error in OpenAI's shape.
func Error(w http.ResponseWriter, err error) { ErrorAs(w, err, WriteError) }

// ErrorAs sends an error in the shape that write gives it.
func ErrorAs(w http.ResponseWriter, err error, write func(*rawjson.Writer, *chat.Error)) {
	e := chat.AsError(err)
	if e.RetryAfter > 0 {
		w.Header().Set("Retry-After", roundUp(e.RetryAfter, time.Second))
		w.Header().Set("Retry-After-Ms", roundUp(e.RetryAfter, time.Millisecond))
	}
	if e.NoRetry {
		w.Header().Set("X-Should-Retry", "false")
	}
	var body rawjson.Writer
	write(&body, e)
	Raw(w, e.Status, body.Bytes())
}

func roundUp(d, unit time.Duration) string { return strconv.FormatInt(int64((d+unit-1)/unit), 10) }

// WriteError writes an error's body in OpenAI's shape.
func WriteError(w *rawjson.Writer, e *chat.Error) {
	w.Object().Key("error").Object().Key("message").String(e.Error()).Key("type").String(ErrorType(e))
	w.Key("param").StringOrNull(e.Param).Key("code").StringOrNull(e.Code).MembersOf(e.Details).EndObject().EndObject()
}

// ErrorType returns OpenAI's type for an error.
func ErrorType(e *chat.Error) string {
	switch {
	case e.Code == chat.CodeNoQuota:
		return chat.CodeNoQuota
	case e.Status == http.StatusTooManyRequests:
		return "rate_limit_error"
	case e.Status >= http.StatusInternalServerError:
		return "server_error"
	}
	return "invalid_request_error"
}
