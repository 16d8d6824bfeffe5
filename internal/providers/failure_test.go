package providers

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

func TestRefusalIsClassifiedByBodyAndStatus(t *testing.T) {
	tests := []struct {
		name   string
		status int
		body   string
		want   chat.Class
	}{
		{"a bad field", 400, `{"error":{"message":"bad","param":"stop"}}`, chat.Final},
		{"a rate limit", 429, `{"error":{"code":"rate_limit_exceeded"}}`, chat.Transient},
		{"a rate limit that speaks of length", 429, `{"error":{"message":"Request too large for model x on tokens per min"}}`, chat.Transient},
		{"a conflict", 409, ``, chat.Transient},
		{"a proxy's page", 502, `<html>`, chat.Transient},
		{"overloaded", 529, `{"type":"error","error":{"type":"overloaded_error"}}`, chat.Transient},
		{"no quota", 429, `{"error":{"type":"insufficient_quota"}}`, chat.Account},
		{"a spend limit", 429, `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`, chat.Account},
		{"no credit", 400, `{"error":{"message":"Your credit balance is too low to access the API."}}`, chat.Account},
		{"Gemini's bad key", 400, `{"error":{"message":"x","details":[{"reason":"API_KEY_INVALID"}]}}`, chat.Account},
		{"a daily quota", 429, `[{"error":{"details":[{"violations":[{"quotaId":"RequestsPerDayPerProject"}]}]}}]`, chat.Account},
		{"a bare detail", 401, `{"detail":"no"}`, chat.Account},
		{"a redirect", 307, ``, chat.Account},
		{"a retired model", 404, `{"error":{"type":"not_found_error","message":"model: old"}}`, chat.Retired},
		{"another 404", 404, `{"error":{"message":"No such file"}}`, chat.Final},
		{"a property named like a code", 400, `{"error":{"details":[{"fieldViolations":[{"field":"properties[billing_error].API_KEY_INVALID.PerDay"}]}]}}`, chat.Final},
		{"a field named like a sentence", 400, `{"error":{"message":"API key not valid.: Extra inputs are not permitted"}}`, chat.Final},
		{"a minute's quota that quotes a name", 429, `{"error":{"details":[{"violations":[{"quotaId":"PerMinute","subject":"PerDay"}]}]}}`, chat.Transient},
		{"a file named like a model", 404, `{"error":{"message":"No such file: model_not_found"}}`, chat.Final},
		{"a parameter that was retired", 400, `{"error":{"message":"top_k is no longer supported by this model"}}`, chat.Final},
		{"Ollama's missing model", 404, `{"error":{"message":"model \"x\" not found, try pulling it first"}}`, chat.Retired},
		{"Gemini's missing model", 404, `{"error":{"message":"models/x is not found for API version v1beta, or is not"}}`, chat.Retired},
		{"DeepSeek's missing model", 400, `{"error":{"message":"Model Not Exist"}}`, chat.Retired},
		{"a full window as a 500", 500, `{"error":{"message":"Context size has been exceeded."}}`, chat.Final},
	}
	for _, test := range tests {
		if e := Refusal(test.status, nil, []byte(test.body)); e.Class != test.want || e.Message == "" {
			t.Errorf("%s: got %s %q, want %s", test.name, e.Class, e.Message, test.want)
		}
	}
}

func TestOverflowKeepsItsSizes(t *testing.T) {
	e := Refusal(400, nil, []byte(`{"error":{"message":"prompt is too long: 300 tokens > 200 maximum"}}`))
	if e.Code != chat.CodeContextLength || e.Tokens != 300 || e.Window != 200 {
		t.Errorf("got %+v", e)
	}
}

func TestRefusalReadsEveryKindOfHint(t *testing.T) {
	tests := []struct {
		header http.Header
		body   string
		want   time.Duration
	}{
		{http.Header{"Retry-After": {"7"}}, ``, 7 * time.Second},
		{http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"250"}}, ``, 250 * time.Millisecond},
		{http.Header{"Retry-After": {"Fri, 01 Jan 2100 00:00:00 GMT"}}, ``, maxHint},
		{http.Header{"Retry-After": {"NaN"}}, ``, 0},
		{nil, `{"error":{"details":[{},{"retryDelay":"2.500s"}]}}`, 2500 * time.Millisecond},
	}
	for _, test := range tests {
		if got := Refusal(429, test.header, []byte(test.body)).RetryAfter; got != test.want {
			t.Errorf("%v %s: got %s, want %s", test.header, test.body, got, test.want)
		}
	}
}

func TestFailureInsideAReplyGetsAStatus(t *testing.T) {
	for body, want := range map[string]int{
		`{"type":"error","error":{"type":"overloaded_error"}}`: 529,
		`{"error":{"type":"invalid_request_error"}}`:           400,
		`{"error":{"code":429}}`:                               429,
		`{"error":"it broke"}`:                                 502,
	} {
		if got := Failure(rawjson.MustParse(body)).Status; got != want {
			t.Errorf("%s: got %d, want %d", body, got, want)
		}
	}
}

func TestRedactRemovesWholeAndMaskedSecrets(t *testing.T) {
	provider := &Provider{APIKeys: []string{"sk-first-secret", "sk-second-secret"}, Headers: http.Header{"X-Token": {"Bearer header-secret"}}}
	e := redact(&chat.Error{Message: "bad sk-second-secret, header-secret or sk-fi****cret.", Param: "sk-first-secret"}, provider)
	if text := e.Message + e.Param; strings.Contains(text, "cret") || !strings.HasPrefix(text, "bad ") {
		t.Errorf("got %q", text)
	}
}

func TestWhatARequestCanBringAboutIsInconclusive(t *testing.T) {
	for _, test := range []struct {
		e    *chat.Error
		want bool
	}{
		{Refusal(403, nil, []byte(`<html>`)), true},
		{Refusal(409, nil, nil), true},
		{Refusal(401, nil, []byte(`{"error":{"message":"You have insufficient permissions for this operation."}}`)), true},
		{Failure(rawjson.MustParse(`{"error":{"code":"invalid_image"}}`)), true},
		{Refusal(403, nil, []byte(`{"error":{"details":[{"reason":"SERVICE_DISABLED"}]}}`)), false},
		{Refusal(503, nil, nil), false},
		{Failure(rawjson.MustParse(`{"error":{"type":"api_error"}}`)), false},
	} {
		if test.e.Inconclusive != test.want {
			t.Errorf("%+v: want inconclusive to be %t", test.e, test.want)
		}
	}
}
