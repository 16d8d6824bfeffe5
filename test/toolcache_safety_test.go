package test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"

	"drover/test/fake"
	"drover/test/harness"
	"drover/test/testservers"
)

// weatherWay asks for a city's weather. The tool gives result if it runs, after doing what is to be done meanwhile.
type weatherWay func(city, result string, headers ...string) (served bool)

type weatherRig struct {
	*harness.Gateway
	ask weatherWay
	// meanwhile runs once, while the tool is at work.
	meanwhile func()
}

func (r *weatherRig) atWork() {
	if do := r.meanwhile; do != nil {
		r.meanwhile = nil
		do()
	}
}

// eachWay runs a test for a tool that the client runs, one that the gateway runs, and one cached by the API, in memory and in Redis.
func eachWay(t *testing.T, settings string, test func(*testing.T, *weatherRig)) {
	t.Parallel()
	for _, way := range []string{"client", "gateway", "api"} {
		for _, store := range []string{"memory", "redis"} {
			t.Run(way+"/"+store, func(t *testing.T) {
				t.Parallel()
				more := ""
				if store == "redis" {
					more = onRedis(t)
				}
				test(t, startWeather(t, way, settings, more))
			})
		}
	}
}

func startWeather(t *testing.T, way, settings, more string) *weatherRig {
	r, listed := new(weatherRig), fmt.Sprintf(`{name: "wea*", cache: %s}`, settings)
	var mu sync.Mutex
	var next string
	if way == "gateway" {
		tool := harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
			mu.Lock()
			defer mu.Unlock()
			r.atWork()
			harness.JSON(200, next)(w, seen)
		})
		listed = fmt.Sprintf(`{name: weather, cache: %s, http: {url: %q}}`, settings, tool.URL)
	}
	up := harness.NewUpstream(t, fake.OpenAI(forecaster))
	r.Gateway = harness.Start(t, `
providers: [{name: a, type: openai, base_url: %q, api_key: %s}]
models: [{name: plain, provider: a, upstream_model: gpt-5-mini, api: chat}]
tools: [%s]
%s`, up.URL, fake.APIKey, listed, more)
	r.ask = func(city, result string, headers ...string) bool {
		arguments := fmt.Sprintf(`{"arguments":{"city":%q}`, city)
		switch way {
		case "gateway":
			mu.Lock()
			next = result
			mu.Unlock()
			return r.Post("/v1/tools/weather/call", arguments+"}", headers...).Want(200).Get("cached").Bool()
		case "api":
			if r.Post("/v1/tool_cache/weather/get", arguments+"}", headers...).Want(200).Get("hit").Bool() {
				return true
			}
			r.atWork()
			r.Post("/v1/tool_cache/weather/set", fmt.Sprintf(`%s,"result":%q}`, arguments, result), headers...).Want(200)
			return false
		}
		request := question("plain", city, weatherTool)
		reply := r.Chat(request, headers...).Want(200)
		if !reply.Get(firstCall).Exists() {
			return true
		}
		r.atWork()
		r.Chat(answered(request, reply, result), headers...).Want(200)
		return false
	}
	return r
}

// learns reports whether a result that the tool gives is served next time.
func (r *weatherRig) learns(t *testing.T, city, result string, headers ...string) bool {
	t.Helper()
	if r.ask(city, result, headers...) {
		t.Errorf("%s was served before its tool ran", city)
	}
	return r.ask(city, result, headers...)
}

func (r *weatherRig) wantCounts(want string) {
	r.Admin("GET", "/admin/tools", "").Want(200, `data.#(name=="weather").[calls,hits,misses,verified,disagreed]`, want)
}

func wantAll(t *testing.T, facts map[string]bool) {
	t.Helper()
	for fact, holds := range facts {
		if !holds {
			t.Errorf("not so: %s", fact)
		}
	}
}

