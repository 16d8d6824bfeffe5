package test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"drover/test/fake"
	"drover/test/harness"
	"drover/test/testservers"
)

const (
	storingKeys  = "keys: [{name: ann, key: ann-secret}, {name: bob, key: bob-secret}]\n"
	storedLookUp = `"tools":[{"type":"function","name":"look","parameters":{"type":"object"}}]`
	notPrevious  = "previous_response_not_found"
)

var (
	asAnn = []string{"Authorization", "Bearer ann-secret"}
	asBob = []string{"Authorization", "Bearer bob-secret"}
)

func respondAs(g *harness.Gateway, who []string, format string, args ...any) *harness.Reply {
	return g.Post("/v1/responses", `{"model":"m",`+fmt.Sprintf(format, args...)+`}`, who...)
}

// looksThenRetells calls a tool once, and afterwards says all that it was given.
func looksThenRetells(c *fake.Conversation) fake.Turn {
	if len(c.Results) == 0 && len(c.Tools) > 0 {
		return fake.Turn{Thinking: "Look.", Calls: []fake.Call{{Name: "look", Arguments: "{}"}}}
	}
	return fake.Turn{Text: fmt.Sprintf("%s|%v|%v", c.System, c.Said, c.Results)}
}

func responseText(reply *harness.Reply) string {
	return finalResponse(reply).Get(`output.#(type=="message").content.0.text`).Str
}

func serveStoring(t *testing.T, more string) *harness.Gateway {
	t.Helper()
	up := harness.NewUpstream(t, fake.OpenAI(looksThenRetells))
	return harness.Start(t, "providers: [{name: up, type: openai, base_url: %q, api_key: %s}]\nmodels: [{name: m, provider: up, api: chat}]\n%s",
		up.URL+"/v1", fake.APIKey, storingKeys+more)
}

func TestStoredResponsesGoOnAcrossReplicasOnEveryAPI(t *testing.T) {
	t.Parallel()
	redis := "redis: {" + redisAt(testservers.Redis(t).PatientURL) + "}\n"
	for name, p := range map[string]struct {
		kind, path, model string
		serve             func(fake.Model) harness.Answer
		signs             bool
	}{
		"chat":      {"openai", "/v1", "gpt-4.1, api: chat", fake.OpenAI, false},
		"responses": {"openai", "/v1", "gpt-6.1-sol", fake.Responses, true},
		"anthropic": {"anthropic", "/v1", "claude-sonnet-5-5", fake.Anthropic, true},
		"gemini":    {"gemini", "/v1beta", "gemini-3.1-flash-lite", fake.Gemini, false}, // Its fake demands the signature.
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			up := harness.NewUpstream(t, p.serve(func(c *fake.Conversation) fake.Turn {
				if p.signs && len(c.Results) > 0 && len(c.Said) == 1 && len(c.Thoughts) != 1 {
					t.Errorf("the thinking that came back is %q", c.Thoughts)
				}
				return looksThenRetells(c)
			}))
			config := fmt.Sprintf("providers: [{name: up, type: %s, base_url: %q, api_key: %s}]\nmodels: [{name: m, provider: up, upstream_model: %s}]\n",
				p.kind, up.URL+p.path, fake.APIKey, p.model) + storingKeys + redis
			a, b := harness.Start(t, "%s", config), harness.Start(t, "%s", config)
			for _, stream := range []bool{false, true} {
				settings := fmt.Sprintf(`"stream":%t,%s`, stream, storedLookUp)
				first := finalResponse(respondAs(a, asAnn, `%s,"instructions":"Not inherited.","input":"one"`, settings).Want(200))
				result := fmt.Sprintf(`{"type":"function_call_output","call_id":%s,"output":"seen"}`, first.Get(`output.#(type=="function_call").call_id`).Raw)
				second := finalResponse(respondAs(b, asAnn, `%s,"previous_response_id":%s,"input":[%s]`, settings, first.Get("id").Raw, result).Want(200))
				if got := second.Get("previous_response_id").Str; got != first.Get("id").Str {
					t.Errorf("the response names %q as its previous one", got)
				}
				if got := responseText(respondAs(a, asAnn, `%s,"previous_response_id":%s,"input":"two"`, settings, second.Get("id").Raw).Want(200)); got != "|[one two]|[seen]" {
					t.Errorf("after a chain the model saw %q", got)
				}
				var references string
				for _, id := range first.Get("output.#.id").Array() {
					references += `{"type":"item_reference","id":` + id.Raw + `},`
				}
				referring := fmt.Sprintf(`%s,"input":[{"role":"user","content":"one"},%s%s]`, settings, references, result)
				if got := responseText(respondAs(b, asAnn, "%s", referring).Want(200)); got != "|[one]|[seen]" {
					t.Errorf("after references the model saw %q", got)
				}
				respondAs(a, asBob, "%s", referring).Want(404, "error.param", "input")
				respondAs(a, asBob, `"previous_response_id":%s,"input":"two"`, second.Get("id").Raw).Want(400, "error.code", notPrevious)
				b.Do("GET", "/v1/responses/"+first.Get("id").Str, "", asAnn...).Want(200, "output.#.id", first.Get("output.#.id").Raw)
			}
		})
	}
}

