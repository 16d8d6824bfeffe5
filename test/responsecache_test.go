package test

import (
	"fmt"
	"testing"

	"drover/test/fake"
)

const cachesResponses = "policy: {response_cache: {ttl: 1h}}\n"

func TestARepeatIsReplayedFreeWholeOrStreamed(t *testing.T) {
	t.Parallel()
	g, _ := serveAgents(t, cachesResponses+onRedis(t), traveller)
	eachAgent(t, func(t *testing.T, model, dialect string, stream bool) {
		for i, want := range []string{"miss", "hit", "hit"} {
			client := sdkDialects[dialect](g, sdkSetup{tools: []string{"weather", "book"}, think: true})
			client.say(t.Name())
			text, _, turns := travel(t, client, model, stream != (i == 1))
			if wantTravelled(t, model, text); turns[0].text != "Looking." || turns[0].header.Get("X-Gateway-Cache") != want {
				t.Errorf("want a %s, got %+v", want, turns[0])
			}
		}
	})
	ask := question("plain", "Rome", weatherTool)
	g.Chat(ask).Want(200, "usage.cost", "0.00014")
	hit := g.Chat(ask).Want(200, cacheHeader, "hit", "usage.cost", "0", "usage.prompt_tokens", "100")
	g.Record(hit.Header).Want(200, "cost_usd", "0", "prompt_tokens", "0", "savings.response_cache_usd", "0.00014")
	g.Chat(ask, "Cache-Control", "no-cache").Want(200, cacheHeader, "bypass", "usage.cost", "0.00014")
}

func TestEveryFieldThatCanChangeAReplyIsInTheCachesKey(t *testing.T) {
	t.Parallel()
	g, _ := serveAgents(t, "keys: [{name: a, key: any-key, policy: {response_cache: {ttl: 1h}}}, {name: b, key: plain-key}]",
		func(c *fake.Conversation) fake.Turn { return fake.Turn{Text: fmt.Sprint(c.Number)} })
	variants := []string{"", weatherTool, weatherTool + `,"tool_choice":"required"`, `,"seed":1`, `,"max_completion_tokens":50`, `,"user":"ann"`}
	for _, want := range []string{"miss", "hit"} {
		for i, more := range variants {
			g.Chat(question("plain", "hi", more)).Want(200, cacheHeader, want, replyText, fmt.Sprint(i))
		}
	}
	for range 2 { // A cached reply has no room for several choices, or for logprobs.
		g.Chat(question("plain", "hi", `,"n":2`)).Want(200, cacheHeader, "")
		g.Chat(question("plain", "hi", `,"logprobs":true`)).Want(200, cacheHeader, "")
		g.Chat(question("plain", "hi", ""), "Authorization", "Bearer plain-key").Want(200, cacheHeader, "")
	}
}