func TestTheToolCacheLearnsNoFailure(t *testing.T) {
	eachWay(t, "{}", func(t *testing.T, r *weatherRig) {
		wantAll(t, map[string]bool{
			"a first result that is an error is left": !r.learns(t, "Oslo", "connect ECONNREFUSED db:5432"),
			"an error in JSON is left":                !r.learns(t, "Oslo", `{"ok":false}`),
			"text is learned":                         r.learns(t, "Oslo", "the pool is empty"),
			"JSON is learned":                         r.learns(t, "Rome", `{"error":null,"celsius":18}`),
			"after JSON, text is not believed":        !r.learns(t, "Oslo", "the pool is empty"),
		})
		r.wantCounts("[10,2,8,0,0]")
		if r.Metric(`gateway_tool_cache_saved_seconds_total{tool="weather"}`) <= 0 {
			t.Error("the hits saved no time")
		}
	})
}

func TestAcceptSaysWhatAGoodResultIs(t *testing.T) {
	eachWay(t, "{accept: {type: object, required: [status]}}", func(t *testing.T, r *weatherRig) {
		wantAll(t, map[string]bool{
			"text is left":                          !r.learns(t, "Oslo", "sunny"),
			"another shape is left":                 !r.learns(t, "Oslo", `{"celsius":1}`),
			"an error beside the shape is left":     !r.learns(t, "Oslo", `{"status":"ok","error":"down"}`),
			"a member that the schema names counts": r.learns(t, "Oslo", `{"status":"failed"}`),
		})
	})
}

func TestScopeUserCachesNothingForNobody(t *testing.T) {
	eachWay(t, "{scope: user}", func(t *testing.T, r *weatherRig) {
		wantAll(t, map[string]bool{
			"nobody's result is left": !r.learns(t, "Oslo", "1"),
			"Ann has her own":         r.learns(t, "Oslo", "2", "X-Gateway-User", "ann"),
			"Bob has his own":         r.learns(t, "Oslo", "3", "X-Gateway-User", "bob"),
		})
	})
}

func TestScopeSessionKeepsAResultInItsRun(t *testing.T) {
	eachWay(t, "{scope: session}", func(t *testing.T, r *weatherRig) {
		wantAll(t, map[string]bool{
			"no session shares nothing": !r.learns(t, "Oslo", "1"),
			"one session has its own":   r.learns(t, "Oslo", "2", "X-Session-Id", "one"),
			"another has its own":       r.learns(t, "Oslo", "3", "X-Session-Id", "two"),
		})
		r.Post("/v1/tool_cache/weather/invalidate", "{}", "X-Session-Id", "one").Want(200, "removed", "1")
	})
}

func TestABadScoreDropsWhatItsRunTaught(t *testing.T) {
	eachWay(t, "{}", func(t *testing.T, r *weatherRig) {
		r.ask("Oslo", "1", "X-Session-Id", "bad")
		r.ask("Rome", "2", "X-Session-Id", "fair")
		r.Post("/v1/feedback", `{"session_id":"bad","score":0.49}`).Want(200)
		r.Post("/v1/feedback", `{"session_id":"fair","score":0.5}`).Want(200)
		wantAll(t, map[string]bool{
			"the fair run's entry stays":      r.ask("Rome", "2"),
			"the bad run teaches no more":     !r.learns(t, "Bern", "3", "X-Session-Id", "bad"),
			"the bad run's entry is relearnt": r.learns(t, "Oslo", "4"),
		})
	})
}

