package anthropic

import (
	"cmp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
	"drover/internal/server/completions"
	"drover/internal/server/messages"
)

const (
	hi       = `{"role":"user","content":"hi"}`
	now      = `"tools":[{"type":"function","function":{"name":"now"}}]`
	round    = `{"role":"assistant","content":"","tool_calls":[{"id":"c1","function":{"name":"now","arguments":"{\"a\":"}}]},{"role":"tool","tool_call_id":"c1","content":"noon"}`
	ownRound = `{"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"now","input":{}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1"}]}`
	late     = `{"role":"system","content":"A"},` + hi + `,{"role":"system","content":"B"}`
	mark     = `"cache_control":{"type":"ephemeral"}`
)

var (
	budgetModel = chat.Traits{Thinking: chat.BudgetThinking, MaxOutput: 64000}
	newestModel = chat.Traits{
		Thinking: chat.AdaptiveThinking, Efforts: []string{"low", "medium", "high"},
		NoSampling: true, NoPrefill: true, LateSystem: true, NoForcedChoice: true, AlwaysThinks: true,
	}
)

type encoding struct {
	name          string
	native, cache bool
	traits        chat.Traits
	// fields and history are the client's. path picks from the upstream's body what should be want.
	fields, history, path, want, notes string
}

func (tt encoding) prepare(t *testing.T) (*providers.Call, *chat.Error) {
	t.Helper()
	decode := completions.Dialect.Decode
	if tt.native {
		decode = messages.CountDialect.Decode // It asks for no max_tokens.
	}
	req, err := decode(rawjson.MustParse(`{"model":"m",` + cmp.Or(tt.fields, `"stream":false`) + `,"messages":[` + cmp.Or(tt.history, hi) + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	req.CacheHint.Prefix, req.CacheHint.History = tt.cache, tt.cache
	return providers.Prepare(Codec, req, &providers.Endpoint{ModelName: "m", Provider: &providers.Provider{Kind: &providers.Kind{}}, UpstreamModel: "up", Traits: tt.traits})
}

func checkEncodings(t *testing.T, tests []encoding) {
	t.Helper()
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			call, err := tt.prepare(t)
			if err != nil {
				t.Fatal(err)
			}
			body := call.Body.Bytes()
			if got := gjson.GetBytes(body, tt.path).Raw; got != tt.want || !gjson.ValidBytes(body) || call.Notes.String() != tt.notes {
				t.Errorf("got %s (%s)\nwant %s (%s)\nin %s", got, call.Notes, tt.want, tt.notes, body)
			}
			if call.PlacedCache != strings.Contains(tt.notes, "cache_control=added") {
				t.Errorf("PlacedCache is %t", call.PlacedCache)
			}
		})
	}
}

func TestSettingsFitTheModel(t *testing.T) {
	checkEncodings(t, []encoding{
		{name: "the cap is the model's", traits: budgetModel, path: "max_tokens", want: "64000"},
		{name: "an unknown cap has a default", path: "max_tokens", want: "16384"},
		{name: "a cap of zero warms the cache", native: true, fields: `"max_tokens":0`, path: "max_tokens", want: "0"},
		{name: "zero is a temperature", fields: `"temperature":0,"top_p":0.5`, path: "[temperature,top_p]", want: "[0]", notes: "top_p=dropped"},
		{name: "temperature is clamped", fields: `"temperature":1.5`, path: "temperature", want: "1", notes: "temperature=1"},
		{name: "blank stops go", fields: `"stop":["\n","x"]`, path: "stop_sequences", want: `["x"]`, notes: "stop=blank_dropped"},
		{name: "none has no parallel flag", fields: now + `,"tool_choice":"none","parallel_tool_calls":false`, path: "tool_choice", want: `{"type":"none"}`},
		{name: "required is any", fields: now + `,"tool_choice":"required","parallel_tool_calls":false`, path: "tool_choice", want: `{"type":"any","disable_parallel_tool_use":true}`},
		{name: "a refused force is relaxed", traits: newestModel, fields: now + `,"tool_choice":"required"`, path: "tool_choice", want: `{"type":"auto"}`, notes: "tool_choice=auto"},
		{name: "a budget stays below the cap", traits: budgetModel, fields: `"reasoning_effort":"high","max_tokens":4000,"temperature":0`,
			path: "[thinking,temperature,output_config]", want: `[{"type":"enabled","budget_tokens":3000}]`, notes: "temperature=dropped"},
		{name: "a lost block ends budgeted thinking", traits: budgetModel, fields: `"reasoning_effort":"low"`, history: hi + "," + round,
			path: "thinking", notes: "thinking=disabled, tool_call.arguments=emptied"},
		{name: "a finished turn needs no block", traits: budgetModel, fields: `"reasoning_effort":"low"`, history: hi + `,{"role":"assistant","content":"a"},` + hi,
			path: "thinking.budget_tokens", want: "2048"},
		{name: "an effort is adaptive", traits: newestModel, fields: `"reasoning_effort":"max"`, path: "[thinking.type,output_config.effort]", want: `["adaptive","high"]`, notes: "reasoning_effort=high"},
		{name: "thinking that cannot end is low", traits: newestModel, fields: `"reasoning_effort":"none"`, path: "[thinking,output_config.effort]", want: `["low"]`, notes: "thinking=always_on"},
		{name: "a refused budget is adaptive", native: true, traits: newestModel, fields: `"thinking":{"type":"enabled","budget_tokens":8000}`,
			path: "[thinking,output_config.effort]", want: `[{"type":"adaptive"},"medium"]`, notes: "thinking=adaptive"},
		{name: "an unknown model gets the client's bytes", native: true, fields: `"novel":1.0,"gateway":{},"system":"s","temperature":1,"top_p":1,"output_config":{"effort":"max"}`, path: "@this",
			want: `{"model":"up","novel":1.0,"max_tokens":16384,"temperature":1,"top_p":1,"output_config":{"effort":"max"},"system":"s","messages":[` + hi + `]}`},
	})
}

