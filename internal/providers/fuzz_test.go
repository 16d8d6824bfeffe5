package providers_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"unicode/utf8"

	"drover/internal/chat"
	"drover/internal/history"
	"drover/internal/providers"
	"drover/internal/rawjson"
	"drover/test/fake"
)

// admitted is what limits and budgets go by, as encoding/json reads it: in any case, and from a key's last copy.
type admitted struct {
	Model               string
	Stream              bool
	MaxTokens           float64 `json:"max_tokens"`
	MaxCompletionTokens float64 `json:"max_completion_tokens"`
	MaxOutputTokens     float64 `json:"max_output_tokens"`
}

func (a admitted) cap(api chat.API) int {
	return int(min(1<<31-1, map[chat.API]float64{
		chat.Completions: cmp.Or(a.MaxCompletionTokens, a.MaxTokens), chat.Messages: max(a.MaxTokens, 1), chat.Responses: a.MaxOutputTokens,
	}[api]))
}

func FuzzARequestIsReadAsEncodingJSONReadsItAndSentAsJSON(f *testing.F) {
	for i, c := range allClients {
		call := fmt.Sprintf(c.call, `"a"`, `"find"`, `"{\"b\":[1,\"\\n\"]}"`, `{"b":[1,"\n"]}`)
		items := c.user("go") + "," + c.assistant(`"\u00e9"`, []string{call}) + "," + fmt.Sprintf(c.result, `"a"`, `"found"`)
		request := fmt.Sprintf(c.request, true, items)
		f.Add(uint8(i), request)
		f.Add(uint8(i), `{"lodel":"x","Lax_tokens":7,"max_output_tokens":8,"max_completion_tokens":9,"temperature":0.5,`+request[1:])
	}
	all := upstreams(f)
	f.Fuzz(func(t *testing.T, which uint8, body string) {
		client := allClients[int(which)%len(allClients)]
		v, err := rawjson.Parse([]byte(body))
		if err != nil || v.Kind() != rawjson.Object || !utf8.ValidString(body) {
			return
		}
		req, fault := client.Decode(v)
		if fault != nil {
			return
		}
		var want admitted
		_ = json.Unmarshal([]byte(body), &want) // Another dialect's cap may be of any type.
		if req.Model != want.Model || req.Stream != want.Stream || req.MaxTokens != want.cap(client.API) {
			t.Fatalf("read %q, %t and %d, want %+v", req.Model, req.Stream, req.MaxTokens, want)
		}
		if req.Messages, fault = history.Mend(req, new(chat.Adjustments)); fault != nil {
			return
		}
		for _, u := range all {
			call, fault := providers.Prepare(u.codec, req, u.deployment)
			if fault != nil {
				continue
			}
			var sent struct{ Model string }
			if err := json.Unmarshal(call.Body.Bytes(), &sent); err != nil || sent.Model != "" && sent.Model != u.deployment.UpstreamModel {
				t.Fatalf("%s gets %s: %v", u.codec.API, call.Body.Bytes(), err)
			}
		}
	})
}

func FuzzAReplyFailsOrReachesEveryClientAsJSON(f *testing.F) {
	all := upstreams(f)
	turn := fake.Turn{Thinking: "hm", Text: "é\n", Calls: []fake.Call{{Name: "find", Arguments: `{"q":"\""}`}}}
	for i, u := range all {
		for _, stream := range []bool{false, true} {
			f.Add(uint8(i), stream, u.ask(u.prepare(f, allClients[0], stream, allClients[0].user("go")), turn).Body.String())
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, stream bool, body string) {
		header := http.Header{}
		if stream {
			header.Set("Content-Type", "text/event-stream")
		}
		for _, client := range allClients {
			call := all[int(which)%len(all)].prepare(t, client, stream, client.user("go"))
			for _, frame := range render(client, call.Request, read(t.Context(), call, header, body)) {
				if !json.Valid([]byte(frame)) {
					t.Fatalf("a %s client gets %s", client.API, frame)
				}
			}
		}
	})
}
