package gemini_test

import (
	"slices"
	"strings"
	"testing"

	"drover/internal/chat"
	"drover/test/harness"
	"drover/test/wiretest"
)

const stock, price = `{"functionCall":{"name":"stock","args":{"sku":"a"}}}`, `{"functionCall":{"name":"price"}}`

func frame(parts, finish string) string {
	return `{"candidates":[{"content":{"role":"model","parts":[` + parts + `]},"finishReason":"` + finish + `"}]}`
}

func play(t *testing.T, answer harness.Answer) *wiretest.Outcome {
	return wiretest.Play(t, prepare(t, flash3, request(t, user, `"stream":true`)), answer)
}

func TestRepliesAreReadFromEventsAndArraysAlike(t *testing.T) {
	const gaveUp = "transient: the upstream gave up on its reply: "
	for _, tt := range []struct {
		name, want string
		frames     []string
	}{
		{"a later STOP ends calls", `stock({"sku":"a"}) | price({}) | tool_calls`, []string{frame(stock, ""), frame(price, ""), frame(`{"text":""}`, "STOP")}},
		{"thoughts are thinking", "~hm | Red | stop", []string{frame(`{"text":"hm","thought":true},{"text":"R"}`, ""), frame(`{"text":"ed"}`, "STOP")}},
		{"a cut reply says so", "Red | length", []string{frame(`{"text":"Red"}`, "MAX_TOKENS")}},
		{"a continuation is a cut", "length", []string{frame(``, "CONTINUATION")}},
		{"a finish may be a number", "length", []string{`{"candidates":[{"finishReason":2}]}`}},
		{"recitation is a filter", "content_filter", []string{`{"candidates":[{"finishReason":"RECITATION"}]}`}},
		{"an image's filter is one too", "content_filter", []string{frame(``, "IMAGE_SAFETY")}},
		{"a blocked prompt is filtered", "content_filter", []string{`{"promptFeedback":{"blockReason":"OTHER"}}`}},
		{"media is Markdown", "![generated media](data:image/png;base64,AAAA) | stop", []string{frame(`{"inlineData":{"mimeType":"image/png","data":"AAAA"}}`, "STOP")}},
		{"nothing follows the finish", "a | stop", []string{frame(`{"text":"a"},7,null,{}`, "STOP"), frame(stock, "STOP")}},
		{"a malformed call fails", gaveUp + "MALFORMED_FUNCTION_CALL", []string{frame(``, "MALFORMED_FUNCTION_CALL")}},
		{"an unknown reason fails", gaveUp + "NEW", []string{frame(`{"text":"a"}`, "NEW")}},
		{"a nameless call fails", "transient: the upstream sent a tool call without a name", []string{frame(`{"functionCall":{}}`, "STOP")}},
		{"no finish is invented", "transient: the upstream's reply ended before its finish", []string{frame(stock, "")}},
		{"an error inside a 200 fails", "transient: busy", []string{frame(`{"text":"a"}`, ""), `{"error":{"code":503,"message":"busy"}}`}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			for _, answer := range []harness.Answer{harness.Events(tt.frames...), harness.JSON(200, "["+strings.Join(tt.frames, ",")+"]")} {
				if got := play(t, answer).String(); got != tt.want {
					t.Errorf("got %s, want %s", got, tt.want)
				}
			}
		})
	}
}

func TestCallsAreCountedAcrossTheStream(t *testing.T) {
	o := play(t, harness.Events(frame(stock, ""), frame(price, "STOP")))
	first, second := o.Chunks[0].Events[1], o.Chunks[1].Events[0]
	if first.Call != 0 || second.Call != 1 || first.ID == second.ID {
		t.Errorf("%+v, then %+v", first, second)
	}
}

func TestUsageIsTheLastCountWithThoughtsEvenOnFailure(t *testing.T) {
	for _, finish := range []string{"STOP", "MALFORMED_FUNCTION_CALL"} {
		o := play(t, harness.Events(`{"usageMetadata":{"promptTokenCount":49}}`, `{"candidates":[{"finishReason":"`+finish+`"}],
			"usageMetadata":{"promptTokenCount":50,"cachedContentTokenCount":8,"candidatesTokenCount":20,"thoughtsTokenCount":300}}`))
		if o.Usage != (chat.Usage{Prompt: 50, Cached: 8, Completion: 320, Reasoning: 300}) {
			t.Errorf("%s: %+v", finish, o.Usage)
		}
	}
}

func TestPromptThatShowsOnlyInTheTotalIsBilled(t *testing.T) {
	o := play(t, harness.Events(frame(``, "STOP"), `{"usageMetadata":{"candidatesTokenCount":1,"thoughtsTokenCount":117,"totalTokenCount":693}}`))
	if o.Usage != (chat.Usage{Prompt: 575, Completion: 118, Reasoning: 117}) {
		t.Errorf("%+v", o.Usage)
	}
}

func TestSignaturesReturnOnThePartsThatBoreThem(t *testing.T) {
	for name, parts := range map[string]string{
		"the first call":     `{"functionCall":{"id":"a b","name":"stock","args":{}},"thoughtSignature":"c2ln"},{"functionCall":{"id":"g2","name":"price","args":{}}}`,
		"a text":             `{"text":"a","thoughtSignature":"c2ln"},{"text":"b"}`,
		"an empty text":      `{"text":"a"},{"text":"","thoughtSignature":"c2ln"}`,
		"a thought":          `{"text":"hm","thought":true,"thoughtSignature":"c2ln"},{"text":"a"}`,
		"an image":           `{"text":"See:"},{"inlineData":{"mimeType":"image/png","data":"AAAA"},"thoughtSignature":"c2ln"}`,
		"Gemini's own tools": `{"executableCode":{"code":"1"},"thoughtSignature":"c2ln"},{"text":"a"}`,
	} {
		t.Run(name, func(t *testing.T) {
			reply, req := play(t, harness.JSON(200, frame(parts, "STOP"))).Reply, request(t, user, "")
			answers := chat.NewText(chat.User, "go")
			for _, call := range slices.Backward(reply.Calls()) {
				answers.Parts = append(answers.Parts, chat.Part{Kind: chat.ResultPart, ID: call.ID})
			}
			req.Messages = append(req.Messages, chat.Message{Role: chat.Assistant, Parts: reply.Parts}, answers)
			body := prepare(t, flash3, req).Body.Bytes()
			wiretest.WantJSON(t, body, "contents.1.parts", "["+parts+"]")
			if len(reply.Calls()) > 0 {
				wiretest.WantJSON(t, body, "contents.2.parts.#.functionResponse.id", `["a b","g2"]`)
			}
		})
	}
}
