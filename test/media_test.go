package test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"drover/test/fake"
	"drover/test/harness"
	"drover/test/testservers"
)

const mediaModels = `
models:
  - {name: whisper, provider: up, upstream_model: whisper-1, extra_body: {temperature: 0.25}}
  - {name: scribe, provider: up, upstream_model: gpt-4o-transcribe}
  - {name: by-minute, provider: up, price: {per: {audio_minute: 0.06}}}
  - {name: tts, provider: up, upstream_model: tts-1}
  - {name: voice, provider: up, upstream_model: gpt-4o-mini-tts}
  - {name: painter, provider: up, upstream_model: gpt-image-1}
  - {name: flux, provider: up, price: {per: {image: 0.04}}}
  - {name: omni-moderation-latest, provider: up}
  - {name: ranker, provider: up, price: {per: {search: 0.002}}}
  - {name: coder, provider: up, price: {input: 100, output: 200}}
  - {name: talker, provider: up, upstream_model: gpt-4o}
retry: {max_attempts: 2, base_delay: 1ms}
`

func serveMedia(t *testing.T, more string, answers ...harness.Answer) (*harness.Gateway, *harness.Upstream) {
	t.Helper()
	up := harness.NewUpstream(t, answers...)
	return harness.Start(t, "providers: [{name: up, type: compatible, base_url: %q, api_key: %s}]%s", up.URL, fake.APIKey, mediaModels+more), up
}

func TestEachOperationIsBilledInItsOwnUnit(t *testing.T) {
	t.Parallel()
	g, _ := serveMedia(t, "", fake.Media)
	g.Do("GET", "/v1/models", "").Want(200, `data.#(id=="whisper").object`, "model", `data.#(id=="ranker").object`, "model")
	for _, tt := range []struct{ path, body, has, unit, count, cost, estimated string }{
		{"/v1/audio/speech", `{"model":"tts","voice":"v","input":"Grüße\n1234"}`, fake.Audio, "characters", "10", "0.00015", "false"},
		{"/v1/audio/speech", `{"model":"voice","voice":"v","input":"123456789012345"}`, fake.Audio, "audio_output_tokens", "21", "0.0002544", "true"},
		{"/audio/speech", `{"model":"voice","voice":"v","input":"a","stream_format":"sse"}`, `"audio":"AAAA"`, "audio_output_tokens", "100", "0.001206", "false"},
		{"/v1/images/generations", `{"model":"flux","prompt":"a","n":2}`, "BBBB", "images", "2", "0.08", "false"},
		{"/v1/images/generations", `{"model":"painter","prompt":"a"}`, `"cost":0.04045`, "image_output_tokens", "1000", "0.04045", "false"},
		{"/v1/images/generations", `{"model":"painter","prompt":"a","stream":true}`, "event: image_generation.partial_image", "images", "1", "0.04045", "false"},
		{"/v1/moderations", `{"input":["12345678"]}`, `"flagged":true`, "prompt_tokens", "2", "0", "true"},
		{"/v1/rerank", `{"model":"ranker","query":"q","documents":["a","b"],"top_n":1}`, "relevance_score", "searches", "1", "0.002", "false"},
		{"/v2/rerank", `{"model":"ranker","query":"q","documents":["a","b"],"gateway":{}}`, "relevance_score", "searches", "1", "0.002", "false"},
		{"/v1/completions", `{"model":"coder","prompt":"f(","suffix":")"}`, `"f(|)"`, "completion_tokens", "5", "0.002", "false"},
		{"/v1/completions", `{"model":"coder","prompt":"f(","suffix":")","stream":true}`, `"f(|)"`, "completion_tokens", "5", "0.002", "false"},
	} {
		reply := g.Post(tt.path, tt.body).Want(200)
		if !strings.Contains(reply.Body, tt.has) || strings.Contains(reply.Body, `"choices":[]`) {
			t.Errorf("%s gave %q, want %q", tt.body, reply.Body, tt.has)
		}
		g.Record(reply.Header).Want(200, tt.unit, tt.count, "cost_usd", tt.cost, "estimated", tt.estimated)
	}
}

