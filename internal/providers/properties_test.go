package providers_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"pgregory.net/rapid"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/anthropic"
	"drover/internal/providers/gemini"
	"drover/internal/providers/openai"
	"drover/internal/providers/responses"
	"drover/internal/rawjson"
	"drover/internal/sse"
	"drover/test/fake"
	"drover/test/harness"
	"drover/test/wiretest"
)

// upstream is a codec, a model that it calls, and that model's strict fake.
type upstream struct {
	codec      *providers.Codec
	deployment *providers.Endpoint
	fake       func(fake.Model) harness.Answer
	// history names the request's list of messages.
	history string
}

func upstreams(t testing.TB) []*upstream {
	return []*upstream{
		{openai.Codec, wiretest.Deployment(t, "deepseek", "deepseek-flash"), fake.DeepSeek, "messages"},
		{responses.Codec, wiretest.Deployment(t, "openai", "gpt-6.1-sol"), fake.Responses, "input"},
		{anthropic.Codec, wiretest.Deployment(t, "anthropic", "claude-sonnet-5-5"), fake.Anthropic, "messages"},
		{gemini.Codec, wiretest.Deployment(t, "gemini", "gemini-3.8-flash"), fake.Gemini, "contents"},
	}
}

// checkEach checks a property for each codec.
func checkEach(t *testing.T, property func(*rapid.T, *upstream)) {
	checkAll(t, upstreams(t), property)
}

func checkAll(t *testing.T, all []*upstream, property func(*rapid.T, *upstream)) {
	for _, u := range all {
		t.Run(string(u.codec.API), rapid.MakeCheck(func(t *rapid.T) { property(t, u) }))
	}
}

func quote(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

// ask has the fake answer a call, without a network.
func (u *upstream) ask(call *providers.Call, turn fake.Turn) *httptest.ResponseRecorder {
	path := call.Path
	if u.codec == anthropic.Codec {
		path = "/v1" + path
	}
	r, w := httptest.NewRequest(http.MethodPost, path+"?"+call.Query, nil), httptest.NewRecorder()
	maps.Copy(r.Header, call.Header)
	_ = u.deployment.Provider.Kind.Credential.Sign(r.Context(), r, nil, u.deployment.Provider, fake.APIKey) // A key cannot fail.
	u.fake(func(*fake.Conversation) fake.Turn { return turn })(w, &harness.Seen{Request: r, JSON: gjson.ParseBytes(call.Body.Bytes())})
	return w
}

// cutReply is a transport whose reply arrives in exactly these pieces.
type cutReply struct {
	header http.Header
	pieces []io.Reader
}

func (c cutReply) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: c.header, Body: io.NopCloser(io.MultiReader(c.pieces...))}, nil
}

// read decodes a reply that is cut at some offsets.
func read(ctx context.Context, call *providers.Call, header http.Header, body string, cuts ...int) *wiretest.Outcome {
	transport, start := cutReply{header: header}, 0
	for _, end := range append(slices.Sorted(slices.Values(cuts)), len(body)) {
		transport.pieces, start = append(transport.pieces, strings.NewReader(body[start:end])), end
	}
	o := &wiretest.Outcome{}
	o.Usage, o.Err = (&providers.Client{Transport: transport}).Do(ctx, call, "", o)
	return o
}

var (
	texts     = rapid.StringOfN(rapid.RuneFrom([]rune("ab \"\\\n\r\t:{}é世🧦\u2028")), 0, 20, -1)
	fakeCalls = rapid.Custom(func(t *rapid.T) fake.Call {
		return fake.Call{Name: "find", Arguments: rapid.SampledFrom([]string{`{}`, `{"q":` + quote(texts.Draw(t, "q")) + `}`}).Draw(t, "arguments")}
	})
	fakeTurns = rapid.Custom(func(t *rapid.T) fake.Turn {
		return fake.Turn{Thinking: texts.Draw(t, "thinking"), Text: texts.Draw(t, "text"), Calls: rapid.SliceOfN(fakeCalls, 0, 3).Draw(t, "calls")}
	})
)

// summary words a turn as wiretest does a reply.
func summary(turn fake.Turn) string {
	pieces, finish := []string{"~" + turn.Thinking, turn.Text}, "stop"
	for _, call := range turn.Calls {
		pieces, finish = append(pieces, call.Name+"("+call.Arguments+")"), "tool_calls"
	}
	return strings.Join(append(slices.DeleteFunc(pieces, func(s string) bool { return s == "" || s == "~" }), finish), " | ")
}

