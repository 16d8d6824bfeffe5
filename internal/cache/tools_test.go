package cache

import (
	"errors"
	"regexp"
	"testing"
	"time"

	"drover/internal/rawjson"
)

var ann = Scope{Key: "shop", User: "ann"}

func call(tool string, scope Scope, arguments, definition string) ToolCall {
	return ToolCall{Tool: tool, Scope: scope, Arguments: rawjson.MustParse(arguments), Definition: []byte(definition)}
}

func remember(t *testing.T, tools *Tools, c ToolCall, result string) {
	t.Helper()
	if err := tools.Set(t.Context(), c, Entry{Result: []byte(result)}, 0); err != nil {
		t.Fatal(err)
	}
}

// wantResult takes an empty want for a miss.
func wantResult(t *testing.T, tools *Tools, c ToolCall, want string) {
	t.Helper()
	found, err := tools.Get(t.Context(), c)
	var got []byte
	hit := found.Entry != nil
	if hit {
		got = found.Entry.Result
	}
	if err != nil || string(got) != want || hit != (want != "") {
		t.Errorf("Get(%s, %+v, %s, %q) = %s, %v, %v, want %s", c.Tool, c.Scope, c.Arguments.Raw(), c.Definition, got, hit, err, want)
	}
}

func testFalsyResults(t *testing.T, s Store) {
	for _, result := range []string{`0`, `""`, `[]`, `false`, `null`} {
		remember(t, NewTools(s), call("t", ann, `{}`, ""), result)
		wantResult(t, NewTools(s), call("t", ann, `{}`, ""), result)
	}
}

func testMatching(t *testing.T, s Store) {
	tools, arguments := NewTools(s), `{"a":1,"b":2}`
	remember(t, tools, call("t", ann, arguments, "v1"), `"own"`)
	remember(t, tools, call("t", Scope{Key: "other", Shared: true}, arguments, ""), `"shared"`)
	wantResult(t, tools, call("t", ann, `{ "b": 2, "a": 1.0 }`, "v1"), `"own"`)
	wantResult(t, tools, call("t", ann, arguments, ""), `"own"`)
	wantResult(t, tools, call("t", Scope{Key: "shop", Shared: true}, arguments, "v2"), `"shared"`)
	wantResult(t, tools, call("t", ann, arguments, "v2"), "")
	wantResult(t, tools, call("t", ann, `{"a":1}`, "v1"), "")
	wantResult(t, tools, call("u", ann, arguments, "v1"), "")
	for _, stranger := range []Scope{{}, {Key: "shop"}, {Key: "shopa", User: "nn"}, {Key: "other", User: "ann"}} {
		wantResult(t, tools, call("t", stranger, arguments, "v1"), "")
	}
}

func testClearing(t *testing.T, s Store) {
	tools, others := NewTools(s), []string{"a:b", "a%3Ab", "ab", "*"}
	for _, tool := range append(others, "a") {
		for _, arguments := range []string{`1`, `2`, `3`} {
			remember(t, tools, call(tool, ann, arguments, "v1"), `1`)
			remember(t, tools, call(tool, Scope{Key: "shop"}, arguments, "v1"), `1`)
		}
	}
	wantRemoved(t, must(tools.Invalidate(t.Context(), call("a", ann, `1`, "v2"))), 1)
	wantRemoved(t, must(tools.Clear(t.Context(), "a", ann)), 2)
	wantRemoved(t, must(tools.ClearAll(t.Context(), "a")), 3)
	for _, tool := range others {
		wantRemoved(t, must(tools.ClearAll(t.Context(), tool)), 6)
	}
}

func TestEntryIsKeptForAnHourUnderTheToolsName(t *testing.T) {
	client := connect(t)
	remember(t, NewTools(NewRedis(client)), call("get_weather", ann, `{}`, ""), `1`)
	key := client.RandomKey(t.Context()).Val()
	ttl := client.TTL(t.Context(), key).Val()
	if !regexp.MustCompile(`^tool_cache:get_weather(:[0-9a-f]{64}){2}$`).MatchString(key) || ttl.Round(10*time.Minute) != time.Hour {
		t.Errorf("key %s lives for %v", key, ttl)
	}
}

func TestForeignOrDamagedEntryIsAMiss(t *testing.T) {
	s, c := openLocal(t), call("t", ann, `{}`, "")
	for _, entry := range []string{"", "\x02\x001", "\x01", "\x01\x00", "\x01\x7f1", "\x01\xff"} {
		set(t, s, entryPrefix+c.path(), entry, time.Hour)
		wantResult(t, NewTools(s), c, "")
	}
}

func TestOversizedResultIsRefused(t *testing.T) {
	err := NewTools(openLocal(t)).Set(t.Context(), ToolCall{}, Entry{Result: make([]byte, MaxResultBytes+1)}, 0)
	if !errors.Is(err, ErrResultTooLarge) {
		t.Errorf("error = %v", err)
	}
}
