package fake

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"drover/test/harness"
)

var (
	responsesFields = `background client_metadata context_management conversation include input instructions
		max_output_tokens max_tool_calls metadata model parallel_tool_calls previous_response_id prompt prompt_cache_key
		prompt_cache_options prompt_cache_retention reasoning safety_identifier service_tier store stream stream_options
		temperature text tool_choice tools top_logprobs top_p truncation user`
	responsesToolName  = regexp.MustCompile(`^[\w-]{1,64}$`)
	responsesReasoners = regexp.MustCompile(`^(o\d|gpt-[56])`)
)

// Responses is OpenAI's Responses API, on OpenAI or on Azure. It stores nothing.
// A tool in a namespace is named namespace.tool, and a custom tool's text is its Arguments.
func Responses(model Model) harness.Answer {
	return func(w http.ResponseWriter, seen *harness.Seen) {
		r := &responsesRequest{Conversation: Conversation{Seen: seen}, custom: map[string]bool{}, open: map[string]string{}}
		switch {
		case !strings.HasSuffix(seen.URL.Path, "/responses"):
			r.refuse(404, "unknown_url", "Invalid URL (POST %s)", seen.URL.Path)
		case seen.Header.Get("Authorization") != "Bearer "+APIKey && seen.Header.Get("Api-Key") != APIKey:
			r.refuse(401, "invalid_api_key", "Incorrect API key provided.")
		}
		r.readSettings()
		r.readInput()
		if r.refusal != nil {
			r.refusal(w, seen)
			return
		}
		r.answer(model.reply(&r.Conversation))(w, seen)
	}
}

type responsesRequest struct {
	Conversation
	custom map[string]bool
	// open gives the type of each call that has no output yet.
	open    map[string]string
	refusal harness.Answer
}

func (r *responsesRequest) refuse(status int, code, format string, args ...any) {
	if r.refusal == nil {
		r.refusal = chatError(status, code, fmt.Sprintf(format, args...))
	}
}

func (r *responsesRequest) demand(holds bool, format string, args ...any) {
	if !holds {
		r.refuse(400, "invalid_value", format, args...)
	}
}

func (r *responsesRequest) readSettings() {
	body := r.JSON
	r.demand(gjson.Valid(body.Raw), "We could not parse the JSON body of your request.")
	unknown := onlyFields(body, responsesFields)
	r.demand(unknown == nil, "%v", unknown)
	limit, format, choice := body.Get("max_output_tokens"), body.Get("text.format"), body.Get("tool_choice")
	r.demand(!limit.Exists() || limit.Int() >= 16, "Invalid 'max_output_tokens': expected a value >= 16.")
	r.demand(format.Get("type").Str != "json_schema" || format.Get("name").Exists() && format.Get("schema").IsObject(),
		"Missing required parameter: 'text.format.name' or 'text.format.schema'.")
	r.demand(choice.Get("type").Str != "function" || choice.Get("name").Exists(), "Missing required parameter: 'tool_choice.name'.")
	if responsesReasoners.MatchString(body.Get("model").Str) && body.Get("reasoning.effort").Str != "none" {
		r.demand(!body.Get("temperature").Exists() && !body.Get("top_p").Exists(), "Unsupported parameter: 'temperature' or 'top_p'.")
	}
	if id := body.Get("previous_response_id").Str; id != "" {
		r.refuse(400, "previous_response_not_found", "Previous response with id '%s' not found.", id)
	}
	r.System = body.Get("instructions").Str
	r.readTools(body.Get("tools"), "")
}

func (r *responsesRequest) readTools(tools gjson.Result, namespace string) {
	for _, tool := range tools.Array() {
		switch kind, name := tool.Get("type").Str, tool.Get("name").Str; kind {
		case "namespace":
			r.readTools(tool.Get("tools"), name+".")
		case "function", "custom":
			r.demand(responsesToolName.MatchString(name), "Invalid 'tools.name': '%s'.", name)
			r.demand(!slices.Contains(r.Tools, namespace+name), "Duplicate tool name '%s'.", name)
			r.Tools, r.custom[namespace+name] = append(r.Tools, namespace+name), kind == "custom"
		}
	}
}

