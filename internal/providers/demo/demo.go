// Package demo simulates a Chat Completions server inside the process, so that
// the gateway can be tried without a provider. No model is involved.
package demo

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/sse"
)

// model is the name that every reply goes under, whatever was asked for.
const model = "demo"

const notice = "This is a simulation by Drover's demo provider, not a model's answer."

// Server answers requests without a network.
type Server struct{}

// answer is a text, or a call if it has a tool.
type answer struct {
	tool, text string
	finish     chat.FinishReason
	usage      chat.Usage
}

// RoundTrip answers one request.
func (Server) RoundTrip(req *http.Request) (*http.Response, error) {
	data, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	body, err := rawjson.Parse(data)
	if err != nil {
		return nil, err
	}
	a := decide(body)
	limit := body.Get("max_completion_tokens").Or(body.Get("max_tokens")).Int()
	if limit > 0 && chat.EstimateTokens(len(a.text)) > limit {
		a.text, a.finish = a.text[:limit*4], chat.Length
	}
	a.usage = chat.Usage{Prompt: chat.EstimateTokens(len(body.Get("messages").Raw()) + len(body.Get("tools").Raw()))}
	a.usage.Completion = chat.EstimateTokens(len(a.text))

	kind, reply := "application/json", a.whole
	if body.Get("stream").Bool() {
		kind, reply = "text/event-stream", a.stream
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {kind}}, Body: io.NopCloser(reply())}, nil
}

// decide calls a tool when one is offered and the last message is not already a result.
func decide(body rawjson.Value) answer {
	messages, choice := body.Get("messages"), body.Get("tool_choice")
	last := messages.Index(messages.Len() - 1)
	content := last.Get("content")
	said := content.Index(0).Get("text").Or(content).String()
	isResult := last.Get("role").Is("tool")

	forced := choice.Is("required") || choice.Kind() == rawjson.Object
	tool := pickTool(body.Get("tools"), choice, said, isResult)
	if tool.IsSet() && (forced || !isResult && !choice.Is("none")) {
		return answer{tool: tool.Get("name").String(), text: sample(tool.Get("parameters").Or(chat.NoParameters), "demo"), finish: chat.ToolCalls}
	}
	a := answer{finish: chat.Stop}
	switch format := body.Get("response_format"); {
	case format.Get("type").Is("json_schema"):
		a.text = sample(format.Get("json_schema").Get("schema"), notice)
	case format.Get("type").Is("json_object"):
		a.text = `{"notice":"` + notice + `"}`
	case isResult:
		a.text = fmt.Sprintf("%s The tool returned: %.200s", notice, said)
	default:
		a.text = fmt.Sprintf("%s Set a provider's key, such as OPENAI_API_KEY, for real ones. You said: %.200s", notice, said)
	}
	return a
}

// pickTool returns the named function, or the one whose name shares most words with the question.
// After a result a tie goes to the last, where frameworks put the tool that ends their loop.
func pickTool(tools, choice rawjson.Value, question string, afterResult bool) (best rawjson.Value) {
	question, most := strings.ToLower(question), -1
	for _, tool := range tools.Items() {
		function, shared := tool.Get("function"), 0
		name := function.Get("name").String()
		if choice.Get("function").Get("name").Is(name) {
			return function
		}
		for word := range strings.SplitSeq(strings.ToLower(name), "_") {
			if strings.Contains(question, word) {
				shared++
			}
		}
		if shared > most || afterResult && shared == most {
			best, most = function, shared
		}
	}
	return best
}

func (a *answer) whole() io.Reader {
	w := head(new(rawjson.Writer), chat.NewID("chatcmpl-"), "chat.completion")
	a.message(w.Key("message"), a.text, true)
	return bytes.NewReader(a.tail(w).Bytes())
}

func (a *answer) stream() io.Reader {
	var (
		w      rawjson.Writer
		events sse.Writer
		out    bytes.Buffer
	)
	id := chat.NewID("chatcmpl-")
	for i, word := range strings.SplitAfter(a.text, " ") {
		a.message(head(w.Reset(), id, "chat.completion.chunk").Key("delta"), word, i == 0)
		events.Event("", w.Literal(`"finish_reason":null}]}`).Bytes())
	}
	events.Event("", a.tail(head(w.Reset(), id, "chat.completion.chunk").Literal(`"delta":{}`)).Bytes())
	_, _ = events.WriteTo(&out) // A bytes.Buffer takes everything.
	return &out
}

func head(w *rawjson.Writer, id, object string) *rawjson.Writer {
	w.Object().Key("id").String(id).Key("object").String(object).Key("created").Int64(time.Now().Unix()).Key("model").String(model)
	return w.Key("choices").Array().Object().Key("index").Int(0)
}

func (a *answer) message(w *rawjson.Writer, text string, first bool) {
	w.Object()
	if first {
		w.Literal(`"role":"assistant"`)
	}
	if a.tool == "" {
		w.Key("content").String(text).EndObject()
		return
	}
	w.Literal(`"content":null`).Key("tool_calls").Array().Object().Key("index").Int(0).Key("function").Object()
	if first {
		w.Key("name").String(a.tool)
	}
	w.Key("arguments").String(text).EndObject().EndObject().EndArray().EndObject()
}

func (a *answer) tail(w *rawjson.Writer) *rawjson.Writer {
	w.Key("finish_reason").String(string(a.finish)).EndObject().EndArray()
	return w.Key("usage").Object().Key("prompt_tokens").Int(a.usage.Prompt).Key("completion_tokens").Int(a.usage.Completion).EndObject().EndObject()
}