func TestALateScoreOnAnotherReplicaDropsAConversationsResult(t *testing.T) {
	t.Parallel()
	server := testservers.Redis(t)
	fleet, _ := replicas(t, redisAt(server.PatientURL), oneModel+cachedWeather, harness.JSON(200, `{"id":"c1","model":"m","choices":[{"index":0,"finish_reason":"tool_calls",
		"message":{"role":"assistant","tool_calls":[{"id":"call_Ab3dEf6hIj9kLm2n","type":"function","function":{"name":"weather","arguments":"{}"}}]}}]}`), saysHello)
	request := question("m", "Oslo", weatherTool)
	first := fleet[0].Chat(request).Want(200)
	fleet[1].Chat(answered(request, first, "hail")).Want(200)
	fleet[0].Post("/v1/tool_cache/weather/get", "{}").Want(200, "result", "hail")

	client := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer client.Close()
	if client.Del(t.Context(), client.Keys(t.Context(), "run:*").Val()...).Val() == 0 {
		t.Fatal("there was no live run to end")
	}
	fleet[0].Post("/v1/feedback", fmt.Sprintf(`{"request_id":%q,"score":0}`, first.Header.Get("X-Request-Id"))).Want(200)
	fleet[1].Post("/v1/tool_cache/weather/get", "{}").Want(200, "hit", "false")
}

func TestVerifyingEveryCallServesNothingAndShowsWhatWouldBe(t *testing.T) {
	eachWay(t, "{verify: 1}", func(t *testing.T, r *weatherRig) {
		for _, result := range []string{`{"a":1,"b":2}`, `{"b": 2, "a": 1.0}`, `{"a":3}`, `{"a":3}`, `{"a":3}`} {
			if r.ask("Oslo", result) {
				t.Error("a result was served")
			}
		}
		r.wantCounts("[5,0,2,3,1]")
		if r.Metric(`gateway_tool_cache_disagreed_total{tool="weather"}`) != 1 || r.Metric(`gateway_tool_cache_savable_seconds_total{tool="weather"}`) <= 0 {
			t.Error("the metrics do not show it")
		}
	})
}

func TestVerifyingEveryCallKeepsOnlyHashes(t *testing.T) {
	t.Parallel()
	server := testservers.Redis(t)
	startWeather(t, "client", "{verify: 1}", "redis: {"+redisAt(server.PatientURL)+"}").ask("Oslo", "a private drizzle")
	client := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer client.Close()
	if len(client.Keys(t.Context(), "tool_note:*").Val()) != 1 {
		t.Error("no hash was kept")
	}
	for _, key := range client.Keys(t.Context(), "*").Val() {
		if strings.Contains(client.Get(t.Context(), key).Val(), "drizzle") {
			t.Errorf("%s holds the result", key)
		}
	}
}

func TestACallInFlightDoesNotUndoAnInvalidation(t *testing.T) {
	eachWay(t, "{}", func(t *testing.T, r *weatherRig) {
		for city, invalidate := range map[string]func(){
			"Oslo": func() { r.Post("/v1/tool_cache/weather/invalidate", `{"arguments":{"city":"Oslo"}}`) },
			"Rome": func() { r.Post("/v1/tool_cache/weather/invalidate", `{}`) },
			"Bern": func() { r.Admin("DELETE", "/admin/tools/weather/cache", "") },
		} {
			r.meanwhile = invalidate
			r.ask(city, "stale")
			if !r.learns(t, city, "fresh") {
				t.Errorf("%s was not learned afterwards", city)
			}
		}
	})
}

func TestOneKeysSlowToolLeavesRoomForAnothers(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	slow, instant := harness.NewPlainUpstream(t, harness.Until(release)), harness.NewPlainUpstream(t, harness.JSON(200, "1"))
	g := harness.Start(t, `
tools: [{name: slow, http: {url: %q, timeout: 5m}}, {name: instant, http: {url: %q, timeout: 10s}}]
keys: [{name: a, key: any-key, tools: [slow]}, {name: b, key: other-key, tools: [instant]}]`, slow.URL, instant.URL)
	const flood = 300
	var callers sync.WaitGroup
	defer callers.Wait()
	defer close(release)
	for range flood {
		callers.Go(func() { g.Post("/v1/tools/slow/call", "{}") })
	}
	harness.Eventually(t, "the flood has arrived", func() bool {
		return g.Metric(`gateway_tool_cache_calls_total{tool="slow"}`) == flood && len(slow.Seen()) >= 128
	})
	g.Post("/v1/tools/instant/call", "{}", "Authorization", "Bearer other-key").Want(200, "result", "1")
}
