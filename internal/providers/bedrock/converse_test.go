package bedrock_test

import (
	"fmt"
	"strings"
	"testing"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/bedrock"
	"drover/internal/server/completions"
	"drover/internal/server/messages"
	"drover/test/wiretest"
)

const (
	claude  = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
	nova    = "us.amazon.nova-2-lite-v1:0"
	llama   = "us.meta.llama4-maverick-17b-instruct-v1:0"
	unknown = "acme.model-v1"

	hi    = `"messages":[{"role":"user","content":"Hi"}]`
	tools = `"tools":[{"name":"find","input_schema":{"type":"object"}}],`
	pdf   = `{"type":"document","title":"q3/é.pdf","source":{"type":"base64","media_type":"application/pdf","data":"JVBERi0x"}}`
)

// afterCall is a history whose last message has a result with these members, and then more blocks.
func afterCall(members, more string) string {
	return `"messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"find","input":{"q":1}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a",` + members + `}` + more + `]}]`
}

const kind = "bedrock, region: us-east-1"

// request reads members as a Messages request if they begin with a comma, and otherwise as one of Chat.
func request(t *testing.T, members string) *chat.Request {
	if members[0] == ',' {
		return wiretest.Request(t, messages.Dialect, `{"model":"m","max_tokens":4096`+members+`}`)
	}
	return wiretest.Request(t, completions.Dialect, `{"model":"m",`+members+`}`)
}

func TestConverseRequests(t *testing.T) {
	const (
		redacted = `,"messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":[{"type":"redacted_thinking","data":"EtkE"},{"type":"text","text":"A"}]},{"role":"user","content":"B"}]`
		marked   = `,"tools":[{"name":"find","input_schema":{"type":"object"},"cache_control":{"type":"ephemeral","ttl":"1h"}}],` + hi
	)
	for _, c := range []struct{ name, model, members, path, want, notes string }{
		{"a cap spares the quota", claude, hi, "inferenceConfig", `{"maxTokens":16384}`, "max_tokens=16384"},
		{"the cap has room for thinking", claude, `"reasoning_effort":"high",` + hi, "[inferenceConfig.maxTokens,additionalModelRequestFields]",
			`[32768,{"thinking":{"type":"enabled","budget_tokens":16384}}]`, "max_tokens=32768"},
		{"an unknown model gets no cap", unknown, `"temperature":1.5,"top_p":0.5,` + hi, "inferenceConfig", `{"temperature":1,"topP":0.5}`, "temperature=1"},
		{"Nova's effort", nova, `"max_tokens":9,"reasoning_effort":"low",` + hi, "additionalModelRequestFields", `{"reasoningConfig":{"type":"enabled","maxReasoningEffort":"low"}}`, ""},
		{"an effort with no field", unknown, `"reasoning_effort":"low",` + hi, "additionalModelRequestFields", "", "reasoning_effort=dropped"},
		{"a tier", unknown, `"service_tier":"flex",` + hi, "serviceTier", `{"type":"flex"}`, ""},
		{"a tier that Bedrock lacks", unknown, `"service_tier":"scale",` + hi, "serviceTier", "", "service_tier=dropped"},
		{"a named tool", nova, `,"tool_choice":{"type":"tool","name":"find"},` + tools + hi, "toolConfig.toolChoice", `{"tool":{"name":"find"}}`, ""},
		{"a choice that the model refuses", llama, `,"tool_choice":{"type":"any"},` + tools + hi, "toolConfig.toolChoice", "", "tool_choice=auto"},
		{"none forbids calls", claude, `,"tool_choice":{"type":"none"},` + tools + afterCall(`"content":"x"`, ""), "[toolConfig,messages.1.content,messages.2.content]",
			`[[{"text":"[Call a to the tool find] {\"q\":1}"}],[{"text":"[Result of call a]"},{"text":"x"}]]`, "tools=dropped, tool_calls=text"},
		{"an empty error", claude, "," + tools + afterCall(`"is_error":true`, ""), "messages.2.content.0.toolResult",
			`{"toolUseId":"a","status":"error","content":[{"text":"(No text.)"}]}`, ""},
		{"a document leaves Nova's result", nova, "," + tools + afterCall(`"content":[`+pdf+`]`, ""), "[messages.2.content.#.@keys,messages.2.content.1.document.name]",
			`[[["toolResult"],["document"],["text"]],"q3 pdf (1)"]`, "tool_result.media=moved, document.filename=renamed"},
		{"results stand alone for Llama", llama, "," + tools + afterCall(`"content":"x"`, `,{"type":"text","text":"Go on"}`), "messages.#.role",
			`["user","assistant","user","assistant","user"]`, "assistant_message=added"},
		{"the user comes first", unknown, `"messages":[{"role":"assistant","content":"A"},{"role":"user","content":"B"}]`, "messages.0.role", `"user"`, "user_message=added"},
		{"an object in S3", unknown, `"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"s3://b/a.JPG"}}]}]`, "messages.0.content",
			`[{"image":{"format":"jpeg","source":{"s3Location":{"uri":"s3://b/a.JPG"}}}}]`, ""},
		{"a client's cache mark", claude, marked, "toolConfig.tools.1", `{"cachePoint":{"type":"default","ttl":"1h"}}`, ""},
		{"a mark that Nova refuses", nova, marked, "toolConfig.tools.1", "", "cache_control=dropped"},
		{"Claude's redacted thinking", claude, redacted, "messages.1.content.0", `{"reasoningContent":{"redactedContent":"RXRrRQ=="}}`, ""},
		{"no other model gets that", nova, redacted, "messages.1.content", `[{"text":"A"}]`, "thinking=dropped"},
	} {
		t.Run(c.name, func(t *testing.T) {
			call := wiretest.Prepare(t, bedrock.Converse, request(t, c.members), wiretest.Deployment(t, kind, c.model))
			wiretest.WantJSON(t, call.Body.Bytes(), c.path, c.want)
			if got := call.Notes.String(); got != c.notes {
				t.Errorf("the notes are %q, want %q", got, c.notes)
			}
		})
	}
}

func TestMediaThatBedrockCannotFetchIsRefusedByPlace(t *testing.T) {
	for _, codec := range []*providers.Codec{bedrock.Converse, bedrock.Messages} {
		req := request(t, fmt.Sprintf(`"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":%q}}]}]`, "https://example.com/a.png"))
		_, err := providers.Prepare(codec, req, wiretest.Deployment(t, kind, claude))
		if err == nil || err.Class != chat.Unsupported || !strings.HasPrefix(err.Error(), "messages[0] holds a URL") {
			t.Errorf("%s gives %v", codec.API, err)
		}
	}
}
