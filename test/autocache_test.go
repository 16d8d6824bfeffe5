package test

import (
	"fmt"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

const cachedWeather = "tools: [{name: weather, cache: {ttl: 1h}}]\n"

// traveller looks up the weather, books, and then tells the results and how many of its thoughts came back.
func traveller(c *fake.Conversation) fake.Turn {
	turn := fake.Turn{Text: fmt.Sprintf("%v after %d thoughts", c.Results, len(c.Thoughts))}
	switch len(c.Results) {
	case 0:
		turn = forecaster(c)
		turn.Text = "Looking."
	case 1:
		turn = calling("book", `{}`)
	}
	turn.Thinking = fmt.Sprint("step ", len(c.Results))
	return turn
}

// travel runs a conversation to the traveller's last word, and returns it with the tools that the client ran.
func travel(t *testing.T, client sdkClient, model string, stream bool) (text string, ran []string, turns []sdkTurn) {
	t.Helper()
	for range 4 {
		turn := mustNext(t, client, model, stream)
		if turns = append(turns, turn); len(turn.calls) == 0 {
			return turn.text, ran, turns
		}
		ran = append(ran, turn.calls[0].Name)
		client.answer(turn.calls[0], turn.calls[0].Name+" é")
	}
	t.Fatalf("the conversation does not end: %v", ran)
	return "", nil, nil
}

func wantTravelled(t *testing.T, model, text string) {
	t.Helper()
	want := "[weather é book é] after 2 thoughts"
	if model == "plain" {
		want = "[weather é book é] after 0 thoughts"
	}
	if text != want {
		t.Errorf("the last reply is %q, want %q", text, want)
	}
}

func TestASecondConversationSkipsTheToolAndKeepsItsHiddenRound(t *testing.T) {
	t.Parallel()
	g, _ := serveAgents(t, cachedWeather+onRedis(t), traveller)
	hits := 0
	eachAgent(t, func(t *testing.T, model, dialect string, stream bool) {
		for _, want := range []string{"[weather book]", "[book]"} {
			client := sdkDialects[dialect](g, sdkSetup{tools: []string{"weather", "book"}, think: true})
			client.say(t.Name())
			text, ran, turns := travel(t, client, model, stream)
			if wantTravelled(t, model, text); fmt.Sprint(ran) != want {
				t.Fatalf("the client ran %v, want %s", ran, want)
			}
			if len(ran) == 2 {
				continue
			}
			if hits++; turns[0].usage.Prompt != 200 || turns[0].usage.Completion != 40 || stream != (turns[0].text == "Looking.") {
				t.Errorf("the turn of two rounds is %+v", turns[0])
			}
			if attempts := turns[1].header.Get("X-Gateway-Attempts"); attempts != "1" {
				t.Errorf("the restored history took %s attempts", attempts)
			}
		}
	})
	if got := metricValue(g, `gateway_cache_hits_total{cache="tool"}`); got != float64(hits) {
		t.Errorf("the metrics have %v hits, want %d", got, hits)
	}
}

func TestHiddenRoundsOfATextReplyOutliveTheProcess(t *testing.T) {
	t.Parallel()
	thinker := func(c *fake.Conversation) fake.Turn {
		turn := forecaster(c)
		if turn.Thinking = "hm"; len(c.Results) == 0 {
			turn.Text = "Looking."
		}
		return turn
	}
	g, _ := serveAgents(t, cachedWeather+onRedis(t), thinker)
	eachAgent(t, func(t *testing.T, model, dialect string, stream bool) {
		g.Post("/v1/tool_cache/weather/set", fmt.Sprintf(`{"arguments":{"city":%q},"result":"sun"}`, t.Name())).Want(200)
		client := sdkDialects[dialect](g, sdkSetup{tools: []string{"weather"}, think: true})
		client.say(t.Name())
		if turn := mustNext(t, client, model, stream); turn.text != map[bool]string{false: "sun", true: "Looking.\n\nsun"}[stream] || turn.finish != "stop" {
			t.Fatalf("the first turn is %+v", turn)
		}
		client.say("Again?")
		if turn := mustNext(t, client, model, stream); turn.text != "sun" || turn.header.Get("X-Gateway-Attempts") != "1" {
			t.Errorf("the second turn is %+v", turn)
		}
	})
	g.Post("/v1/tool_cache/weather/set", `{"arguments":{"city":"Oslo"},"result":"snow"}`).Want(200)
	ask := question("bound", "Oslo", weatherTool)
	first := g.Chat(ask).Want(200, cacheHeader, "hit", "usage.cost", "0.00028")
	wantSteps(t, g.Record(first.Header), "model cache_hit model")
	g.Post("/v1/tool_cache/weather/invalidate", `{}`).Want(200)
	g.Kill()
	g.Run()
	g.Chat(continued(ask, first, userSays("Again?"))).Want(200, replyText, "snow", "header:x-gateway-attempts", "1")
}

func TestOnlyFreshGoodResultsOfListedToolsAreLearned(t *testing.T) {
	t.Parallel()
	g, _ := serveAgents(t, cachedWeather, func(c *fake.Conversation) fake.Turn {
		switch city := c.Said[0]; {
		case strings.HasPrefix(city, "unlisted") && len(c.Results) == 0:
			return calling("clock", `{}`)
		case city == "both" && len(c.Results) == 0:
			return fake.Turn{Calls: []fake.Call{{Name: "weather", Arguments: `{"city":"Rome"}`}, {Name: "weather", Arguments: `{"city":"new"}`}}}
		case city == "again":
			return calling("weather", `{ "city": "Rome" }`)
		}
		return forecaster(c)
	})
	teach := func(ask, result string, headers ...string) string {
		history := answered(ask, g.Chat(ask, headers...).Want(200, firstCall+".type", "function"), result)
		g.Chat(history, headers...).Want(200, replyText, result)
		return history
	}
	wantMiss := func(ask string) {
		t.Helper()
		g.Chat(ask).Want(200, firstCall+".type", "function", cacheHeader, "miss")
	}
	ask := func(city string) string { return question("plain", city, weatherTool) }

	history := teach(ask("Rome"), "sun")
	g.Chat(strings.Replace(history, `"sun"`, `"replayed"`, 1)).Want(200)
	g.Chat(ask("Rome")).Want(200, replyText, "sun", cacheHeader, "hit")
	g.Chat(strings.ReplaceAll(history, "Rome", "never asked")).Want(200)
	wantMiss(ask("never asked"))

	teach(ask("failed"), "Error: no network")
	wantMiss(ask("failed"))
	teach(ask("bypassed"), "rain", "Cache-Control", "no-cache")
	wantMiss(ask("bypassed"))
	g.Chat(ask("Rome"), "Cache-Control", "no-cache").Want(200, firstCall+".type", "function", cacheHeader, "bypass")

	unlisted := strings.Replace(ask("unlisted"), "weather", "clock", 1)
	teach(unlisted, "noon")
	g.Chat(unlisted).Want(200, firstCall+".function.name", "clock", cacheHeader, "")

	wantMiss(strings.Replace(ask("Rome"), `"name":"weather"`, `"name":"weather","description":"changed"`, 1))
	wantMiss(question("plain", "Rome", weatherTool+`,"tool_choice":"required"`))
	g.Chat(ask("both")).Want(200, "choices.0.message.tool_calls.#", "2")
	g.Chat(ask("again")).Want(200, firstCall+".function.name", "weather", "header:x-gateway-attempts", "2")

	const messages = `{"model":"bound","max_tokens":99,"tools":[{"name":"weather","input_schema":{"type":"object"}}],"messages":[{"role":"user","content":"marked"}%s]}`
	first := g.Post("/v1/messages", fmt.Sprintf(messages, "")).Want(200)
	g.Post("/v1/messages", fmt.Sprintf(messages, fmt.Sprintf(`,{"role":"assistant","content":%s},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":%s,"content":"no","is_error":true}]}`, first.Get("content").Raw, first.Get("content.0.id").Raw))).Want(200)
	g.Post("/v1/messages", fmt.Sprintf(messages, "")).Want(200, "stop_reason", "tool_use")
}

func TestTextStreamsAtOnceWhileCallsAreHeld(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	g, _ := serve(t, oneModel+cachedWeather, harness.Steps(harness.Events(helloChunk), harness.Until(release), harness.Events(stopChunk, "[DONE]")))
	resp, err := g.Open(t.Context(), "POST", "/v1/chat/completions", question("m", "hi", weatherTool+streamed))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	defer close(release)
	for seen, buffer := "", make([]byte, 4096); !strings.Contains(seen, "Hello"); {
		n, err := resp.Body.Read(buffer)
		if seen += string(buffer[:n]); err != nil {
			t.Fatalf("%v after %s", err, seen)
		}
	}
}