func TestAStoredResponseIsReadListedAndDeletedByItsKeyAlone(t *testing.T) {
	t.Parallel()
	g := serveStoring(t, "")
	first := respondAs(g, asAnn, `"input":"one"`).Want(200)
	id := respondAs(g, asAnn, `"previous_response_id":%s,"input":"two"`, first.Get("id").Raw).Want(200).Get("id").Str
	path := "/v1/responses/" + id
	g.Do("GET", path, "", asBob...).Want(404)
	g.Do("GET", path+"/input_items", "", asBob...).Want(404)
	g.Do("DELETE", path, "", asBob...).Want(404)

	page := g.Do("GET", path+"/input_items?limit=2", "", asAnn...).Want(200, "data.#.content.0.text", `["two","|[one]|[]"]`, "has_more", "true")
	g.Do("GET", path+"/input_items?after="+page.Get("last_id").Str, "", asAnn...).Want(200, "data.#.content.0.text", `["one"]`, "has_more", "false")
	g.Do("GET", path+"/input_items?order=asc&limit=1", "", asAnn...).Want(200, "data.0.content.0.type", "input_text", "data.0.content.0.text", "one")
	g.Do("GET", path+"/input_items?limit=101", "", asAnn...).Want(400, "error.param", "limit")

	output := g.Do("GET", path, "", asAnn...).Want(200, "id", id).Get("output.0.id").Raw
	g.Do("DELETE", path, "", asAnn...).Want(200, "deleted", "true")
	g.Do("GET", path, "", asAnn...).Want(404)
	respondAs(g, asAnn, `"previous_response_id":%q,"input":"three"`, id).Want(400, "error.code", notPrevious)
	respondAs(g, asAnn, `"input":[{"id":%s}]`, output).Want(404)
	respondAs(g, asAnn, `"previous_response_id":"resp_unknown","input":"three"`).Want(400, "error.code", notPrevious)
	if got := g.Metric(`gateway_stored_responses_total{result="stored"}`); got != 2 {
		t.Errorf("%v responses were counted", got)
	}
}

func TestNothingIsStoredWhenTheClientOrThePolicySaysSo(t *testing.T) {
	t.Parallel()
	for policy, store := range map[string]bool{"": false, "policy: {stored_responses: {ttl: 0s}}": true} {
		g := serveStoring(t, policy)
		id := respondAs(g, asAnn, `"store":%t,"input":"one"`, store).Want(200).Get("id").Raw
		respondAs(g, asAnn, `"previous_response_id":%s,"input":"two"`, id).Want(400, "error.code", notPrevious)
		if got := g.Metric("gateway_stored_response_bytes"); got != 0 {
			t.Errorf("%v bytes are stored", got)
		}
	}
}

