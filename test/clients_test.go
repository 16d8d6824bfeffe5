package test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	claudeoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"

	"drover/test/fake"
	"drover/test/harness"
)

const (
	pixel    = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
	pixelURL = "data:image/png;base64," + pixel
)

// sdkClient holds one conversation through an official SDK, and sends back of a reply only what that SDK does.
type sdkClient interface {
	say(text string)
	// showImage is say with a picture.
	showImage(text string)
	answer(call sdkCall, result string)
	// next asks a model for its turn, and adds that to the history.
	next(ctx context.Context, model string, stream bool) (sdkTurn, error)
}

// sdkSetup is how a conversation starts.
type sdkSetup struct {
	system string
	tools  []string
	think  bool
	// body, if set, is sent in place of the SDK's own request.
	body []byte
}

type sdkCall struct {
	fake.Call
	id string
}

// sdkTurn is a reply as the SDK put it together. finish is in the words of Chat Completions.
type sdkTurn struct {
	text, finish string
	calls        []sdkCall
	usage        fake.Usage
	header       http.Header
}

// sdkDialects starts a conversation in each dialect. "functions" is Chat's legacy form, with one call a turn.
var sdkDialects = map[string]func(*harness.Gateway, sdkSetup) sdkClient{
	"chat":      func(g *harness.Gateway, s sdkSetup) sdkClient { return newChatClient(g, s, false) },
	"functions": func(g *harness.Gateway, s sdkSetup) sdkClient { return newChatClient(g, s, true) },
	"gemini":    newGeminiClient,
	"messages":  newMessagesClient,
	"responses": newResponsesClient,
}

// mustNext is next for a turn that has to succeed.
func mustNext(t *testing.T, c sdkClient, model string, stream bool) sdkTurn {
	t.Helper()
	turn, err := c.next(t.Context(), model, stream)
	if err != nil {
		t.Fatalf("%s: %v", model, err)
	}
	return turn
}

// sdkTap keeps the headers of an SDK's last reply, and may replace its request.
type sdkTap struct {
	g      *harness.Gateway
	body   []byte
	header http.Header
}

func (x *sdkTap) watch(r *http.Request, send func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+x.g.Key) // A test may change it between turns.
	r.Header.Del("X-Api-Key")
	if x.body != nil {
		r.Body, r.ContentLength, r.GetBody = io.NopCloser(bytes.NewReader(x.body)), int64(len(x.body)), nil
	}
	resp, err := send(r)
	if err == nil {
		x.header = resp.Header
	}
	return resp, err
}

func (x *sdkTap) openAI() openai.Client {
	return openai.NewClient(option.WithBaseURL(x.g.URL+"/v1"), option.WithAPIKey(x.g.Key), option.WithMaxRetries(0), option.WithMiddleware(x.watch))
}

func tokenCounts(prompt, cached, completion, reasoning int64) fake.Usage {
	return fake.Usage{Prompt: int(prompt), Cached: int(cached), Completion: int(completion), Reasoning: int(reasoning)}
}

type chatClient struct {
	sdkTap
	sdk    openai.Client
	params openai.ChatCompletionNewParams
}

func newChatClient(g *harness.Gateway, s sdkSetup, legacy bool) sdkClient {
	c := &chatClient{sdkTap: sdkTap{g: g, body: s.body}}
	c.sdk = c.openAI()
	if s.system != "" {
		c.params.Messages = append(c.params.Messages, openai.SystemMessage(s.system))
	}
	if s.think {
		c.params.ReasoningEffort = "low"
	}
	var functions []openai.FunctionDefinitionParam
	for _, name := range s.tools {
		functions = append(functions, openai.FunctionDefinitionParam{Name: name, Parameters: map[string]any{"type": "object"}})
		if legacy {
			c.params.SetExtraFields(map[string]any{"functions": functions})
		} else {
			c.params.Tools = append(c.params.Tools, openai.ChatCompletionFunctionTool(functions[len(functions)-1]))
		}
	}
	return c
}

func (c *chatClient) add(m openai.ChatCompletionMessageParamUnion) {
	c.params.Messages = append(c.params.Messages, m)
}

func (c *chatClient) say(text string) { c.add(openai.UserMessage(text)) }

func (c *chatClient) showImage(text string) {
	c.add(openai.UserMessage([]openai.ChatCompletionContentPartUnionParam{
		openai.TextContentPart(text), openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: pixelURL}),
	}))
}

func (c *chatClient) answer(call sdkCall, result string) {
	if call.id == "" {
		c.add(openai.ChatCompletionMessageParamOfFunction(result, call.Name))
	} else {
		c.add(openai.ToolMessage(result, call.id))
	}
}

