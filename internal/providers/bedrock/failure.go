package bedrock

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"drover/internal/chat"
	"drover/internal/providers"
)

// statuses gives each exception the status that has its meaning elsewhere. A stream's names begin in lower case.
var statuses = map[string]int{
	"validationexception":           http.StatusBadRequest,
	"accessdeniedexception":         http.StatusForbidden,
	"resourcenotfoundexception":     http.StatusNotFound,
	"modeltimeoutexception":         http.StatusRequestTimeout,
	"throttlingexception":           http.StatusTooManyRequests,
	"modelnotreadyexception":        http.StatusTooManyRequests,
	"servicequotaexceededexception": http.StatusTooManyRequests, // It comes as a 400,
	"modelerrorexception":           http.StatusBadGateway,      // and these two as 424.
	"modelstreamerrorexception":     http.StatusBadGateway,
	"internalserverexception":       http.StatusInternalServerError,
	"serviceunavailableexception":   http.StatusServiceUnavailable,
	// These come as 403, which could also be about one request.
	"unrecognizedclientexception":  http.StatusUnauthorized,
	"invalidsignatureexception":    http.StatusUnauthorized,
	"incompletesignatureexception": http.StatusUnauthorized,
	"expiredtokenexception":        http.StatusUnauthorized,
}

// Sentences that bear on a target's health are matched from their start, since errors quote the caller.
var (
	badKey = regexp.MustCompile(`^(Authentication failed: Please make sure your API Key is valid\.` +
		`|Invalid API Key format: [\w -]+|Bearer Token has expired)$`)
	notServed = regexp.MustCompile(`^(The provided model identifier is invalid\.$|This model version has reached the end of its life\.` +
		`|Invocation of model ID \S+ with on-demand throughput isn.t supported\.)`)
	refusesReasoning = regexp.MustCompile(`doesn't support the reasoningContent|cannot contain reasoning content`)
)

// modelsWords is what Bedrock puts before an error of the model's own server.
const modelsWords = "The model returned the following errors: "

// Refusal classifies a reply that is not a success, by its type where it has one.
func Refusal(status int, header http.Header, body []byte) *chat.Error {
	name, _, _ := strings.Cut(header.Get("X-Amzn-Errortype"), ":")
	if status == http.StatusFailedDependency {
		name = cmp.Or(name, "ModelErrorException")
	}
	status = cmp.Or(statuses[strings.ToLower(name)], status)
	e := providers.Refusal(status, header, body)
	if words, relayed := strings.CutPrefix(e.Message, modelsWords); relayed && strings.HasPrefix(words, "Output blocked by content filtering policy") {
		e.Class, e.Status, e.NoRetry, e.Inconclusive = chat.Final, http.StatusBadRequest, true, true
	}
	switch {
	case e.NoRetry:
	case status == http.StatusForbidden && badKey.MatchString(e.Message):
		e.Inconclusive = false
	case status < http.StatusInternalServerError && notServed.MatchString(e.Message), strings.EqualFold(name, "ResourceNotFoundException"):
		e.Class, e.Code = chat.Retired, chat.CodeModelNotFound
		e.Inconclusive = !notServed.MatchString(e.Message) // It may be a guardrail that is missing.
	case status == http.StatusBadRequest && refusesReasoning.MatchString(e.Message):
		e.Class = chat.StaleSeal
	case status == http.StatusBadGateway && name != "": // A prompt can lead a model to spoil its reply.
		e.Inconclusive = true
	}
	return e
}

// exception classifies a failure inside a 200. One of no known type is worth another try.
func exception(name string, body []byte) *chat.Error {
	return Refusal(http.StatusBadGateway, http.Header{"X-Amzn-Errortype": {name}}, body)
}
