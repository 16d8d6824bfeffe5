package test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"drover/test/fake"
	"drover/test/harness"
)

// geminiClient does by hand what google-genai's chats do: it sends back each response's content as it came.
// Google's Go SDK would bring gRPC into the build; test/clients runs the real ones.
type geminiClient struct {
	g     *harness.Gateway
	setup sdkSetup
	// unsent holds the parts of the user's next content.
	contents, unsent []string
	// keep, if set, edits a reply's content before it joins the history.
	keep func(content string) string
}

func newGeminiClient(g *harness.Gateway, s sdkSetup) sdkClient { return &geminiClient{g: g, setup: s} }

func jsonText(text string) string { return string(gjson.AppendJSONString(nil, text)) }

func (c *geminiClient) say(text string) { c.unsent = append(c.unsent, `{"text":`+jsonText(text)+`}`) }

func (c *geminiClient) showImage(text string) {
	c.say(text)
	c.unsent = append(c.unsent, `{"inlineData":{"mime_type":"image/png","data":"`+strings.ReplaceAll(pixel, "+", "-")+`"}}`)
}

func (c *geminiClient) answer(call sdkCall, result string) {
	c.unsent = append(c.unsent, fmt.Sprintf(`{"functionResponse":{"id":%q,"name":%q,"response":{"output":%s}}}`, call.id, call.Name, jsonText(result)))
}

func (c *geminiClient) request() string {
	if c.setup.body != nil {
		body, _ := sjson.Delete(string(c.setup.body), "stream")
		return body
	}
	body := `{"contents":[` + strings.Join(c.contents, ",") + `]`
	if c.setup.system != "" {
		body += `,"systemInstruction":{"role":"user","parts":[{"text":` + jsonText(c.setup.system) + `}]}`
	}
	if c.setup.think {
		body += `,"generationConfig":{"thinkingConfig":{"include_thoughts":true,"thinking_budget":2048}}`
	}
	var functions []string
	for _, name := range c.setup.tools {
		functions = append(functions, fmt.Sprintf(`{"name":%q,"parameters":{"type":"OBJECT"}}`, name))
	}
	if functions != nil {
		body += `,"tools":[{"functionDeclarations":[` + strings.Join(functions, ",") + `]}]`
	}
	return body + "}"
}

func (c *geminiClient) next(ctx context.Context, model string, stream bool) (sdkTurn, error) {
	c.contents, c.unsent = append(c.contents, `{"role":"user","parts":[`+strings.Join(c.unsent, ",")+`]}`), nil
	method := map[bool]string{false: ":generateContent", true: ":streamGenerateContent?alt=sse"}[stream]
	resp, err := c.g.Open(ctx, http.MethodPost, "/v1beta/models/"+model+method, c.request(), "Authorization", "", "X-Goog-Api-Key", c.g.Key)
	if err != nil {
		return sdkTurn{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	turn := sdkTurn{header: resp.Header}
	for line := range strings.Lines(string(body)) {
		data, isEvent := strings.CutPrefix(strings.TrimSpace(line), "data: ")
		switch {
		case data == "":
		case !gjson.Valid(data) || gjson.Get(data, "error").Exists() || isEvent != stream:
			return turn, errors.New(line)
		default:
			c.read(gjson.Parse(data), &turn)
		}
	}
	if turn.finish == "stop" && len(turn.calls) > 0 {
		turn.finish = "tool_calls"
	}
	return turn, err
}

func (c *geminiClient) read(response gjson.Result, turn *sdkTurn) {
	content, usage := response.Get("candidates.0.content"), response.Get("usageMetadata")
	for _, part := range content.Get("parts").Array() {
		if call := part.Get("functionCall"); call.Exists() {
			turn.calls = append(turn.calls, sdkCall{fake.Call{Name: call.Get("name").Str, Arguments: call.Get("args").Raw}, call.Get("id").Str})
		} else if !part.Get("thought").Bool() {
			turn.text += part.Get("text").Str
		}
	}
	turn.finish = map[string]string{"STOP": "stop", "MAX_TOKENS": "length", "SAFETY": "content_filter"}[response.Get("candidates.0.finishReason").Str]
	thoughts := usage.Get("thoughtsTokenCount").Int()
	turn.usage = tokenCounts(usage.Get("promptTokenCount").Int(), usage.Get("cachedContentTokenCount").Int(), usage.Get("candidatesTokenCount").Int()+thoughts, thoughts)
	if c.keep != nil {
		content.Raw = c.keep(content.Raw)
	}
	c.contents = append(c.contents, content.Raw)
}