func TestAnySplitOfAStreamGivesTheSameReply(t *testing.T) {
	checkEach(t, func(t *rapid.T, u *upstream) {
		client, turn := clients.Draw(t, "client"), fakeTurns.Draw(t, "turn")
		call := u.prepare(t, client, true, client.user("go"))
		answer := u.ask(call, turn)
		body := strings.NewReplacer(
			"\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"),
			"data: ", rapid.SampledFrom([]string{"data: ", "data:", ": comment\ndata: "}).Draw(t, "field"),
		).Replace(answer.Body.String())
		got := read(t.Context(), call, answer.Header(), body, rapid.SliceOfN(rapid.IntRange(0, len(body)), 0, 200).Draw(t, "cuts")...)
		if want := (chat.Usage{Prompt: 100, Cached: 40, Completion: 20, Reasoning: 5, Mode: got.Usage.Mode}); got.String() != summary(turn) || got.Usage != want {
			t.Fatalf("got %q with %+v, want %q", got, got.Usage, summary(turn))
		}
	})
}

func TestAStreamCutShortIsWholeOrAFailure(t *testing.T) {
	checkEach(t, func(t *rapid.T, u *upstream) {
		client, turn := clients.Draw(t, "client"), fakeTurns.Draw(t, "turn")
		call := u.prepare(t, client, true, client.user("go"))
		answer := u.ask(call, turn)
		body := answer.Body.String()
		got := read(t.Context(), call, answer.Header(), body[:len(body)-rapid.IntRange(0, len(body)).Draw(t, "lost")])
		if got.Err == nil && got.String() != summary(turn) {
			t.Fatalf("got %q, want %q", got, summary(turn))
		}
	})
}

var oddValues = rapid.SampledFrom([]string{`null`, `""`, `"x"`, `-1`, `1`, `99999999999999999999`, `true`, `[]`, `{}`, `[null]`, `[{}]`})

// mutate replaces a value somewhere in a frame, or removes it.
func mutate(t *rapid.T, frame string) string {
	var path []string
	for v := gjson.Parse(frame); v.IsObject() || v.IsArray(); {
		var keys []string
		for key := range v.ForEach {
			keys = append(keys, key.String())
		}
		if len(keys) == 0 || len(path) > 0 && rapid.IntRange(0, 3).Draw(t, "deeper") == 3 {
			break
		}
		key := rapid.SampledFrom(keys).Draw(t, "key")
		path, v = append(path, key), v.Get(key)
	}
	mutated, err := sjson.SetRaw(frame, strings.Join(path, "."), oddValues.Draw(t, "value"))
	if rapid.Bool().Draw(t, "remove") {
		mutated, err = sjson.Delete(frame, strings.Join(path, "."))
	}
	if err != nil {
		return frame
	}
	return mutated
}

func framesOf(stream string) (frames []string) {
	for line := range strings.Lines(stream) {
		if data, ok := strings.CutPrefix(line, "data: "); ok && data != "[DONE]\n" {
			frames = append(frames, strings.TrimSpace(data))
		}
	}
	return frames
}

func TestMutatedRepliesFailOrGiveValidJSON(t *testing.T) {
	checkEach(t, func(t *rapid.T, u *upstream) {
		client, stream := clients.Draw(t, "client"), rapid.Bool().Draw(t, "stream")
		call := u.prepare(t, client, stream, client.user("go"))
		answer := u.ask(call, fakeTurns.Draw(t, "turn"))
		frames, format := []string{answer.Body.String()}, "%s"
		if stream {
			frames, format = framesOf(frames[0]), "data: %s\n\n"
		}
		for range rapid.IntRange(1, 6).Draw(t, "mutations") {
			at := rapid.IntRange(0, len(frames)-1)
			i, j := at.Draw(t, "i"), at.Draw(t, "j")
			if rapid.Bool().Draw(t, "in place") {
				j = i
			}
			if frames[i] = frames[j]; i == j {
				frames[i] = mutate(t, frames[i])
			}
		}
		var body strings.Builder
		for _, frame := range frames {
			fmt.Fprintf(&body, format, frame)
		}
		for _, frame := range render(client, call.Request, read(t.Context(), call, answer.Header(), body.String())) {
			if !json.Valid([]byte(frame)) {
				t.Fatalf("the client gets %s", frame)
			}
		}
	})
}

// render returns the JSON that a client would get of an outcome.
func render(client *client, req *chat.Request, o *wiretest.Outcome) []string {
	ending := &chat.Ending{Finish: o.Reply.Finish, Usage: o.Usage, Cost: "null"}
	if !req.Stream {
		w := new(rawjson.Writer)
		if o.Err != nil {
			client.WriteError(w, chat.AsError(o.Err))
		} else {
			client.WriteReply(w, req, &o.Chunks[0], ending)
		}
		return []string{string(w.Bytes())}
	}
	var out sse.Writer
	var closing []chat.Chunk
	stream := client.NewStream(&out, req)
	for _, c := range o.Chunks {
		if c.Closing {
			closing = append(closing, c)
		} else {
			stream.Send(&c)
		}
	}
	if o.Err != nil {
		stream.Fail(chat.AsError(o.Err))
	} else {
		stream.End(closing, ending)
	}
	var text bytes.Buffer
	_, _ = out.WriteTo(&text)
	return framesOf(text.String())
}
