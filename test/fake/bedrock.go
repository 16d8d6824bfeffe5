package fake

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"drover/test/harness"
)

var (
	bedrockPath   = regexp.MustCompile(`^/model/([^/]+)/([a-z-]+)$`)
	bedrockClaude = regexp.MustCompile(`anthropic\.(claude-.*)`)
	bedrockBeta   = regexp.MustCompile(`^(interleaved-thinking|context-1m|context-management|effort|tool-search-tool|tool-examples)-\d{4}-\d\d-\d\d$`)
)

// Bedrock serves Converse, InvokeModel for Claude and for embeddings, and CountTokens.
// Behind each of the first two stands Anthropic, whose rules hold as well.
func Bedrock(model Model) harness.Answer { return BedrockOver(Anthropic(model)) }

// BedrockOver is Bedrock in front of another fake of Messages.
func BedrockOver(messages harness.Answer) harness.Answer {
	return func(w http.ResponseWriter, seen *harness.Seen) {
		answer, err := bedrockRequest{Seen: seen, messages: messages}.route()
		if err != nil {
			answer = AWSError(400, "ValidationException", err.Error())
		}
		answer(w, seen)
	}
}

type bedrockRequest struct {
	*harness.Seen
	messages harness.Answer
	// claude is Anthropic's name for the model, if it has one.
	id, claude string
}

func (r bedrockRequest) route() (harness.Answer, error) {
	path := bedrockPath.FindStringSubmatch(r.URL.EscapedPath())
	switch {
	case r.Header.Get("Authorization") != "Bearer "+APIKey:
		return AWSError(403, "AccessDeniedException", "Authentication failed: Please make sure your API Key is valid."), nil
	case r.URL.Path == "/async-invoke":
		return AWSError(403, "AccessDeniedException", "User: app is not authorized to perform: bedrock:ListAsyncInvokes"), nil
	case path == nil || r.URL.RawQuery != "":
		return AWSError(404, "UnknownOperationException", "Unknown operation"), nil
	case !gjson.Valid(r.JSON.Raw):
		return nil, errors.New("the body is not JSON")
	}
	r.id, _ = url.PathUnescape(path[1])
	if name := bedrockClaude.FindStringSubmatch(r.id); name != nil {
		r.claude = name[1]
	}
	switch action := path[2]; {
	case action == "converse", action == "converse-stream":
		return r.converse(action != "converse")
	case action == "count-tokens":
		return r.count()
	case action == "invoke" && r.claude == "":
		return r.embed()
	case action == "invoke", action == "invoke-with-response-stream":
		return r.invoke(r.JSON, action != "invoke")
	}
	return AWSError(404, "UnknownOperationException", "Unknown operation"), nil
}

// ask passes a Messages request to the model's own server.
func (r bedrockRequest) ask(body string, stream bool) (string, error) {
	body, _ = sjson.Set(body, "model", r.claude)
	body, _ = sjson.Set(body, "stream", stream)
	req, w := httptest.NewRequest(http.MethodPost, "/v1/messages", nil), httptest.NewRecorder()
	req.Header = http.Header{"X-Api-Key": {APIKey}, "Anthropic-Version": {"2023-06-01"}}
	r.messages(w, &harness.Seen{Request: req, Text: body, JSON: gjson.Parse(body), Number: r.Number})
	if w.Code != http.StatusOK {
		return "", fmt.Errorf("%s: %s", "The model returned the following errors", gjson.Get(w.Body.String(), "error.message"))
	}
	return w.Body.String(), nil
}

func (r bedrockRequest) invoke(body gjson.Result, stream bool) (harness.Answer, error) {
	err := onlyFields(body, "anthropic_version anthropic_beta messages system tools tool_choice thinking output_config "+
		"context_management max_tokens temperature top_p top_k stop_sequences metadata")
	if body.Get("anthropic_version").Str != "bedrock-2023-05-31" {
		err = errors.New("anthropic_version: Field required")
	}
	for _, beta := range body.Get("anthropic_beta").Array() {
		if !bedrockBeta.MatchString(beta.Str) {
			err = errors.New("invalid beta flag")
		}
	}
	if strings.Contains(body.Get("messages.#.content.#.source.type").Raw, `"url"`) {
		err = errors.New("URL sources are not supported")
	}
	if err != nil {
		return nil, err
	}
	plain, _ := sjson.Delete(body.Raw, "anthropic_version")
	plain, _ = sjson.Delete(plain, "anthropic_beta")
	reply, err := r.ask(plain, stream)
	if !stream {
		return harness.JSON(200, reply), err
	}
	var frames [][]byte
	for line := range strings.Lines(reply) {
		if event, ok := strings.CutPrefix(line, "data: "); ok && gjson.Get(event, "type").Str != "ping" {
			frames = append(frames, AWSChunk(strings.TrimSpace(event)))
		}
	}
	return AWSStream(frames...), err
}

// count finds 42 tokens in any request that InvokeModel would take.
func (r bedrockRequest) count() (harness.Answer, error) {
	if !strings.HasPrefix(r.id, "anthropic.") {
		return nil, fmt.Errorf("%s", "The provided model doesn't support counting tokens.")
	}
	body, err := base64.StdEncoding.DecodeString(r.JSON.Get("input.invokeModel.body").Str)
	if err == nil {
		_, err = r.invoke(gjson.ParseBytes(body), false)
	}
	return harness.JSON(200, `{"inputTokens":42}`), err
}

func (r bedrockRequest) embed() (harness.Answer, error) {
	get := r.JSON.Get
	answer := func(inputs int, reply object) harness.Answer {
		return harness.JSON(200, encode(reply), "X-Amzn-Bedrock-Input-Token-Count", strconv.Itoa(inputs*TokensPerInput))
	}
	switch {
	case strings.Contains(r.id, "titan-embed") && get("inputText").Str != "":
		reply := object{"embedding": Vector(get("inputText").Str, int(get("dimensions").Int())), "inputTextTokenCount": TokensPerInput}
		return answer(1, reply), onlyFields(r.JSON, "inputText dimensions normalize")
	case strings.Contains(r.id, "cohere.embed") && get("input_type").Exists() && get("texts.#").Int() <= 96:
		var vectors [][]float32
		for _, text := range get("texts").Array() {
			vectors = append(vectors, Vector(text.Str, int(get("output_dimension").Int())))
		}
		return answer(len(vectors), object{"embeddings": object{"float": vectors}}), onlyFields(r.JSON, "texts input_type truncate output_dimension")
	case strings.Contains(r.id, "nova-2-multimodal") && get("taskType").Str == "SINGLE_EMBEDDING":
		vector := Vector(get("singleEmbeddingParams.text.value").Str, int(get("singleEmbeddingParams.embeddingDimension").Int()))
		return answer(1, object{"embeddings": []object{{"embeddingType": "TEXT", "embedding": vector}}}), nil
	}
	return nil, errors.New("malformed input request")
}