func (c *chatClient) next(ctx context.Context, model string, stream bool) (sdkTurn, error) {
	c.params.Model = model
	whole, err := c.complete(ctx, stream)
	if err != nil || len(whole.Choices) == 0 {
		return sdkTurn{header: c.header}, cmp.Or(err, errors.New("the reply has no choices"))
	}
	m, u := whole.Choices[0].Message, whole.Usage
	turn := sdkTurn{
		text: m.Content + m.Refusal, finish: whole.Choices[0].FinishReason, header: c.header,
		usage: tokenCounts(u.PromptTokens, u.PromptTokensDetails.CachedTokens, u.CompletionTokens, u.CompletionTokensDetails.ReasoningTokens),
	}
	for _, call := range m.ToolCalls {
		turn.calls = append(turn.calls, sdkCall{fake.Call{Name: call.Function.Name, Arguments: call.Function.Arguments}, call.ID})
	}
	if legacy := m.FunctionCall; legacy.Name != "" { //nolint:staticcheck // Old clients still read it.
		turn.calls = append(turn.calls, sdkCall{Call: fake.Call{Name: legacy.Name, Arguments: legacy.Arguments}})
	}
	if turn.finish == "function_call" {
		turn.finish = "tool_calls"
	}
	c.add(m.ToParam())
	return turn, nil
}

func (c *chatClient) complete(ctx context.Context, stream bool) (*openai.ChatCompletion, error) {
	if !stream {
		return c.sdk.Chat.Completions.New(ctx, c.params)
	}
	var whole openai.ChatCompletionAccumulator
	var legacy fake.Call
	params := c.params
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	chunks := c.sdk.Chat.Completions.NewStreaming(ctx, params)
	defer chunks.Close()
	for chunks.Next() {
		if !whole.AddChunk(chunks.Current()) {
			return nil, fmt.Errorf("the SDK refuses the chunk %s", chunks.Current().RawJSON())
		}
		// The accumulator does not know the legacy field.
		delta := gjson.Get(chunks.Current().RawJSON(), "choices.0.delta.function_call")
		legacy.Name, legacy.Arguments = legacy.Name+delta.Get("name").Str, legacy.Arguments+delta.Get("arguments").Str
	}
	if legacy.Name != "" {
		call := &whole.Choices[0].Message.FunctionCall //nolint:staticcheck // Old clients still read it.
		call.Name, call.Arguments = legacy.Name, legacy.Arguments
	}
	return &whole.ChatCompletion, chunks.Err()
}

type messagesClient struct {
	sdkTap
	sdk    anthropic.Client
	params anthropic.MessageNewParams
	// unsent is the user's next message.
	unsent []anthropic.ContentBlockParamUnion
}

func newMessagesClient(g *harness.Gateway, s sdkSetup) sdkClient {
	c := &messagesClient{sdkTap: sdkTap{g: g, body: s.body}, params: anthropic.MessageNewParams{MaxTokens: 4096}}
	c.sdk = anthropic.NewClient(claudeoption.WithBaseURL(g.URL), claudeoption.WithAPIKey(g.Key), claudeoption.WithMaxRetries(0), claudeoption.WithMiddleware(c.watch))
	if s.system != "" {
		c.params.System = []anthropic.TextBlockParam{{Text: s.system}}
	}
	if s.think {
		c.params.Thinking = anthropic.ThinkingConfigParamOfEnabled(2048)
	}
	for _, name := range s.tools {
		c.params.Tools = append(c.params.Tools, anthropic.ToolUnionParamOfTool(anthropic.ToolInputSchemaParam{Properties: map[string]any{}}, name))
	}
	return c
}

func (c *messagesClient) add(blocks ...anthropic.ContentBlockParamUnion) {
	c.unsent = append(c.unsent, blocks...)
}

func (c *messagesClient) say(text string) { c.add(anthropic.NewTextBlock(text)) }

func (c *messagesClient) showImage(text string) {
	c.add(anthropic.NewTextBlock(text), anthropic.NewImageBlockBase64("image/png", pixel))
}

func (c *messagesClient) answer(call sdkCall, result string) {
	c.add(anthropic.NewToolResultBlock(call.id, result, false))
}

// stopReasons gives Anthropic's stop reasons in the words of Chat Completions.
var stopReasons = map[string]string{
	"end_turn": "stop", "stop_sequence": "stop", "tool_use": "tool_calls", "refusal": "content_filter",
	"max_tokens": "length", "model_context_window_exceeded": "length", "pause_turn": "length",
}

