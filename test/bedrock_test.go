package test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

const bedrockConfig = `
providers: [{name: aws, type: bedrock, region: us-east-1, base_url: %q, api_key: ` + fake.APIKey + `}]
models:
  - {name: claude, provider: aws, upstream_model: us.anthropic.claude-sonnet-4-6}
  - {name: claude-converse, provider: aws, upstream_model: us.anthropic.claude-sonnet-4-6, api: converse}
  - {name: profile, provider: aws, upstream_model: "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1", like: "amazon.nova-pro-v1:0"}
  - {name: nova, provider: aws, upstream_model: "us.amazon.nova-pro-v1:0"}
  - {name: titan, provider: aws, upstream_model: "amazon.titan-embed-text-v2:0"}
  - {name: cohere, provider: aws, upstream_model: "us.cohere.embed-v4:0"}
  - {name: nova-embed, provider: aws, upstream_model: "amazon.nova-2-multimodal-embeddings-v1:0"}
`

func serveBedrock(t *testing.T, answers ...harness.Answer) (*harness.Gateway, *harness.Upstream) {
	t.Helper()
	up := harness.NewUpstream(t, answers...)
	return harness.Start(t, bedrockConfig, up.URL), up
}

func TestBedrockCallsEachModelAtItsOwnPath(t *testing.T) {
	t.Parallel()
	g, up := serveBedrock(t, fake.Bedrock(fake.Says("Hello")))
	for _, c := range []struct{ model, more, path string }{
		{"claude", "", "us.anthropic.claude-sonnet-4-6/invoke"},
		{"claude", streamed, "us.anthropic.claude-sonnet-4-6/invoke-with-response-stream"},
		{"nova", streamed, "us.amazon.nova-pro-v1%3A0/converse-stream"},
		{"profile", "", "arn%3Aaws%3Abedrock%3Aus-east-1%3A123456789012%3Aapplication-inference-profile%2Fa1/converse"},
	} {
		g.Chat(question(c.model, "Hi", c.more)).Want(200)
		if got := lastSeen(up).URL.EscapedPath(); got != "/model/"+c.path {
			t.Errorf("%s is called at %s", c.model, got)
		}
	}
}

func TestBedrockTakesSignedCallsToAnARN(t *testing.T) {
	t.Parallel()
	up := harness.NewUpstream(t, fake.NewSTS(t, "us-east-1", "").Guard(fake.Bedrock(fake.Says("Hello"))))
	keys := fmt.Sprintf("aws: {access_key_id: %s, secret_access_key: %s}", fake.AccessKeyID, fake.SecretAccessKey)
	g := harness.Start(t, strings.Replace(bedrockConfig, "api_key: "+fake.APIKey, keys, 1), up.URL)
	for _, model := range []string{"claude", "nova", "profile"} {
		g.Chat(question(model, "Hi", "")).Want(200, "choices.0.message.content", "Hello")
	}
}

func TestClaudeCodeRunsOnBedrock(t *testing.T) {
	t.Parallel()
	g, up := serveBedrock(t, fake.Bedrock(fake.Says("Hello")))
	const betas = "claude-code-20250219,interleaved-thinking-2025-05-14,advanced-tool-use-2025-11-20"
	more := `,"max_tokens":32000,"stream":true,"metadata":{"user_id":"u"},"tools":[{"type":"web_search_20250305","name":"web_search"}]`
	reply := g.Post("/v1/messages?beta=true", question("claude", "Hi", more), "Anthropic-Beta", betas).Want(200)
	if !strings.Contains(reply.Body, "event: message_stop") || reply.Joined("delta.text") != "Hello" {
		t.Errorf("the stream is %s", reply.Body)
	}
	if got := lastSeen(up).JSON.Get("anthropic_beta").Raw; got != `["interleaved-thinking-2025-05-14","tool-search-tool-2025-10-19","tool-examples-2025-10-29"]` {
		t.Errorf("the betas are %s", got)
	}
}

func TestBedrockCountsTokensOrTheGatewayEstimates(t *testing.T) {
	t.Parallel()
	bedrock := fake.Bedrock(fake.Says("Hello"))
	g, _ := serveBedrock(t, bedrock, fake.AWSError(400, "ValidationException", "The provided model identifier is invalid."), bedrock)
	request := question("claude", "Hi", `,"thinking":{"type":"enabled","budget_tokens":20000}`)
	g.Post("/v1/messages/count_tokens", request).Want(200, "input_tokens", "42")
	if estimate := g.Post("/v1/messages/count_tokens", request).Want(200).Get("input_tokens").Int(); estimate == 0 || estimate == 42 {
		t.Errorf("the estimate is %d", estimate)
	}
	g.Chat(question("claude", "Hi", "")).Want(200)
}

func TestBedrockEmbedsInBatchesThatEachModelTakes(t *testing.T) {
	t.Parallel()
	g, up := serveBedrock(t, fake.Bedrock(nil))
	for _, c := range []struct {
		model         string
		inputs, calls int
	}{{"titan", 3, 3}, {"nova-embed", 2, 2}, {"cohere", 97, 2}} {
		before, last := len(up.Seen()), fmt.Sprint("data.", c.inputs-1)
		reply := g.Post("/v1/embeddings", fmt.Sprintf(`{"model":%q,"dimensions":2,"input":[%s"last"]}`, c.model, strings.Repeat(`"a",`, c.inputs-1)))
		reply.Want(200, last+".embedding", "[4,3.75]", last+".index", fmt.Sprint(c.inputs-1), "usage.prompt_tokens", fmt.Sprint(c.inputs*fake.TokensPerInput))
		if calls := len(up.Seen()) - before; calls != c.calls {
			t.Errorf("%s took %d calls", c.model, calls)
		}
	}
	g.Post("/v1/embeddings", `{"model":"cohere","input":"a","input_type":"search_query"}`).Want(200)
	if got := lastSeen(up).JSON.Get("input_type").Str; got != "search_query" {
		t.Errorf("the input type is %q", got)
	}
}

