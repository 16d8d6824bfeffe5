package test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

const (
	// hostedWeather takes the tool's URL.
	hostedWeather = `
tools:
  - name: weather
    parameters: {type: object, properties: {city: {type: string}}, required: [city]}
    http: {url: %q}
keys: [{name: agent, key: any-key, tools: [weather]}, {name: outsider, key: other-key}]
`
	runsWeather = `"gateway":{"tools":["weather"]}`
)

func TestTheGatewayRunsItsToolsBesideTheClients(t *testing.T) {
	t.Parallel()
	tool := harness.NewUpstream(t, harness.JSON(200, `"weather \u00e9"`))
	g, _ := serveAgents(t, fmt.Sprintf(hostedWeather, tool.URL), func(c *fake.Conversation) fake.Turn {
		turn := traveller(c)
		if c.Said[0] == "at once" && len(c.Results) == 0 {
			turn.Calls = append(turn.Calls, fake.Call{Name: "book", Arguments: `{}`})
		}
		return turn
	})
	through := adding(t, g, runsWeather)
	eachAgent(t, func(t *testing.T, model, dialect string, stream bool) {
		for _, order := range []string{"in turn", "at once"} {
			before := len(tool.Seen())
			client := sdkDialects[dialect](through, sdkSetup{system: t.Name(), tools: []string{"book"}, think: true})
			client.say(order)
			text, ran, turns := travel(t, client, model, stream)
			if order == "at once" {
				text = strings.Replace(text, "after 1", "after 2", 1) // One turn made both calls.
			}
			wantTravelled(t, model, text)
			if runs := len(tool.Seen()) - before; fmt.Sprint(ran) != "[book]" || runs != 1 || turns[1].header.Get("X-Gateway-Attempts") != "1" {
				t.Errorf("%s: the client ran %v and the gateway %d tools, in %+v", order, ran, runs, turns)
			}
		}
	})
}

func TestTheToolLoopEndsClearlyWhateverGoesWrong(t *testing.T) {
	t.Parallel()
	var together sync.WaitGroup
	together.Add(2)
	tool := harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
		switch seen.JSON.Get("city").Str {
		case "broken":
			isOverloaded(w, seen)
			return
		case "pair":
			together.Done()
			together.Wait()
		}
		harness.JSON(200, `{"sky":"sun"}`)(w, seen)
	})
	model := fake.OpenAI(func(c *fake.Conversation) fake.Turn {
		switch ask := c.Said[0]; {
		case ask == "stubborn", ask == "eager" && c.JSON.Get("tool_choice").Str != "none":
			return calling("weather", `{"city":"x"}`)
		case ask == "sloppy" && len(c.Results) == 0:
			return calling("weather", `{"city":7}`)
		case ask == "pair" && len(c.Results) == 0:
			return fake.Turn{Calls: append(forecaster(c).Calls, forecaster(c).Calls...)}
		}
		return forecaster(c)
	})
	var stumble sync.Once
	up := harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
		answer := model
		if ask := seen.JSON.Get("messages.0.content").Str; seen.JSON.Get("messages.#").Int() > 1 && ask == "down" {
			answer = isOverloaded
		} else if seen.JSON.Get("messages.#").Int() > 1 && ask == "flaky" {
			stumble.Do(func() { answer = isOverloaded })
		}
		answer(w, seen)
	})
	g := harness.Start(t, "providers: [{name: up, type: compatible, base_url: %q, api_key: %s}]\nretry: {base_delay: 1ms}\npolicy: {max_tool_rounds: 3}\n"+oneModel+hostedWeather,
		up.URL, fake.APIKey, tool.URL)

	const sun = `{"sky":"sun"}`
	for _, tt := range []struct {
		ask, more    string
		status, runs int
		path, want   string
	}{
		{"pair", "", 200, 2, replyText, sun + " " + sun},
		{"forced", `,"tool_choice":"required"`, 200, 1, replyText, sun},
		{"sloppy", "", 200, 0, replyText, "The arguments of weather are not valid"},
		{"broken", "", 200, 1, replyText, "503"},
		{"flaky", "", 200, 1, replyText, sun},
		{"down", "", 503, 1, "error.code", "upstream_error"},
		{"eager", "", 200, 3, replyText, sun},
		{"stubborn", "", 422, 3, "error.code", "tool_rounds_exceeded"},
	} {
		before := len(tool.Seen())
		reply := g.Chat(question("m", tt.ask, ","+runsWeather+tt.more)).Want(tt.status)
		if runs := len(tool.Seen()) - before; runs != tt.runs || !strings.Contains(reply.Get(tt.path).Str, tt.want) {
			t.Errorf("%s: %d runs, and %s", tt.ask, runs, reply.Body)
		}
		if tt.status != 200 {
			reply.Want(tt.status, "header:x-should-retry", "false")
		}
	}
	g.Chat(question("m", "x", ","+runsWeather+weatherTool)).Want(400, "error.param", "gateway.tools")
	g.Chat(question("m", "x", ","+runsWeather), "Authorization", "Bearer other-key").Want(403, "error.code", "not_allowed")
}

func TestAnMCPServersToolIsCalledThroughChatAndOfferedAsTheSameBytes(t *testing.T) {
	t.Parallel()
	g, up := serveAgents(t, fmt.Sprintf("mcp_servers: [{name: example, command: [%q]}]\nkeys: [{name: a, key: any-key, tools: [example]}]", exampleMCPServer(t)),
		func(c *fake.Conversation) fake.Turn {
			if len(c.Results) == 0 {
				return calling("take_ticket", `{}`)
			}
			return forecaster(c)
		})
	ask := question("plain", "Queue me.", `,"gateway":{"tools":["example"]}`)
	g.Chat(ask).Want(200, replyText, "ticket 1")
	g.Chat(ask).Want(200, replyText, "ticket 2")
	g.Kill()
	g.Run()
	g.Chat(ask).Want(200, replyText, "ticket 1")
	seen := up["plain"].Seen()
	for _, later := range seen {
		if first, got := seen[0].JSON.Get("tools").Raw, later.JSON.Get("tools").Raw; got != first {
			t.Errorf("the tools were %s, and then %s", first, got)
		}
	}
}

func TestDirectToolCallsCountAgainstTheCallersLimits(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	tool := harness.NewUpstream(t, harness.Steps(harness.Until(release), harness.JSON(200, `"sun"`)))
	g := harness.Start(t, `tools: [{name: weather, http: {url: %q}}]
keys:
  - {name: a, key: any-key, tools: [weather], limits: {concurrency: 1, max_wait: 0s}}
  - {name: b, key: slow-key, tools: [weather], limits: {rpm: 1, max_wait: 0s}}`, tool.URL)
	const path = "/v1/tools/weather/call"
	overMCP := func() *harness.Reply {
		return g.Post("/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"weather"}}`, "Accept", "application/json, text/event-stream")
	}
	first := make(chan *harness.Reply, 1)
	go func() { first <- g.Post(path, `{}`) }()
	harness.Eventually(t, "the tool runs", func() bool { return len(tool.Seen()) == 1 })
	g.Post(path, `{}`).Want(429, "error.code", "rate_limit_exceeded")
	overMCP().Want(200, "result.isError", "true")
	close(release)
	(<-first).Want(200, "result", "sun")
	g.Post(path, `{}`).Want(200)

	g.Key = "slow-key"
	overMCP().Want(200, "result.content.0.text", "sun")
	if g.Post(path, `{}`).Want(429).Header.Get("Retry-After") == "" || len(tool.Seen()) != 3 {
		t.Errorf("Retry-After is missing, or the tool ran %d times", len(tool.Seen()))
	}
}
