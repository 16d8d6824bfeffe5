package test

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"drover/test/fake"
	"drover/test/harness"
	"drover/test/testservers"
)

// recording is one HTTP exchange with a real provider.
type recording struct {
	name, api, provider, path string
	request, response         gjson.Result
	status                    int
	body                      string
}

// ownDialects names the client dialect that is an upstream API's own.
var ownDialects = map[string]string{"openai-chat": "chat", "openai-responses": "responses", "anthropic-messages": "messages", "openai-embeddings": "embeddings"}

func loadRecordings(t *testing.T) (all []*recording) {
	t.Helper()
	files, _ := filepath.Glob(testservers.Shared(t, "wire/recordings") + "/*/*.json")
	if len(files) == 0 {
		t.Fatal("the directory of recordings is empty")
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		get := gjson.ParseBytes(data).Get
		if api := get("api").Str; recordedReaders[api] != nil {
			all = append(all, &recording{
				name: api + "/" + strings.TrimSuffix(filepath.Base(file), ".json"), api: api, provider: get("provider").Str, path: get("request.path").Str,
				request: get("request.body"), response: get("response"), status: int(get("response.status").Int()), body: get("response.body").Str,
			})
		}
	}
	return all
}

var modelInPath = regexp.MustCompile(`(?:models|deployments)/([^/:]+)`)

// settings returns the provider's type and the model's settings that a user would write.
func (r *recording) settings() (kind, model string) {
	name := r.request.Get("model").Str
	if match := modelInPath.FindStringSubmatch(r.path); match != nil {
		name = match[1]
	}
	model = fmt.Sprintf("upstream_model: %q", cmp.Or(name, "local"))
	switch {
	case r.provider == "vertex":
		return "vertex, project: acme", model
	case strings.HasPrefix(r.api, "bedrock-"):
		return "bedrock, region: us-east-1", r.bedrockSettings()
	case r.api == "anthropic-messages" || r.api == "gemini-generate":
		kind, _, _ = strings.Cut(r.api, "-")
		return kind, model
	case r.api == "openai-responses":
		return "openai", model + ", api: responses"
	case r.provider == "openai" || r.provider == "azure":
		return r.provider, model + ", api: chat"
	case r.provider == "deepseek":
		return r.provider, model
	}
	return "compatible", model
}

func (r *recording) dialects() []string {
	if r.api == "openai-embeddings" {
		return []string{"embeddings"}
	}
	return []string{"chat", "messages", "responses"}
}

func (r *recording) streams() bool {
	return r.request.Get("stream").Bool() || strings.Contains(r.path, ":stream") || strings.HasSuffix(r.path, "-stream")
}

func (r *recording) answer() harness.Answer {
	var headers []string
	for name, value := range r.response.Get("headers").ForEach {
		headers = append(headers, name.Str, value.String())
	}
	return harness.JSON(r.status, r.body, headers...)
}

// serveRecordings gives each recording a provider for each dialect, since a recorded 429 holds its provider off.
// It gets a key too, and so a turn memory of its own.
func serveRecordings(t *testing.T, all []*recording) (*harness.Gateway, *harness.Upstream) {
	up := harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
		i, _ := strconv.Atoi(strings.Split(seen.URL.Path, "/")[1])
		all[i].answer()(w, seen)
	})
	var keys, providers, models strings.Builder
	for i, r := range all {
		fmt.Fprintf(&keys, "  - {name: k%d, key: key-of-recording-%[1]d}\n", i)
		kind, model := r.settings()
		for _, dialect := range r.dialects() {
			fmt.Fprintf(&providers, "  - {name: p%d%s, type: %s, base_url: '%s/%[1]d', api_key: %[5]s}\n", i, dialect, kind, up.URL, fake.APIKey)
			fmt.Fprintf(&models, "  - {name: m%d%s, provider: p%[1]d%[2]s, %s}\n", i, dialect, model)
		}
	}
	return harness.Start(t, "retry: {max_attempts: 1}\npolicy: {prompt_caching: off}\nkeys:\n%sproviders:\n%smodels:\n%s", &keys, &providers, &models), up
}

