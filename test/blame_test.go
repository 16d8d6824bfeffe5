package test

import (
	"net/http"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

// twoTiers sends an easy question to the model near for as long as that is held to be well.
const twoTiers = `retry: {max_attempts: 2, base_delay: 1ms}
providers: [{name: up, type: %s, base_url: %q, api_key: %s}, {name: spare, type: compatible, base_url: %q}]
models: [{name: near, provider: up}, {name: far, provider: spare}]
routes: [{name: auto, strategy: tiers, tiers: {simple: {models: [near]}, complex: {models: [far]}}}]`

// servedAfter has some requests meet a failure, and returns the model that then serves another caller.
func servedAfter(t *testing.T, kind string, failure harness.Answer, headers ...string) string {
	t.Helper()
	well := map[string]harness.Answer{"gemini": fake.Gemini(fake.Says("Hello")), "anthropic": fake.Anthropic(fake.Says("Hello")), "compatible": saysHello}[kind]
	up := harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
		if strings.Contains(seen.JSON.Raw, "provoke") {
			failure(w, seen)
			return
		}
		well(w, seen)
	})
	base := up.URL
	if kind == "anthropic" {
		base += "/v1"
	}
	g := harness.Start(t, twoTiers, kind, base, fake.APIKey, harness.NewUpstream(t, saysHello).URL)
	path := "/v1/chat/completions"
	if kind == "anthropic" {
		path = "/v1/messages"
	}
	for range 4 { // More than it takes to trip the breaker.
		g.Post(path, question("auto", "provoke", `,"max_tokens":50`), headers...)
	}
	if len(up.Seen()) == 0 {
		t.Fatal("no request met the failure")
	}
	return g.Chat(question("auto", "hi", "")).Want(200).Header.Get("X-Gateway-Model")
}

func TestNothingThatACallerWritesBenchesATarget(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		name, kind string
		failure    harness.Answer
		headers    []string
	}{
		{name: "a property named billing_address", kind: "gemini", failure: harness.JSON(400, `{"error":{"code":400,"status":"INVALID_ARGUMENT","message":"Invalid value",
			"details":[{"fieldViolations":[{"field":"tools[0].function_declarations[0].parameters.properties[billing_address]","description":"API_KEY_INVALID PerDay"}]}]}}`)},
		{name: "another's file", kind: "gemini", failure: harness.JSON(403,
			`{"error":{"code":403,"status":"PERMISSION_DENIED","message":"You do not have permission to access the File abc or it may not exist."}}`)},
		{name: "a call that the model spoils", kind: "gemini", failure: harness.JSON(200, `{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`)},
		{name: "a field named like a sentence", kind: "anthropic", failure: harness.JSON(400,
			`{"error":{"type":"invalid_request_error","message":"Your credit balance is too low to access the Anthropic API.: Extra inputs are not permitted"}}`)},
		{name: "a beta named like a sentence", kind: "anthropic", failure: harness.JSON(400,
			`{"error":{"type":"invalid_request_error","message":"Unexpected value(s) incorrect API key for the anthropic-beta header."}}`)},
		{name: "a header that changes authentication", kind: "anthropic", headers: []string{"Anthropic-Dangerous-Direct-Browser-Access", "true"},
			failure: harness.JSON(401, `{"error":{"type":"authentication_error","message":"CORS requests are not allowed for this Organization"}}`)},
		{name: "a file named like a model", kind: "anthropic", failure: harness.JSON(404, `{"error":{"type":"not_found_error","message":"File not found: model: near"}}`)},
		{name: "a tool's own model", kind: "anthropic", failure: harness.JSON(404, `{"error":{"type":"not_found_error","message":"model: near-adviser"}}`)},
		{name: "a list of other models", kind: "compatible", failure: harness.JSON(400, `{"error":{"code":400,"message":"other/near is not a valid model ID"}}`)},
		{name: "a model in another field", kind: "compatible", failure: harness.JSON(400, `{"error":{"code":"model_not_found","param":"tools[0].model","message":"no"}}`)},
		{name: "a flagged prompt", kind: "compatible", failure: harness.JSON(403, `{"error":{"code":403,"message":"Your input was flagged","metadata":{"reasons":["x"]}}}`)},
		{name: "a cap beyond the credit", kind: "compatible", failure: harness.JSON(402, `{"error":{"code":402,"message":"This request requires more credits, or fewer max_tokens."}}`)},
		{name: "a prompt beyond the minute's limit", kind: "compatible", failure: harness.JSON(429,
			`{"error":{"code":"rate_limit_exceeded","message":"Request too large for near on tokens per min (TPM)"}}`)},
		{name: "such a prompt, with a time to come back", kind: "compatible", failure: func(w http.ResponseWriter, seen *harness.Seen) {
			w.Header().Set("Retry-After", "50")
			harness.JSON(429, `{"error":{"code":"rate_limit_exceeded","message":"Request too large for near on tokens per min (TPM)"}}`)(w, seen)
		}},
		{name: "a quotation in a stream", kind: "compatible", failure: harness.Events(`{"error":{"message":"no tool is named 'credit balance is too low'"}}`)},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			if got := servedAfter(t, tt.kind, tt.failure, tt.headers...); got != "near" {
				t.Errorf("the next caller was served by %s", got)
			}
		})
	}
}

func TestAProvidersOwnWordBenchesATarget(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		name, kind string
		failure    harness.Answer
	}{
		{"a blocked key", "gemini", harness.JSON(403, `{"error":{"message":"blocked","details":[{"reason":"API_KEY_SERVICE_BLOCKED"}]}}`)},
		{"a bad key", "anthropic", harness.JSON(401, `{"error":{"type":"authentication_error","message":"invalid x-api-key"}}`)},
		{"no credit", "anthropic", harness.JSON(400, `{"error":{"type":"invalid_request_error",
			"message":"Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing to upgrade or purchase credits."}}`)},
		{"a retired model", "anthropic", harness.JSON(404, `{"error":{"type":"not_found_error","message":"model: near"}}`)},
		{"a bare 401", "compatible", harness.JSON(401, `{"detail":"no"}`)},
		{"a server's error in a stream", "compatible", harness.Events(`{"error":{"type":"server_error","message":"oops"}}`)},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			var headers []string
			if tt.kind == "anthropic" {
				headers = []string{"Anthropic-Version", "2023-06-01"}
			}
			if got := servedAfter(t, tt.kind, tt.failure, headers...); got != "far" {
				t.Errorf("the next caller was served by %s", got)
			}
		})
	}
}
