package test

import (
	"testing"

	"drover/test/fake"
)

func TestASystemMessagesEffortIsPassedOnOrReportedDropped(t *testing.T) {
	g, up := serveAnthropic(t, "", fake.Anthropic(fake.Says("Hello")))
	for _, c := range []struct{ model, content, effort, adjusted string }{
		{"claude-sonnet-5-5", `"content":"Be brief.",`, "low", ""},
		{"claude-sonnet-5-5", "", "", "messages.output_config=dropped"},
		{"claude-haiku-4-5", `"content":"Be brief.",`, "", "messages.output_config=dropped, system=user_text"},
	} {
		g.Post("/v1/messages", `{"model":"`+c.model+`","max_tokens":100,"messages":[{"role":"user","content":"Hi"},
			{"role":"system",`+c.content+`"output_config":{"effort":"low"}}]}`,
			"Anthropic-Beta", "mid-conversation-output-config-2026-07-01").Want(200, "header:x-gateway-adjusted", c.adjusted)
		if got := lastSeen(up).JSON.Get("messages.1.output_config.effort").Str; got != c.effort {
			t.Errorf("%+v: the provider got the effort %q", c, got)
		}
	}
}

func TestAStoredThreadIsDeclinedInTheWayThatTheSDKRecoversFrom(t *testing.T) {
	g, up := serveAnthropic(t, oneModel, fake.Anthropic(fake.Says("Hello")))
	for _, thread := range []string{`{"type":"create"}`, `{"type":"continue","previous_message_id":"msg_1"}`} {
		g.Post("/v1/messages", question("m", "Hi", `,"max_tokens":100,"thread":`+thread)).
			Want(400, "error.param", "thread", "error.details.error_code", "thread_unsupported_request")
	}
	if calls := len(up.Seen()); calls != 0 {
		t.Errorf("the provider was called %d times", calls)
	}
}