func TestAChainIsStoredOnceAndAKeyPushesOutOnlyItsOwn(t *testing.T) {
	t.Parallel()
	up := harness.NewUpstream(t, fake.OpenAI(func(c *fake.Conversation) fake.Turn { return fake.Turn{Text: fmt.Sprint(len(c.Said))} }))
	g := harness.Start(t, "providers: [{name: up, type: openai, base_url: %q, api_key: %s}]\nmodels: [{name: m, provider: up, api: chat}]\n%s",
		up.URL+"/v1", fake.APIKey, storingKeys)
	const turns, size = 40, 10_000
	previous := "null"
	for i := range turns {
		previous = respondAs(g, asAnn, `"previous_response_id":%s,"input":%q`, previous, strings.Repeat("a", size)).
			Want(200, "output.0.content.0.text", fmt.Sprint(i+1)).Get("id").Raw
	}
	if got := g.Metric("gateway_stored_response_bytes"); got < turns*size || got > 2*turns*size {
		t.Errorf("%v bytes are stored", got)
	}
	var oldest string
	for i := range 9 {
		if reply := respondAs(g, asBob, `"input":"%d%s"`, i, strings.Repeat("b", 4<<20)).Want(200); i == 0 {
			oldest = reply.Get("id").Raw
		}
	}
	respondAs(g, asBob, `"previous_response_id":%s,"input":"more"`, oldest).Want(400, "error.code", notPrevious)
	respondAs(g, asAnn, `"previous_response_id":%s,"input":"more"`, previous).Want(200)
}

// storingAccounts is a Responses API on which each key has its own responses, and reasoning that only it can look up.
type storingAccounts struct {
	// holders gives the key of each id.
	holders sync.Map
	// failing is a key that is overloaded.
	failing atomic.Value
}

func (s *storingAccounts) answer(w http.ResponseWriter, seen *harness.Seen) {
	key := seen.Header.Get("Authorization")
	lacks := func(id string) bool { holder, _ := s.holders.Load(id); return id != "" && holder != key }
	unknownItem := false
	for _, id := range seen.JSON.Get("input.#.id").Array() {
		unknownItem = unknownItem || lacks(id.Str)
	}
	_, named, _ := strings.Cut(strings.TrimSuffix(seen.URL.Path, "/input_items"), "/responses/")
	switch {
	case s.failing.Load() == key || s.failing.Load() == "all":
		harness.JSON(503, `{"error":{"message":"overloaded"}}`)(w, seen)
	case lacks(named) || unknownItem:
		harness.JSON(404, `{"error":{"message":"not found"}}`)(w, seen)
	case lacks(seen.JSON.Get("previous_response_id").Str):
		harness.JSON(400, `{"error":{"message":"not found","code":"`+notPrevious+`"}}`)(w, seen)
	case named != "":
		if seen.Method == http.MethodDelete {
			s.holders.Delete(named)
		}
		harness.JSON(200, fmt.Sprintf(`{"asked":"%s %s"}`, seen.Method, seen.URL.RequestURI()))(w, seen)
	default:
		for _, prefix := range []string{"resp_", "rs_", "msg_"} {
			s.holders.Store(fmt.Sprint(prefix, seen.Number), key)
		}
		harness.JSON(200, fmt.Sprintf(`{"id":"resp_%[1]d","object":"response","status":"completed","usage":{"input_tokens":1,"output_tokens":1},"output":[
			{"id":"rs_%[1]d","type":"reasoning","summary":[]},
			{"id":"msg_%[1]d","type":"message","role":"assistant","content":[{"type":"output_text","text":"hi"}]}]}`, seen.Number))(w, seen)
	}
}

const storingPool = "providers: [{name: up, type: openai, base_url: %q, api_keys: [k1, k2, k3]}%s]\n" + storingKeys