func TestModelThatCannotDoAnOperationSaysSo(t *testing.T) {
	t.Parallel()
	g, up := serveMedia(t, "", harness.JSON(404, `{"detail":"Not Found"}`))
	refused := func(r *harness.Reply, why string) {
		t.Helper()
		if !strings.Contains(r.Want(400, "error.param", "model").Body, why) {
			t.Errorf("%s lacks %q", r.Body, why)
		}
	}
	for _, model := range []string{"whisper", "tts", "painter", "omni-moderation-latest"} {
		refused(g.Chat(fmt.Sprintf(`{"model":%q,"messages":[{"role":"user","content":"hi"}]}`, model)), "holds no conversations")
	}
	refused(g.Post("/v1/audio/speech", `{"model":"talker","input":"a"}`), "makes no speech")
	refused(g.Post("/v1/images/generations", `{"model":"tts","prompt":"a"}`), "makes no images")
	if calls := len(up.Seen()); calls > 0 {
		t.Errorf("%d refused requests went upstream", calls)
	}
	refused(g.Post("/v1/rerank", `{"model":"coder","query":"a","documents":["b"]}`), "ranks no documents")

	g, _, _ = serveFake(t, "anthropic", "models: [{name: m, provider: up}]", fake.Media)
	refused(g.Post("/v1/completions", `{"model":"m","prompt":"a"}`), "completes no text")
}

func TestBudgetIsReservedInEachUnit(t *testing.T) {
	t.Parallel()
	g, up := serveMedia(t, "keys: [{name: k, key: any-key, budget: {usd: 0.1}}]", fake.Media)
	g.Post("/v1/images/generations", `{"model":"flux","prompt":"a","n":3}`).Want(429, "error.code", "insufficient_quota")
	g.Post("/v1/images/generations", `{"model":"painter","prompt":"a","quality":"high"}`).Want(429, "error.code", "insufficient_quota")
	g.Post("/v1/audio/speech", `{"model":"tts","voice":"v","input":"`+strings.Repeat("a", 7000)+`"}`).Want(429, "error.code", "insufficient_quota")
	postForm(g, transcriptions, "model", "by-minute", "file@a.mp3", strings.Repeat("a", 2<<20)).Want(429, "error.code", "insufficient_quota")
	g.Post("/v1/images/generations", `{"model":"flux","prompt":"a","n":2}`).Want(200)
	g.Post("/v1/completions", `{"model":"coder","prompt":"abcd","max_tokens":1000,"best_of":2}`).Want(200)
	if seen := up.Seen(); len(seen) != 2 || seen[1].JSON.Get("max_tokens").Int() != 49 {
		t.Errorf("%d calls, of which the last is %s", len(seen), seen[len(seen)-1].Text)
	}
}

func TestAudioAndPartialImagesAreRelayedAsTheyCome(t *testing.T) {
	t.Parallel()
	someAudio := func(w http.ResponseWriter, _ *harness.Seen) {
		w.Header().Set("Content-Type", "audio/mpeg")
		_, _ = io.WriteString(w, fake.Audio)
		w.(http.Flusher).Flush()
	}
	const speak, draw = `{"model":"tts","input":"ab"}`, `{"model":"flux","prompt":"a","stream":true}`
	partial := harness.Events(`{"type":"image_generation.partial_image","b64_json":"` + strings.Repeat("A", 4<<20) + `"}`)
	for _, tt := range []struct {
		name, path, body, start, end, cost, estimated string
		first, then                                   harness.Answer
		broken                                        bool
	}{
		{"audio", "/v1/audio/speech", speak, fake.Audio, fake.Audio, "0.00003", "false", someAudio, someAudio, false},
		{"broken audio", "/v1/audio/speech", speak, fake.Audio, "", "0.00003", "true", someAudio, harness.Reset, true},
		{"image", "/v1/images/generations", draw, "event: ", "completed", "0.04", "false", partial, harness.Events(`{"type":"image_generation.completed"}`), false},
		{"broken image", "/v1/images/generations", draw, "event: ", "upstream_error", "0.04", "true", partial, harness.Reset, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			release := make(chan struct{})
			g, up := serveMedia(t, "", harness.Steps(tt.first, harness.Until(release), tt.then))
			resp, err := g.Open(t.Context(), "POST", tt.path, tt.body)
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close()
			start := make([]byte, len(tt.start))
			if _, err := io.ReadFull(resp.Body, start); err != nil || string(start) != tt.start || resp.Header.Get("X-Gateway-Provider") != "up" {
				t.Fatalf("began with %q, %v, %v", start, resp.Header, err)
			}
			close(release)
			rest, err := io.ReadAll(resp.Body)
			if (err != nil) != tt.broken || !strings.Contains(string(rest), tt.end) || len(up.Seen()) != 1 {
				t.Errorf("ended with %.200q and %v, after %d calls", rest, err, len(up.Seen()))
			}
			g.Record(resp.Header).Want(200, "cost_usd", tt.cost, "estimated", tt.estimated)
		})
	}
}