func (c *messagesClient) next(ctx context.Context, model string, stream bool) (sdkTurn, error) {
	c.params.Model = model
	c.params.Messages, c.unsent = append(c.params.Messages, anthropic.NewUserMessage(c.unsent...)), nil
	m, err := c.complete(ctx, stream)
	if err != nil {
		return sdkTurn{header: c.header}, err
	}
	u := m.Usage
	turn := sdkTurn{
		finish: stopReasons[string(m.StopReason)], header: c.header,
		usage: tokenCounts(u.InputTokens+u.CacheReadInputTokens+u.CacheCreationInputTokens, u.CacheReadInputTokens, u.OutputTokens, u.OutputTokensDetails.ThinkingTokens),
	}
	for _, block := range m.Content {
		if turn.text += block.Text; block.Type == "tool_use" {
			turn.calls = append(turn.calls, sdkCall{fake.Call{Name: block.Name, Arguments: string(block.Input)}, block.ID})
		}
	}
	c.params.Messages = append(c.params.Messages, m.ToParam())
	return turn, nil
}

func (c *messagesClient) complete(ctx context.Context, stream bool) (*anthropic.Message, error) {
	if !stream {
		return c.sdk.Messages.New(ctx, c.params)
	}
	var whole anthropic.Message
	events := c.sdk.Messages.NewStreaming(ctx, c.params)
	defer events.Close()
	for events.Next() {
		if err := whole.Accumulate(events.Current()); err != nil {
			return nil, err
		}
	}
	return &whole, events.Err()
}

type responsesClient struct {
	sdkTap
	sdk    openai.Client
	params responses.ResponseNewParams
}

func newResponsesClient(g *harness.Gateway, s sdkSetup) sdkClient {
	c := &responsesClient{sdkTap: sdkTap{g: g, body: s.body}, params: responses.ResponseNewParams{Store: openai.Bool(false)}}
	c.sdk = c.openAI()
	if s.system != "" {
		c.params.Instructions = openai.String(s.system)
	}
	if s.think {
		c.params.Reasoning.Effort = "low"
	}
	for _, name := range s.tools {
		c.params.Tools = append(c.params.Tools, responses.ToolParamOfFunction(name, map[string]any{"type": "object"}, false))
	}
	return c
}

func (c *responsesClient) add(item responses.ResponseInputItemUnionParam) {
	c.params.Input.OfInputItemList = append(c.params.Input.OfInputItemList, item)
}

func (c *responsesClient) say(text string) {
	c.add(responses.ResponseInputItemParamOfMessage(text, "user"))
}

func (c *responsesClient) showImage(text string) {
	image := responses.ResponseInputContentParamOfInputImage("auto")
	image.OfInputImage.ImageURL = openai.String(pixelURL)
	c.add(responses.ResponseInputItemParamOfMessage(responses.ResponseInputMessageContentListParam{responses.ResponseInputContentParamOfInputText(text), image}, "user"))
}

func (c *responsesClient) answer(call sdkCall, result string) {
	item := responses.ResponseInputItemParamOfFunctionCallOutput(result)
	item.OfFunctionCallOutput.CallID = openai.String(call.id)
	c.add(item)
}

func (c *responsesClient) next(ctx context.Context, model string, stream bool) (sdkTurn, error) {
	c.params.Model = model
	r, err := c.complete(ctx, stream)
	if err != nil {
		return sdkTurn{header: c.header}, err
	}
	u := r.Usage
	turn := sdkTurn{
		text: r.OutputText(), finish: "stop", header: c.header,
		usage: tokenCounts(u.InputTokens, u.InputTokensDetails.CachedTokens, u.OutputTokens, u.OutputTokensDetails.ReasoningTokens),
	}
	for _, item := range r.Output {
		if call := item.AsFunctionCall(); item.Type == "function_call" {
			turn.calls, turn.finish = append(turn.calls, sdkCall{fake.Call{Name: call.Name, Arguments: call.Arguments}, call.CallID}), "tool_calls"
		}
		c.add(param.Override[responses.ResponseInputItemUnionParam](json.RawMessage(item.RawJSON())))
	}
	if r.Status == "incomplete" {
		turn.finish = strings.Replace(r.IncompleteDetails.Reason, "max_output_tokens", "length", 1)
	}
	return turn, nil
}

// complete also checks that a stream's deltas add up to its last event, since clients read either.
func (c *responsesClient) complete(ctx context.Context, stream bool) (*responses.Response, error) {
	if !stream {
		return c.sdk.Responses.New(ctx, c.params)
	}
	var last responses.ResponseStreamEventUnion
	var text strings.Builder
	events := c.sdk.Responses.NewStreaming(ctx, c.params)
	defer events.Close()
	for events.Next() {
		if last = events.Current(); last.Type == "response.output_text.delta" {
			text.WriteString(last.Delta)
		}
	}
	switch {
	case events.Err() != nil:
		return nil, events.Err()
	case last.Type != "response.completed" && last.Type != "response.incomplete":
		return nil, fmt.Errorf("the stream ends with %s", last.RawJSON())
	case text.String() != last.Response.OutputText():
		return nil, fmt.Errorf("the deltas say %q, and the last event %q", text.String(), last.Response.OutputText())
	}
	return &last.Response, nil
}
