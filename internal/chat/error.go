package chat

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"drover/internal/rawjson"
)

// Class says what can be done about a failure.
type Class uint8

// The classes of failure.
const (
	// Final goes back to the client: the request itself is at fault, or nothing is left to try.
	Final Class = iota
	// Transient may pass, so the call is tried again.
	Transient
	// Account is a refusal of the gateway's own key, credit or quota.
	Account
	// Retired means that the provider does not serve the model.
	Retired
	// Unsupported means that this target cannot carry the request, though another might.
	Unsupported
	// StaleSeal means that the provider refuses thinking that was replayed to it. The call may pass without.
	StaleSeal
)

var classNames = [...]string{"final", "transient", "account", "retired", "unsupported", "stale_seal"}

func (c Class) String() string { return classNames[c] }

// The codes that clients rely on.
const (
	CodeContextLength = "context_length_exceeded"
	CodeExceedsLimit  = "request_exceeds_limit"
	CodeInvalidKey    = "invalid_api_key"
	CodeNotAllowed    = "not_allowed"
	CodeModelNotFound = "model_not_found"
	CodeTooLarge      = "request_too_large"
	CodeInvalidJSON   = "invalid_json"
	CodeRateLimit     = "rate_limit_exceeded"
	CodeNoQuota       = "insufficient_quota"
	CodeAgentLoop     = "agent_loop"
	CodeUpstream      = "upstream_error"
	CodeUnsupported   = "unsupported_parameter"
	CodeUnavailable   = "service_unavailable"
	CodeInternal      = "internal_error"

	CodeBlockedByGuard   = "blocked_by_guard"
	CodeGuardUnavailable = "guard_unavailable"
)

// Parameter is a member of an upstream's request. Path has a dot between the names of nested ones.
type Parameter struct {
	API  API
	Path string
}

// Error is a failure that any dialect can render.
type Error struct {
	Class   Class
	Status  int
	Code    string
	Param   string
	Message string
	// RetryAfter is the least time to wait before trying again.
	RetryAfter time.Duration
	// NoRetry tells the client's SDK that sending the request again is useless or harmful.
	NoRetry bool
	// Inconclusive says that the request may have brought the failure about, so it tells nothing of the target's health.
	Inconclusive bool
	// Tokens and Window are the sizes behind CodeContextLength, where they are known.
	Tokens, Window int
	// Details is an object with the further members of a provider's own error, such as which filter fired.
	Details rawjson.Value
	// BeyondLimit says that the request is larger than the account's whole rate limit, so waiting cannot help.
	BeyondLimit bool
	// StaleToken says that the provider refused a cloud's token, and that the next attempt will have a new one.
	StaleToken bool
	// Abandoned says that the provider had the call when the gateway stopped waiting, and so may bill it.
	Abandoned bool
	// Refused lists the optional parameters that the target says it lacks.
	// RefusedForAll says that nothing else in the request can have brought that about.
	Refused       []Parameter
	RefusedForAll bool

	// aboutParam makes Param the subject of Message.
	aboutParam bool
}

func (e *Error) Error() string {
	if e.aboutParam && e.Param != "" {
		return e.Param + " " + e.Message
	}
	return e.Message
}

// Errorf makes a final error.
func Errorf(status int, code, format string, args ...any) *Error {
	return &Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid makes a 400 about one field. The message continues the field's name,
// as in "must be a string".
func Invalid(param, format string, args ...any) *Error {
	e := Errorf(http.StatusBadRequest, "invalid_value", format, args...)
	e.Param, e.aboutParam = param, true
	return e
}

// Cannot is like Invalid, for a valid field that one target cannot carry.
func Cannot(param, format string, args ...any) *Error {
	e := Invalid(param, format, args...)
	e.Class, e.Code = Unsupported, CodeUnsupported
	return e
}

// Broken makes the transient error for an upstream reply that cannot be used.
func Broken(format string, args ...any) *Error {
	e := Errorf(http.StatusBadGateway, CodeUpstream, format, args...)
	e.Class = Transient
	return e
}

// Botched is like Broken, for a reply that the model itself spoilt. A prompt can lead it to that.
func Botched(format string, args ...any) *Error {
	e := Broken(format, args...)
	e.Inconclusive = true
	return e
}

// TooLong makes the error for a prompt that cannot fit a model's window.
func TooLong(param, model string, tokens, window int) *Error {
	e := Errorf(http.StatusBadRequest, CodeContextLength, "the prompt has about %d tokens, and the maximum context length of %s is %d", tokens, model, window)
	e.Param, e.Tokens, e.Window = param, tokens, window
	return e
}

// Within places the error's field inside another, so that paths are built only
// for requests that fail. e may be nil.
func (e *Error) Within(format string, args ...any) *Error {
	if e == nil {
		return nil
	}
	outer := fmt.Sprintf(format, args...)
	if e.Param != "" && e.Param[0] != '[' {
		outer += "."
	}
	e.Param = outer + e.Param
	return e
}

// AsError returns the Error in err. Any other error becomes a 500 that gives
// nothing away.
func AsError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return Errorf(http.StatusInternalServerError, CodeInternal, "the gateway failed; its log has the cause")
}