func TestRecordedRepliesReachEveryStockClient(t *testing.T) {
	t.Parallel()
	replayAll(t, loadRecordings(t))
}

func replayAll(t *testing.T, all []*recording) {
	g, up := serveRecordings(t, all)
	// The ledger is read last, so that the test waits for it only once.
	billed, wrong := map[*recording][]http.Header{}, map[*recording]bool{}
	// Later turns go first, or the items that they send back would be known as another key's.
	for i, r := range slices.Backward(all) {
		g.Key = fmt.Sprint("key-of-recording-", i)
		for _, dialect := range r.dialects() {
			passed := t.Run(r.name+"/"+dialect, func(t *testing.T) {
				billed[r] = append(billed[r], r.replay(t, g, up, fmt.Sprint("m", i, dialect), dialect))
			})
			wrong[r] = wrong[r] || !passed
		}
	}
	right := 0
	for _, r := range all {
		if t.Run(r.name+"/ledger", func(t *testing.T) { r.checkLedger(t, g, billed[r]) }) && !wrong[r] {
			right++
		}
	}
	t.Logf("%d of %d recordings are right", right, len(all))
}

// replay sends the recorded request if the dialect is its own, and otherwise a plain one.
func (r *recording) replay(t *testing.T, g *harness.Gateway, up *harness.Upstream, model, dialect string) http.Header {
	var setup sdkSetup
	own, before := ownDialects[r.api] == dialect, len(up.Seen())
	if own {
		setup.body, _ = sjson.SetBytes([]byte(r.request.Raw), "model", model)
	}
	turn, err := ask(t, g, setup, model, dialect, r.streams())
	switch seen := up.Seen()[before:]; {
	case len(seen) == 0 && r.status == 400 && statusOf(err) == 400:
		return nil // The gateway saw for itself that the request is bad.
	case len(seen) == 0:
		t.Fatalf("the request was refused: %v", err)
	case own:
		r.checkRequest(t, seen[0].JSON, turn.header.Get("X-Gateway-Adjusted"))
	}
	want := readRecorded(r.api, r.body)
	if r.status != 200 || want.failure != "" {
		r.checkFailure(t, err, want.failure)
		return turn.header
	}
	if err != nil {
		t.Fatal(err)
	}
	if dialect == "messages" {
		want.fitMessages()
	}
	var calls []fake.Call
	for _, call := range turn.calls {
		calls = append(calls, call.Call)
	}
	if turn.text != want.text || turn.finish != want.finish || !slices.EqualFunc(calls, want.calls, sameCall) {
		t.Errorf("the client has\n%.500q %v %s\nwant\n%.500q %v %s", turn.text, calls, turn.finish, want.text, want.calls, want.finish)
	}
	unasked := own && dialect == "chat" && r.streams() && !r.request.Get("stream_options.include_usage").Bool()
	if want.usage.Prompt > 0 && !unasked && turn.usage != want.usage {
		t.Errorf("the client's usage is %+v, want %+v", turn.usage, want.usage)
	}
	return turn.header
}

func ask(t *testing.T, g *harness.Gateway, setup sdkSetup, model, dialect string, stream bool) (sdkTurn, error) {
	if dialect != "embeddings" {
		client := sdkDialects[dialect](g, setup)
		client.say("go")
		return client.next(t.Context(), model, stream)
	}
	tap := &sdkTap{g: g, body: setup.body}
	sdk := tap.openAI()
	reply, err := sdk.Embeddings.New(t.Context(), openai.EmbeddingNewParams{})
	if err != nil {
		return sdkTurn{header: tap.header}, err
	}
	vectors := gjson.Get(reply.RawJSON(), "data.#.embedding|@ugly").Raw
	return sdkTurn{text: vectors, finish: "stop", usage: fake.Usage{Prompt: int(reply.Usage.PromptTokens)}, header: tap.header}, nil
}

