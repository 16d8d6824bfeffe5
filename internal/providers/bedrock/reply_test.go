package bedrock_test

import (
	"strings"
	"testing"

	"drover/internal/chat"
	"drover/internal/providers/bedrock"
	"drover/test/fake"
	"drover/test/harness"
	"drover/test/wiretest"
)

func play(t *testing.T, model string, answer harness.Answer) *wiretest.Outcome {
	return wiretest.Play(t, wiretest.Prepare(t, bedrock.Converse, request(t, hi), wiretest.Deployment(t, kind, model)), answer)
}

// events streams frames that are each written as a name, a space and the payload.
func events(lines ...string) harness.Answer {
	var frames [][]byte
	for _, line := range lines {
		name, payload, _ := strings.Cut(line, " ")
		frames = append(frames, fake.AWSEvent(name, payload))
	}
	return fake.AWSStream(frames...)
}

func TestConverseReplies(t *testing.T) {
	const text = `contentBlockDelta {"contentBlockIndex":0,"delta":{"text":"Hi"}}`
	stop := func(reason string) string { return `messageStop {"stopReason":"` + reason + `"}` }
	for want, answer := range map[string]harness.Answer{
		"Hi | length":         events(text, stop("model_context_window_exceeded")),
		"Hi | content_filter": events(text, stop("guardrail_intervened")),
		"Hi | find({}) | tool_calls": events(text,
			`contentBlockStart {"contentBlockIndex":1,"start":{"toolUse":{"name":"find","toolUseId":"a"}}}`, stop("end_turn")),
		"Hi | stop": events(`contentBlockStart {"contentBlockIndex":1,"start":{"toolUse":{"name":"nova_grounding","type":"server_tool_use"}}}`,
			`contentBlockDelta {"contentBlockIndex":1,"delta":{"toolUse":{"input":"{}"}}}`, text, stop("end_turn")),
		"transient: the upstream gave up on its reply: malformed_tool_use":    events(text, stop("malformed_tool_use")),
		"transient: the upstream's reply ended before its finish":             events(text),
		"transient: the upstream added to block 0, which is not an open call": events(`contentBlockDelta {"delta":{"toolUse":{"input":"{"}}}`),
	} {
		if got := play(t, nova, answer).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestUsageComesAfterTheStop(t *testing.T) {
	got := play(t, claude, events(`messageStop {"stopReason":"end_turn"}`, `metadata {"serviceTier":{"type":"flex"},"usage":{"inputTokens":1,"outputTokens":2,
		"cacheReadInputTokens":10,"cacheWriteInputTokens":100,"cacheDetails":[{"ttl":"1h","inputTokens":70},{"ttl":"5m","inputTokens":30}]}}`))
	if want := (chat.Usage{Prompt: 111, Cached: 10, CacheWrite: 100, LongCacheWrite: 70, Completion: 2, Mode: "flex"}); got.Usage != want {
		t.Errorf("got %+v", got.Usage)
	}
}

func TestOnlyClaudesRedactedThinkingIsSealedForMessages(t *testing.T) {
	answer := events(`contentBlockDelta {"delta":{"reasoningContent":{"redactedContent":"RXRrRQ=="}}}`, `messageStop {"stopReason":"end_turn"}`)
	for model, want := range map[string]string{claude: `{"type":"redacted_thinking","data":"EtkE"}`, nova: ""} {
		if seal := play(t, model, answer).Reply.Parts[0].Seal; seal == nil || string(seal.For(chat.Messages).Raw()) != want {
			t.Errorf("%s has the seal %+v", model, seal)
		}
	}
}

func TestFailuresAreClassifiedByTheirType(t *testing.T) {
	inside := func(name, message string) harness.Answer { return fake.AWSStream(fake.AWSException(name, message)) }
	for name, c := range map[string]struct {
		answer       harness.Answer
		class        chat.Class
		status       int
		code         string
		inconclusive bool
	}{
		"throttle":         {fake.AWSError(429, "ThrottlingException", "Too many tokens, please wait."), chat.Transient, 429, "", false},
		"throttle inside":  {inside("throttlingException", "Too many tokens."), chat.Transient, 429, "", false},
		"quota":            {fake.AWSError(400, "ServiceQuotaExceededException", "Over quota"), chat.Transient, 429, "", false},
		"model error":      {fake.AWSError(424, "ModelErrorException", "Bad sequence"), chat.Transient, 502, "", true},
		"stream error":     {inside("modelStreamErrorException", "Bad sequence"), chat.Transient, 502, "", true},
		"outage inside":    {inside("serviceUnavailableException", "Down"), chat.Transient, 503, "", false},
		"overflow":         {fake.AWSError(400, "ValidationException", "Input Tokens Exceeded: Number of input tokens exceeds maximum length."), chat.Final, 400, chat.CodeContextLength, false},
		"overflow inside":  {inside("validationException", "Input is too long for requested model."), chat.Final, 400, chat.CodeContextLength, false},
		"expired token":    {fake.AWSError(403, "ExpiredTokenException", "The security token is expired"), chat.Account, 401, "", false},
		"bad key":          {fake.AWSError(403, "AccessDeniedException", "Authentication failed: Please make sure your API Key is valid."), chat.Account, 403, "", false},
		"no such model":    {fake.AWSError(400, "ValidationException", "The provided model identifier is invalid."), chat.Retired, 400, chat.CodeModelNotFound, false},
		"a caller's words": {fake.AWSError(400, "ValidationException", "No tool 'The provided model identifier is invalid.'"), chat.Final, 400, "", false},
		"stale signature":  {fake.AWSError(400, "ValidationException", "The model returned the following errors: Invalid `signature` in `thinking` block"), chat.StaleSeal, 400, "", false},
		"blocked":          {inside("modelStreamErrorException", "The model returned the following errors: Output blocked by content filtering policy"), chat.Final, 400, "", true},
	} {
		e := chat.AsError(play(t, nova, c.answer).Err)
		if e.Class != c.class || e.Status != c.status || e.Code != c.code || e.Inconclusive != c.inconclusive {
			t.Errorf("%s is %+v", name, *e)
		}
	}
}