func TestHistoryIsMadeValid(t *testing.T) {
	checkEncodings(t, []encoding{
		{name: "no empty text, and one user turn", history: hi + "," + round + "," + hi, path: "[messages.1.content,messages.2.content.#.type]",
			want: `[[{"type":"tool_use","id":"c1","name":"now","input":{}}],["tool_result","text"]]`, notes: "tool_call.arguments=emptied"},
		{name: "a late system message is user text", history: late, path: "[system.#.text,messages.0.content.#.text]", want: `[["A"],["hi","B"]]`, notes: "system=user_text"},
		{name: "or stays where the model takes it", traits: newestModel, history: late, path: "messages.#.role", want: `["user","system"]`},
		{name: "unsigned thinking never goes", native: true, notes: "thinking=dropped", path: "messages.1.content", want: `[{"type":"redacted_thinking","data":"x"}]`,
			history: hi + `,{"role":"assistant","content":[{"type":"thinking","thinking":"a","signature":""},{"type":"redacted_thinking","data":"x"}]},` + hi},
		{name: "a prefill is trimmed", history: hi + `,{"role":"assistant","content":"a\n"}`, path: "messages.1.content.0.text", want: `"a"`, notes: "prefill=trimmed"},
		{name: "media", path: "messages.0.content.#.source", want: `[{"type":"url","url":"https://a.example/b"},{"type":"text","media_type":"text/plain","data":"hi"}]`,
			history: `{"role":"user","content":[{"type":"image_url","image_url":{"url":"https://a.example/b"}},{"type":"file","file":{"file_data":"data:text/csv;base64,aGk="}}]}`},
	})
}

func TestHistoryWithNothingToAnswerIsRefusedByIndex(t *testing.T) {
	const answered = hi + `,{"role":"assistant","content":"a"}`
	for history, param := range map[string]string{answered: "messages[1]", answered + `,{"role":"user","content":" "}`: "messages[2]"} {
		if _, err := (encoding{traits: newestModel, history: history}).prepare(t); err == nil || err.Param != param {
			t.Errorf("%s: got %v, want a refusal of %s", history, err, param)
		}
	}
}

func TestSchemasFitTheAPI(t *testing.T) {
	tool := func(members string) string {
		return `"tools":[{"type":"function","function":{"name":"f",` + members + `}}]`
	}
	format := func(schema string) string {
		return `"response_format":{"type":"json_schema","json_schema":{"schema":` + schema + `}}`
	}
	const recursive = `{"type":"object","properties":{"a":{"$ref":"#/$defs/n"}},"$defs":{"n":{"type":"array","items":{"$ref":"#/$defs/n"}}}}`
	checkEncodings(t, []encoding{
		{name: "a root union is one object", path: "tools.0.input_schema", notes: "tools.f=schema_flattened",
			fields: tool(`"parameters":{"anyOf":[{"properties":{"k":{"const":1},"path":{}},"required":["k","path"]},{"properties":{"k":{"const":2},"slot":{}},"required":["k","slot"]}]}`),
			want:   `{"type":"object","properties":{"k":{"anyOf":[{"const":1},{"const":2}]},"path":{},"slot":{}},"required":["k"]}`},
		{name: "bounds move to the description", fields: format(`{"type":"object","properties":{"minimum":{"type":"integer","description":"n","minimum":1}}}`),
			path: "output_config.format.schema", notes: "response_format=schema_adapted",
			want: `{"type":"object","properties":{"minimum":{"type":"integer","description":"n {\"minimum\":1}"}},"additionalProperties":false}`},
		{name: "a recursive tool is not strict", fields: tool(`"strict":true,"parameters":` + recursive), path: "tools.0.strict", notes: "tools.f=not_strict"},
		{name: "a recursive format is asked for in words", fields: format(recursive), path: "[output_config,system.#]", want: "[1]", notes: "response_format=instruction"},
	})
}

func TestCacheMarks(t *testing.T) {
	const marks, added = "[tools.#.cache_control.type,system.#.cache_control.type,messages.#.content.0.cache_control.type]", "cache_control=added"
	checkEncodings(t, []encoding{
		{name: "system and the last two user turns", native: true, cache: true, fields: `"system":"s"`, history: hi + `,{"role":"assistant","content":"a"},` + hi + "," + ownRound,
			path: "[system.0.cache_control,messages.0,messages.2.content,messages.4.content]", notes: added,
			want: `[{"type":"ephemeral"},` + hi + `,[{"type":"text","text":"hi",` + mark + `}],[{"type":"tool_result","tool_use_id":"c1",` + mark + `}]]`},
		{name: "tools without a system prompt", cache: true, fields: now, path: marks, want: `[["ephemeral"],["ephemeral"]]`, notes: added},
		{name: "not below the model's minimum", cache: true, traits: chat.Traits{MinCacheTokens: 512}, fields: now, path: marks, want: "[[],[]]"},
		{name: "none beside a top-level mark", native: true, cache: true, fields: mark, path: marks, want: "[[]]"},
		{name: "a Chat client's own are kept", cache: true, fields: now, history: `{"role":"user","content":"hi","cache_control":{"type":"ephemeral","ttl":"1h"}}`,
			path: "[tools.0.cache_control,messages.0.content.0.cache_control.ttl]", want: `["1h"]`},
	})
}