func TestIDsThatAProviderHoldsKeepTheirOwnerAndAccountOverARestart(t *testing.T) {
	t.Parallel()
	for _, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			more := "models: [{name: m, provider: up}]\n"
			if database == "postgres" {
				more += databaseAt(testservers.Postgres(t))
			}
			accounts := new(storingAccounts)
			up := harness.NewUpstream(t, accounts.answer)
			g := harness.Start(t, storingPool+"%s", up.URL, "", more)
			respondAs(g, asAnn, `"input":"one"`).Want(200, "id", "resp_0")
			g.Kill()
			g.Run()
			for i := range 6 { // Each opening would go to a key of its own choosing.
				respondAs(g, asAnn, `"previous_response_id":"resp_0","input":"more %d"`, i).Want(200)
				respondAs(g, asAnn, `"input":[{"type":"item_reference","id":"msg_0"},{"role":"user","content":"more %d"}]`, i).Want(200)
			}
			calls := len(up.Seen())
			respondAs(g, asBob, `"previous_response_id":"resp_0","input":"more"`).Want(400, "error.code", notPrevious)
			respondAs(g, asBob, `"input":[{"id":"msg_0"}]`).Want(404)
			respondAs(g, asBob, `"input":[{"type":"image_generation_call","id":"msg_0"}]`).Want(404)
			respondAs(g, asBob, `"input":[{"id":"msg_older","id":"msg_0"}]`).Want(400)
			g.Do("GET", "/v1/responses/resp_0", "", asBob...).Want(404)
			g.Do("DELETE", "/v1/responses/resp_0", "", asBob...).Want(404)
			if got := len(up.Seen()); got != calls {
				t.Errorf("another key's ids reached the provider %d times", got-calls)
			}
			respondAs(g, asBob, `"input":[{"role":"user","content":"one"},{"type":"reasoning","id":"rs_0","summary":[]},{"role":"assistant","content":"hi"}]`).Want(200)
			if got := lastSeen(up).JSON.Raw; strings.Contains(got, "rs_0") {
				t.Errorf("another key's reasoning reached the provider: %s", got)
			}
			respondAs(g, asBob, `"previous_response_id":"resp_older","input":"more"`).Want(400)
			if got := lastSeen(up).JSON.Get("previous_response_id").Str; got != "resp_older" {
				t.Errorf("an id from before the record was passed on as %q", got)
			}
			g.Do("GET", "/v1/responses/resp_0/input_items?limit=3", "", asAnn...).Want(200, "asked", "GET /responses/resp_0/input_items?limit=3")
			g.Do("DELETE", "/v1/responses/resp_0", "", asAnn...).Want(200, "asked", "DELETE /responses/resp_0")
			g.Do("GET", "/v1/responses/resp_0", "", asAnn...).Want(404)
		})
	}
}

func TestAChainThatAProviderHoldsMovesToAnotherKeyAndAnotherProvider(t *testing.T) {
	t.Parallel()
	accounts := new(storingAccounts)
	up, claude := harness.NewUpstream(t, accounts.answer), harness.NewUpstream(t, fake.Anthropic(looksThenRetells))
	g := harness.Start(t, storingPool+"models: [{name: m, provider: up, fallbacks: [spare]}, {name: spare, provider: claude, upstream_model: claude-sonnet-5-5}]",
		up.URL, fmt.Sprintf(", {name: claude, type: anthropic, base_url: %q, api_key: %s}", claude.URL+"/v1", fake.APIKey))
	wantIDs := func(want string) {
		t.Helper()
		if got := gjson.Get(lastSeen(up).JSON.Raw, "input.#.id").Raw; got != want {
			t.Errorf("the provider got the ids %s, want %s", got, want)
		}
	}
	const next = `"previous_response_id":"resp_0","input":"two"`
	respondAs(g, asAnn, `"input":"one"`).Want(200)
	respondAs(g, asAnn, next).Want(200)
	wantIDs(`["rs_0","msg_0"]`)

	accounts.failing.Store(lastSeen(up).Header.Get("Authorization"))
	respondAs(g, asAnn, next).Want(200, "header:x-gateway-adjusted", "thinking=dropped")
	wantIDs(`[]`)

	accounts.failing.Store("all")
	if got := responseText(respondAs(g, asAnn, next).Want(200)); got != "|[one two]|[]" {
		t.Errorf("the fallback saw %q", got)
	}
}

func TestAChainThatTheGatewayHoldsMovesToTheBaselineAfterALowScore(t *testing.T) {
	t.Parallel()
	up := harness.NewUpstream(t, saysHello)
	g := harness.Start(t, oneProvider+cheapAndStrong+tieredRoute, up.URL, "")
	const opening = `{"model":"auto","input":"go"}`
	failed, passed := g.Post("/v1/responses", opening).Want(200), g.Post("/v1/responses", opening).Want(200)
	g.Post("/v1/feedback", fmt.Sprintf(`{"request_id":%q,"score":0}`, failed.Get("id").Str)).Want(200)
	for model, previous := range map[string]*harness.Reply{"strong": failed, "cheap": passed} {
		g.Post("/v1/responses", fmt.Sprintf(`{"model":"auto","input":"more","previous_response_id":%q}`, previous.Get("id").Str)).
			Want(200, servedBy, model, "header:x-gateway-session", previous.Header.Get("X-Gateway-Session"))
	}
}