func TestUnservedOpenAIPathsSaySo(t *testing.T) {
	t.Parallel()
	g, _ := serveMedia(t, "", fake.Media)
	for _, path := range []string{"/v1/files", "/v1/batches/b/cancel", "/realtime", "/v1/responses/compact", "/responses/input_tokens"} {
		reply := g.Post(path, "{}").Want(404, "error.code", "unknown_url", "error.type", "invalid_request_error")
		if !strings.Contains(reply.Body, "does not serve") {
			t.Errorf("%s gave %s", path, reply.Body)
		}
	}
}

func TestRecordedMediaRepliesReachTheClient(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(filepath.Join(testservers.Shared(t, "wire/more"), "*", "*.json"))
	var answers []harness.Answer
	var recordings []gjson.Result
	var bodies []string
	for _, file := range files {
		if !slices.Contains(strings.Fields("transcriptions speech images moderations rerank completions"), filepath.Base(filepath.Dir(file))) {
			continue
		}
		data, _ := os.ReadFile(file)
		if r := gjson.ParseBytes(data); r.Get("response.status").Int() == 200 {
			binary, _ := base64.StdEncoding.DecodeString(r.Get("response.body_base64").Str)
			body := r.Get("response.body").Str + string(binary)
			recordings, bodies = append(recordings, r), append(bodies, body)
			answers = append(answers, harness.JSON(200, body, "Content-Type", r.Get("response.headers.content-type").Str))
		}
	}
	if len(recordings) < 20 {
		t.Fatalf("only %d recordings", len(recordings))
	}
	up := harness.NewUpstream(t, answers...)
	g := harness.Start(t, `
providers: [{name: up, type: compatible, base_url: %q}]
models: [{name: m, provider: up, price: {input: 1, output: 1, per: {image: 1, audio_minute: 1, million_characters: 1, search: 1}}}]
aliases: [{name: "*", to: m}]`, up.URL)
	var replies []*harness.Reply
	for _, r := range recordings {
		path := strings.TrimPrefix(r.Get("request.path").Str, "/api")
		if request := r.Get("request.body"); request.IsObject() {
			replies = append(replies, g.Post(path, request.Raw).Want(200))
		} else {
			replies = append(replies, postForm(g, path, "model", "m", "file@a.mp3", "audio").Want(200))
		}
	}
	for i, r := range recordings {
		reply, path := replies[i], r.Get("request.path").Str
		same := reply.Body == bodies[i]
		if gjson.Valid(bodies[i]) {
			const content = "[text,data,results,choices,audio_data]|@ugly"
			same = reply.Get(content).Raw == gjson.Get(bodies[i], content).Raw
		}
		record := g.Record(reply.Header)
		uncounted := strings.HasSuffix(path, "translations") || strings.HasSuffix(path, "moderations")
		if !same || record.Get("cost_usd").Float() <= 0 || record.Get("estimated").Bool() != uncounted {
			t.Errorf("%s gave %.200q, recorded as %s", r.Get("source"), reply.Body, record.Body)
		}
	}
}

func TestBytesReachTheClientWhateverTheyBeginWith(t *testing.T) {
	t.Parallel()
	g, _ := serveMedia(t, "", harness.JSON(200, "\n data: \xff", "Content-Type", "audio/pcm"), harness.JSON(200, " did it", "Content-Type", "text/plain"))
	audio := g.Post("/v1/audio/speech", `{"model":"tts","input":"a"}`).Want(200, "header:content-type", "audio/pcm", "header:x-gateway-cost-usd", "0.000015")
	text := postForm(g, transcriptions, "model", "whisper", "response_format", "text", "file@a.mp3", "a").Want(200)
	if audio.Body != "\n data: \xff" || text.Body != " did it" {
		t.Errorf("got %q and %q", audio.Body, text.Body)
	}
}
