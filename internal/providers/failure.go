package providers

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// staleSealWords concern only the request that met them, so its own words may match. Failures that
// bear on a target's health are told by the stricter rules in blame.go.
var staleSealWords = regexp.MustCompile(`(?i)invalid_encrypted_content|encrypted content.*could not be|bound to a different conversation|` +
	`invalid .?signature.? in .?thinking|thinking.*blocks.*cannot be modified|(corrupted|invalid) thought.?signature`)

// statuses gives a status to errors that arrive inside a 200.
var statuses = map[string]int{
	"invalid_request_error": 400, "invalid_prompt": 400, "context_length_exceeded": 400, "invalid_encrypted_content": 400,
	"authentication_error": 401, "permission_error": 403, "misalignment_policy_violation": 403, "not_found_error": 404, "request_too_large": 413,
	"rate_limit_error": 429, "rate_limit_exceeded": 429, "insufficient_quota": 429, "slow_down": 429,
	"overloaded_error": 529, "server_is_overloaded": 503, "timeout_error": 504, "server_error": 502, "api_error": 502,
}

// Classifier is a Refusal for an API that types its errors in its own way.
type Classifier func(status int, header http.Header, body []byte) *chat.Error

// Refusal classifies a reply whose status is not a success.
func Refusal(status int, header http.Header, body []byte) *chat.Error {
	v, _ := rawjson.Parse(body) // A proxy's HTML page leaves only the status to go by.
	e := classify(status, v.Index(0).Or(v))
	if text := strings.TrimSpace(string(body)); !v.Exists() && text != "" && text[0] != '<' {
		e.Message = text
	}
	e.RetryAfter = max(e.RetryAfter, retryAfter(header))
	return e
}

// Failure classifies an error that arrived inside a 200: an object that has an
// "error" member, or the error itself.
func Failure(body rawjson.Value) *chat.Error {
	detail := body.Get("error").Or(body)
	status := cmp.Or(detail.Get("status_code").Int(), detail.Get("code").Int(),
		statuses[detail.Get("code").String()], statuses[detail.Get("type").String()])
	given := detail.Get("status_code").Int() != 0 || detail.Get("code").Int() != 0
	if status >= 400 && status <= 599 && (given || status < 500) {
		return classify(status, body)
	}
	if e := classify(http.StatusBadRequest, body); e.NoRetry { // A verdict on the content, whatever type it is given.
		return e
	}
	if status >= 500 && status <= 599 {
		return classify(status, body)
	}
	// An error of no known kind is worth another try, but may well be about the request.
	e := classify(http.StatusBadGateway, body)
	e.Inconclusive = e.Class == chat.Transient
	return e
}

func classify(status int, body rawjson.Value) *chat.Error {
	detail := body.Get("error").Or(body)
	e := &chat.Error{
		Status:     status,
		Code:       detail.Get("code").String(),
		Param:      detail.Get("param").String(),
		Message:    cmp.Or(message(detail), "the upstream answered "+strconv.Itoa(status)),
		RetryAfter: retryDelay(detail.Get("details")),
	}
	e.Details = furtherMembers(detail)
	switch {
	case rejectsContent(e, detail):
		e.NoRetry, e.Inconclusive, e.RetryAfter = true, true, 0
	case blamesAccount(e, detail):
		e.Class = chat.Account
	case (status == 429 || status == 413) && exceedsWholeLimit(e.Message):
		e.Class, e.Inconclusive, e.BeyondLimit = chat.Transient, true, true
	case status == 403 && callersResource.MatchString(e.Message):
		e.Class = chat.Final
	case status == 401 || status == 402 || status == 403:
		// A 403 also answers a flagged prompt, a feature that the account lacks, or a firewall's rule.
		e.Class, e.Inconclusive = chat.Account, status == 403 || beyondAllowance.MatchString(e.Message)
	case status/100 == 3:
		e.Class, e.Message = chat.Account, "the upstream answered with a redirect, which is never followed; check its base_url"
	case status != 429 && saysTooLong(e, detail):
		e.Status, e.Code = http.StatusBadRequest, chat.CodeContextLength
		e.Tokens, e.Window = readOverflowSizes(e.Message)
	case status == 400 && staleSealWords.MatchString(e.Code+" "+e.Message):
		e.Class = chat.StaleSeal
	case status == 408 || status == 409 || status == 429 || status >= 500:
		// A conflict is over something that the request names, such as a conversation.
		e.Class, e.Inconclusive = chat.Transient, status == 409 || beyondAllowance.MatchString(e.Message)
	case blamesModel(e, detail):
		e.Class, e.Code = chat.Retired, cmp.Or(e.Code, chat.CodeModelNotFound)
	}
	return e
}

// maxDetails bounds what is passed on of an error beside its message.
const maxDetails = 16 << 10

// furtherMembers copies what an error says beyond the members that every dialect writes itself.
func furtherMembers(detail rawjson.Value) rawjson.Value {
	w := new(rawjson.Writer).Object()
	w.MembersOf(detail, "message", "type", "param", "code", "error", "detail", "object", "sequence_number").EndObject()
	if size := len(w.Bytes()); size == len("{}") || size > maxDetails {
		return rawjson.Value{}
	}
	members, _ := rawjson.Parse(w.Bytes()) // They were parsed before.
	return members
}

// message finds the words in any of the shapes that errors come in.
func message(detail rawjson.Value) string {
	words := detail.Get("message").Or(detail.Get("detail")).Or(detail)
	if words.Kind() != rawjson.String {
		return string(words.Raw())
	}
	// OpenRouter keeps the real cause apart.
	if cause := detail.Get("metadata").Get("raw").String(); cause != "" {
		return words.String() + ": " + cause
	}
	return words.String()
}

// maxHint keeps an absurd wait from overflowing, or from closing a target for good.
const maxHint = 24 * time.Hour

func hint(amount string, unit time.Duration) time.Duration {
	n, err := strconv.ParseFloat(strings.TrimSpace(amount), 64)
	if err != nil || !(n > 0) {
		return 0
	}
	return time.Duration(min(n*float64(unit), float64(maxHint)))
}

func retryAfter(header http.Header) time.Duration {
	if wait := hint(header.Get("Retry-After-Ms"), time.Millisecond); wait > 0 {
		return wait
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return min(time.Until(date), maxHint)
	}
	return hint(header.Get("Retry-After"), time.Second)
}

// retryDelay reads Google's RetryInfo, which stands in for the header.
func retryDelay(details rawjson.Value) (wait time.Duration) {
	for _, detail := range details.Items() {
		wait = max(wait, hint(strings.TrimSuffix(detail.Get("retryDelay").String(), "s"), time.Second))
	}
	return wait
}
