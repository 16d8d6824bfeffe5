package test

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"drover/test/fake"
	"drover/test/testservers"
)

// loadCloudRecordings returns those of the APIs that match a pattern.
func loadCloudRecordings(t *testing.T, apis string) (all []*recording) {
	t.Helper()
	cloud, _, _ := strings.Cut(apis, "-")
	files, _ := filepath.Glob(testservers.Shared(t, "wire/more") + "/" + apis + "/*.json")
	if len(files) == 0 {
		t.Fatal("there are no recordings of", apis)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		get := gjson.ParseBytes(data).Get
		frames, _ := base64.StdEncoding.DecodeString(get("response.body_base64").Str)
		all = append(all, &recording{
			name: get("api").Str + "/" + strings.TrimSuffix(filepath.Base(file), ".json"), api: get("api").Str, provider: cloud, path: get("request.path").Str,
			request: get("request.body"), response: get("response"), status: int(get("response.status").Int()), body: get("response.body").Str + string(frames),
		})
	}
	return all
}

func (r *recording) bedrockSettings() string {
	id, _ := url.PathUnescape(strings.Split(r.path, "/")[2])
	if r.api == "bedrock-converse" {
		return fmt.Sprintf("upstream_model: %q, api: converse", id)
	}
	return fmt.Sprintf("upstream_model: %q", id)
}

// awsPayloads cuts an event stream by its lengths alone, and unwraps InvokeModel's chunks.
func awsPayloads(stream []byte) (payloads []gjson.Result) {
	for len(stream) > 0 {
		total, headers := binary.BigEndian.Uint32(stream), binary.BigEndian.Uint32(stream[4:])
		payload := stream[12+headers : total-4]
		if chunk := gjson.GetBytes(payload, "bytes"); chunk.Exists() {
			payload, _ = base64.StdEncoding.DecodeString(chunk.Str)
		}
		payloads, stream = append(payloads, gjson.ParseBytes(payload)), stream[total:]
	}
	return payloads
}

func (r *recorded) readConverse(frame gjson.Result) {
	for _, block := range append(frame.Get("output.message.content").Array(), frame.Get("start").Array()...) {
		r.text += block.Get("text").Str
		use := block.Get("toolUse")
		if r.inCall = use.Exists() && use.Get("type").Str != "server_tool_use"; r.inCall {
			r.calls = append(r.calls, fake.Call{Name: use.Get("name").Str, Arguments: use.Get("input").Raw})
		}
	}
	if r.text += frame.Get("delta.text").Str; r.inCall {
		r.extendCall(frame.Get("delta.toolUse.input").Str)
	}
	switch frame.Get("stopReason").Str {
	case "max_tokens":
		r.finish = "length"
	case "guardrail_intervened":
		r.finish = "content_filter"
	}
	if u := frame.Get("usage"); u.Exists() {
		output := number(u, "outputTokens")
		r.usage = fake.Usage{Prompt: number(u, "totalTokens") - output, Cached: number(u, "cacheReadInputTokens"), Completion: output}
	}
}

func TestRecordedBedrockRepliesReachEveryStockClient(t *testing.T) {
	t.Parallel()
	replayAll(t, append(loadCloudRecordings(t, "bedrock-converse"), loadCloudRecordings(t, "bedrock-invoke-claude")...))
}

func TestRecordedBedrockEmbeddingsReachTheClient(t *testing.T) {
	t.Parallel()
	all := loadCloudRecordings(t, "bedrock-embeddings")
	g, up := serveRecordings(t, all)
	for i, r := range all {
		t.Run(r.name, func(t *testing.T) {
			const texts = `[texts,inputText,singleEmbeddingParams.text.value]|@flatten|@ugly`
			g.Key = fmt.Sprint("key-of-recording-", i)
			reply := g.Post("/v1/embeddings", fmt.Sprintf(`{"model":"m%dchat","input":%s}`, i, r.request.Get(texts).Raw))
			reply.Want(200, "usage.prompt_tokens", r.response.Get("headers.x-amzn-bedrock-input-token-count").Str)
			want := firstOf(gjson.Parse(r.body), "embeddings.float", "embeddings.0.embedding", "embeddings", "embedding").Get("@flatten|@ugly").Raw
			if got := reply.Get("data.#.embedding|@flatten|@ugly").Raw; got != want || len(got) < 1000 {
				t.Errorf("the vectors are %.100s, want %.100s", got, want)
			}
			if sent := lastSeen(up).JSON; sent.Get(texts).Raw != r.request.Get(texts).Raw {
				t.Errorf("the request is %s, want the texts of %s", sent.Raw, r.request.Raw)
			}
		})
	}
}