func TestAnApplicationProfileIsCalledAsTheModelThatItIsLike(t *testing.T) {
	t.Parallel()
	const arn = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/"
	behind := map[string]string{"a": "amazon.titan-embed-text-v2:0", "b": "cohere.embed-v4:0", "c": "amazon.nova-pro-v1:0"}
	up := harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
		profile, action, _ := strings.Cut(strings.TrimPrefix(seen.URL.Path, "/model/"+arn), "/")
		seen.URL.Path, seen.URL.RawPath = "/model/"+behind[profile]+"/"+action, ""
		fake.Bedrock(fake.Says("Hello"))(w, seen)
	})
	config := bedrockConfig
	for profile, model := range behind {
		config += fmt.Sprintf("  - {name: %s, provider: aws, upstream_model: %q, like: %q}\n", profile, arn+profile, model)
	}
	g := harness.Start(t, config, up.URL)
	for _, profile := range []string{"a", "b"} {
		g.Post("/v1/embeddings", `{"model":"`+profile+`","dimensions":2,"input":["a","last"]}`).Want(200, "data.1.embedding", "[4,3.75]")
	}
	g.Post("/v1/messages", `{"model":"c","max_tokens":9,"messages":[{"role":"user","content":[{"type":"text","text":"Hi","cache_control":{"type":"ephemeral"}}]}]}`).Want(200)
	if sent := lastSeen(up).Text; !strings.Contains(sent, "cachePoint") {
		t.Errorf("Nova got no cache point: %s", sent)
	}
}

func TestAThrottleInsideBedrocksStreamFallsBack(t *testing.T) {
	t.Parallel()
	throttle := fake.AWSException("throttlingException", "Too many tokens, please wait before trying again.")
	for id, start := range map[string][]byte{
		"us.amazon.nova-pro-v1:0":        fake.AWSEvent("messageStart", `{"role":"assistant"}`),
		"us.anthropic.claude-sonnet-4-6": fake.AWSChunk(`{"type":"message_start","message":{"id":"m","content":[]}}`),
	} {
		aws, spare := harness.NewUpstream(t, fake.AWSStream(start, throttle)), harness.NewUpstream(t, streamsHello)
		g := harness.Start(t, `
providers:
  - {name: aws, type: bedrock, region: us-east-1, base_url: %q, api_key: k}
  - {name: spare, type: compatible, base_url: %q}
models: [{name: m, provider: aws, upstream_model: %q, fallbacks: [spare]}, {name: spare, provider: spare}]`, aws.URL, spare.URL, id)
		reply := g.Chat(question("m", "Hi", streamed)).Want(200)
		if got := reply.Joined("choices.0.delta.content"); got != "Hello" || len(aws.Seen()) != 1 {
			t.Errorf("after %d calls to %s the client has %s", len(aws.Seen()), id, reply.Body)
		}
	}
}

func TestConverseLearnsWhichSettingsAModelLacks(t *testing.T) {
	t.Parallel()
	g, _ := serveBedrock(t, func(w http.ResponseWriter, seen *harness.Seen) {
		answer := fake.Bedrock(fake.Says("one HALT two"))
		if seen.JSON.Get("inferenceConfig.stopSequences").Exists() {
			answer = fake.AWSError(400, "ValidationException", "This model doesn't support the stopSequences field. Remove stopSequences and try again.")
		}
		answer(w, seen)
	})
	g.Chat(question("nova", "Hi", `,"stop":["HALT"]`)).Want(200, "choices.0.message.content", "one ")
}

func TestClaudesThinkingSurvivesEveryMoveBetweenAnthropicAndBedrock(t *testing.T) {
	t.Parallel()
	g, _ := serveMatrix(t, "", errandRunner)
	hosts := []string{"anthropic-budget", "bedrock-converse", "bedrock-messages"}
	for _, order := range [][]string{hosts, {hosts[2], hosts[1], hosts[0]}} {
		eachClient(t, order[0], func(t *testing.T, dialect string, stream bool) {
			if got, want, _ := runErrands(t, g, dialect, stream, func(turn int) string { return order[turn%len(order)] }); got != told(want) {
				t.Errorf("the model had\n%swant\n%s", got, told(want))
			}
		})
	}
}

func TestBedrockCachesALongPromptByItself(t *testing.T) {
	t.Parallel()
	for _, model := range []string{"claude", "claude-converse", "nova"} {
		up := harness.NewUpstream(t, fake.Bedrock(fake.WithPromptCache(fake.Says("Hello"))))
		g := harness.Start(t, bedrockConfig+"policy: {prompt_caching: auto}", up.URL)
		request := fmt.Sprintf(`{"model":%q,"tools":[{"type":"function","function":{"name":"now"}}],
			"messages":[{"role":"system","content":%q},{"role":"user","content":"Hi"}]}`, model, strings.Repeat("Be brief. ", 1000))
		var cached []int64
		for range 3 {
			cached = append(cached, g.Chat(request).Want(200).Get("usage.prompt_tokens_details.cached_tokens").Int())
		}
		if cached[0] != 0 || slices.Max(cached) < 2000 {
			t.Errorf("%s read %d tokens from the cache", model, cached)
		}
	}
}