func sameCall(got, want fake.Call) bool {
	compact := func(json string) string { return cmp.Or(gjson.Get(json, "@ugly").Raw, json) }
	return got.Name == want.Name && compact(got.Arguments) == compact(cmp.Or(want.Arguments, "{}"))
}

func statusOf(err error) int {
	if e, ok := errors.AsType[*openai.Error](err); ok {
		return e.StatusCode
	}
	if e, ok := errors.AsType[*anthropic.Error](err); ok {
		return e.StatusCode
	}
	return 0
}

// checkRequest wants each recorded field to reach the upstream as it was, or the change to be named.
func (r *recording) checkRequest(t *testing.T, sent gjson.Result, adjusted string) {
	for key, want := range r.request.ForEach {
		got := sent.Get(key.Str)
		switch key.Str {
		case "model", "stream_options":
			continue
		case "stream":
			got = gjson.Parse(strconv.FormatBool(got.Bool()))
		case "max_tokens", "max_completion_tokens":
			got = firstOf(sent, key.Str, "max_tokens", "max_completion_tokens")
		case "functions":
			got = sent.Get("tools.#.function")
		case "output_config":
			adjusted = strings.Replace(adjusted, "reasoning_effort", key.Str, 1)
		case "function_call":
			got = firstOf(sent, "tool_choice.function", "tool_choice")
		}
		if !reflect.DeepEqual(meaning(got.Value()), meaning(want.Value())) && !strings.Contains(adjusted, key.Str) {
			t.Errorf("%s went as\n%.1500s\nwant\n%.1500s\nadjusted: %s", key, got.Get("@ugly").Raw, want.Get("@ugly").Raw, adjusted)
		}
	}
}

// meaning leaves out the members that say nothing.
func meaning(v any) any {
	switch v := v.(type) {
	case []any:
		for i := range v {
			v[i] = meaning(v[i])
		}
		if len(v) == 0 {
			return nil
		}
	case map[string]any:
		for key := range v {
			if v[key] = meaning(v[key]); v[key] == nil {
				delete(v, key)
			}
		}
	case string:
		if v == "" {
			return nil
		}
	}
	return v
}

// checkFailure wants the provider's own words, and the status that the cause calls for.
func (r *recording) checkFailure(t *testing.T, err error, inside string) {
	if err == nil {
		t.Fatal("the client saw no failure")
	}
	words, status := cmp.Or(inside, firstOf(gjson.Parse(r.body), "error.message", "error", "message", "detail").Str), r.status
	switch {
	case strings.Contains(words, "Context size"):
		status = 400
	case status >= 401 && status <= 403, status == 500, strings.Contains(words, "API key not valid"):
		status = 502
	}
	if inside == "" && statusOf(err) != status {
		t.Errorf("want status %d: %v", status, err)
	}
	told := err.Error()
	if e, ok := errors.AsType[*openai.Error](err); ok {
		told = e.Message
	}
	if start := regexp.MustCompile(`[\w ]{8,}`).FindString(words); !strings.Contains(told, start) {
		t.Errorf("the error lacks %q: %v", start, told)
	}
}

func (r *recording) checkLedger(t *testing.T, g *harness.Gateway, requests []http.Header) {
	want := readRecorded(r.api, r.body)
	for _, header := range slices.DeleteFunc(requests, func(h http.Header) bool { return h == nil }) {
		record := gjson.Parse(g.Record(header).Body)
		got := fake.Usage{
			Prompt: number(record, "prompt_tokens"), Cached: number(record, "cached_tokens"),
			Completion: number(record, "completion_tokens"), Reasoning: number(record, "reasoning_tokens"),
		}
		uncounted, estimated := r.status == 200 && want.usage.Prompt == 0, record.Get("estimated").Bool()
		if uncounted && want.failure == "" && !estimated || !uncounted && (got != want.usage || estimated) {
			t.Errorf("the ledger has %+v (estimated: %t), want %+v", got, estimated, want.usage)
		}
	}
}
