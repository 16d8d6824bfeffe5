package test

import (
	"fmt"
	"strings"
	"testing"

	"drover/test/harness"
)

const neighbours = "keys: [{name: a, key: any-key}, {name: b, key: other-key}]\n"

// strangers are the headers of another key, and of another end user of the same key.
var strangers = [][]string{{"Authorization", "Bearer other-key"}, {"X-Gateway-User", "bo"}}

func TestNobodyReadsOrChangesAnothersCachesOrTurns(t *testing.T) {
	t.Parallel()
	g, up := serveAgents(t, neighbours+cachedWeather+cachesResponses+onRedis(t), traveller)
	for _, model := range agentModels {
		ask := question(model, model, weatherTool)
		asked := g.Chat(ask).Want(200)
		for _, stranger := range strangers {
			g.Chat(answered(ask, asked, "planted"), stranger...).Want(200)
			g.Chat(ask, stranger...).Want(200, cacheHeader, "miss", firstCall+".function.name", "weather")
		}
		g.Chat(answered(ask, asked, "private")).Want(200)

		ask = question(model, model, weatherTool+`,"max_completion_tokens":5000`)
		for _, stranger := range strangers {
			g.Chat(ask, stranger...).Want(200, cacheHeader, "miss", firstCall+".function.name", "weather")
			g.Post("/v1/tool_cache/weather/invalidate", `{}`, stranger...).Want(200, "removed", "0")
		}
		history := answered(ask, g.Chat(ask).Want(200, cacheHeader, "hit", firstCall+".function.name", "book"), "booked")
		for _, headers := range append(strangers, nil) {
			g.Chat(history, headers...).Want(200)
			if restored := strings.Contains(lastSeen(up[model]).JSON.Raw, "private"); restored != (headers == nil) {
				t.Errorf("%s with the headers %q: the hidden round's return is %t", model, headers, restored)
			}
		}
	}
}

func TestASharedToolsResultServesEveryKey(t *testing.T) {
	t.Parallel()
	g, _ := serveAgents(t, neighbours+"tools: [{name: weather, cache: {scope: shared}}]", forecaster)
	ask := question("plain", "Rome", weatherTool)
	g.Chat(answered(ask, g.Chat(ask), "sun")).Want(200)
	for _, stranger := range strangers {
		g.Chat(ask, stranger...).Want(200, replyText, "sun", cacheHeader, "hit")
	}
}

func TestConversationsWithTheSameCountedCallIDKeepTheirOwnTurns(t *testing.T) {
	t.Parallel()
	for _, id := range []string{"call_0", "functions.book:0"} {
		calls := func(name string) harness.Answer {
			return harness.JSON(200, fmt.Sprintf(`{"choices":[{"finish_reason":"tool_calls","message":{"role":"assistant",
				"tool_calls":[{"id":%q,"type":"function","function":{"name":%q,"arguments":"{}"}}]}}]}`, strings.Replace(id, "book", name, 1), name))
		}
		g, up := serve(t, oneModel+cachedWeather, calls("weather"), calls("book"), calls("book"), saysHello)
		g.Post("/v1/tool_cache/weather/set", `{"result":"hidden"}`).Want(200)
		first, second := question("m", "first", weatherTool), question("m", "second", weatherTool)
		first, second = answered(first, g.Chat(first), "booked"), answered(second, g.Chat(second), "booked")
		for history, want := range map[string]bool{first: true, second: false} {
			g.Chat(history).Want(200)
			if sent := lastSeen(up).JSON.Raw; strings.Contains(sent, "hidden") != want {
				t.Errorf("with the id %s the model got %s", id, sent)
			}
		}
	}
}