func (r *responsesRequest) readInput() {
	input := r.JSON.Get("input")
	if input.Type == gjson.String {
		r.Said = []string{input.Str}
		return
	}
	items := input.Array()
	r.demand(len(items) > 0, "Missing required parameter: 'input'.")
	for i, item := range items {
		switch kind, id := cmp.Or(item.Get("type").Str, "message"), item.Get("call_id").Str; kind {
		case "message":
			r.readMessage(item)
		case "additional_tools":
			r.readTools(item.Get("tools"), "")
		case "reasoning":
			r.readReasoning(item, items[i+1:])
		case "function_call", "custom_tool_call":
			arguments := item.Get(responsesPayloads[kind])
			r.demand(id != "" && len(id) <= 64 && arguments.Type == gjson.String, "Invalid 'input[%d]': call_id or arguments.", i)
			name := strings.TrimPrefix(item.Get("namespace").Str+"."+item.Get("name").Str, ".")
			r.Calls, r.open[id] = append(r.Calls, Call{name, arguments.Str}), kind
		case "function_call_output", "custom_tool_call_output":
			r.demand(r.open[id]+"_output" == kind, "No tool call found for function call output with call_id %s.", id)
			delete(r.open, id)
			r.Results = append(r.Results, r.readContent(item.Get("output"), "input_text"))
		default:
			r.demand(strings.HasSuffix(kind, "_call"), "Invalid value: '%s'.", kind)
		}
	}
	for id := range r.open {
		r.demand(false, "No tool output found for function call %s.", id)
	}
}

func (r *responsesRequest) readMessage(message gjson.Result) {
	switch role, content := message.Get("role").Str, message.Get("content"); role {
	case "system", "developer":
		r.System = strings.TrimPrefix(r.System+"\n\n"+r.readContent(content, "input_text"), "\n\n")
	case "user":
		r.Said = append(r.Said, r.readContent(content, "input_text"))
	default:
		r.demand(role == "assistant", "Invalid value: '%s'.", role)
		r.readContent(content, "output_text")
	}
}

func (r *responsesRequest) readContent(content gjson.Result, textType string) (text string) {
	if content.Type == gjson.String {
		return content.Str
	}
	r.demand(content.IsArray(), "Invalid type for 'content': expected a string or an array.")
	for _, part := range content.Array() {
		switch kind := part.Get("type").Str; kind {
		case "input_image", "input_file":
			r.demand(!part.Get("image_url").IsObject() && (!part.Get("file_data").Exists() || part.Get("filename").Exists()), "Invalid '%s'.", kind)
			r.Media++
		default:
			r.demand(kind == textType || kind == "refusal", "Invalid value: '%s'. Supported values are: '%s'.", kind, textType)
			text += part.Get("text").Str
		}
	}
	return text
}

func (r *responsesRequest) readReasoning(item gjson.Result, following []gjson.Result) {
	id, encrypted := item.Get("id").Str, item.Get("encrypted_content").Str
	owner, thought, intact := strings.Cut(encrypted, " sealed ")
	switch {
	case encrypted == "":
		r.refuse(404, "", "Item with id '%s' not found. Items are not persisted when `store` is set to false.", id)
	case !intact || id != "" && id != owner:
		r.refuse(400, "invalid_encrypted_content", "The encrypted content for item %s could not be verified.", id)
	}
	r.demand(item.Get("summary").IsArray(), "Missing required parameter: 'summary'.")
	r.demand(len(following) > 0 && following[0].Get("role").Str != "user",
		"Item '%s' of type 'reasoning' was provided without its required following item.", id)
	r.Thoughts = append(r.Thoughts, thought)
}

func (r *responsesRequest) answer(turn Turn) harness.Answer {
	s := &responsesStream{output: []object{}}
	response := object{
		"id": "resp_" + rand.Text(), "object": "response", "created_at": 1_700_000_000,
		"model": r.JSON.Get("model").Str, "status": "in_progress", "output": []object{},
	}
	s.send("created", object{"response": response})
	s.send("in_progress", object{"response": response})
	if turn.Thinking != "" {
		s.reasoning(turn.Thinking)
	}
	if turn.Text != "" {
		s.message(turn.Text)
	}
	for _, call := range turn.Calls {
		s.call(call, r.custom[call.Name])
	}
	u := turn.Usage
	maps.Copy(response, object{"status": "completed", "output": s.output, "service_tier": "default", "usage": object{
		"input_tokens": u.Prompt, "input_tokens_details": object{"cached_tokens": u.Cached},
		"output_tokens": u.Completion, "output_tokens_details": object{"reasoning_tokens": u.Reasoning},
		"total_tokens": u.Prompt + u.Completion,
	}})
	if s.send("completed", object{"response": response}); r.JSON.Get("stream").Bool() {
		return harness.Events(s.events...)
	}
	return harness.JSON(200, encode(response))
}
