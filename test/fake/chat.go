package fake

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"drover/test/harness"
)

// chatServer is what sets one Chat Completions provider apart.
type chatServer struct {
	// prefix matches the path before the endpoint.
	prefix *regexp.Regexp
	// keyHeader holds the key after keyScheme.
	keyHeader, keyScheme string
	// refuse applies the provider's own rules, and status goes with its refusals.
	refuse func(*chatRequest) error
	status int
	// callID takes the numbers of the request and of the call.
	callID string
	// showsThinking sends reasoning_content, and usageOnFinish sends a stream's usage unasked.
	showsThinking, usageOnFinish bool
}

var (
	versioned     = regexp.MustCompile(`^(/v1)?$`)
	chatToolName  = regexp.MustCompile(`^[\w-]{1,64}$`)
	nineLetters   = regexp.MustCompile(`^[A-Za-z0-9]{9}$`)
	chatReasoners = regexp.MustCompile(`^(o\d|gpt-[5-9])`)
	// From GPT-5.4, tools need an effort of none, which from GPT-5.6 is not the default.
	chatToolless = regexp.MustCompile(`^gpt-(5\.[4-9]|[6-9])`)
	chatThinkers = regexp.MustCompile(`^(o\d|gpt-(5(-|$)|5\.[6-9]|[6-9]))`)
)

// OpenAI speaks Chat Completions and Embeddings. Like the real one, it never shows its thinking.
func OpenAI(model Model) harness.Answer {
	return chatServer{
		prefix: versioned, keyHeader: "Authorization", keyScheme: "Bearer ", refuse: refusedByOpenAI, status: 400, callID: "call_%dn%d",
	}.serve(model)
}

// Azure is OpenAI under other paths, with the chunks of its content filter.
func Azure(model Model) harness.Answer {
	return chatServer{
		prefix: regexp.MustCompile(`^/openai/(v1|deployments/[^/]+)$`), keyHeader: "Api-Key", refuse: refusedByOpenAI, status: 400, callID: "call_%dn%d",
	}.serve(model)
}

// DeepSeek thinks unless told not to, and then wants reasoning_content back with each assistant message.
func DeepSeek(model Model) harness.Answer {
	return chatServer{
		prefix: versioned, keyHeader: "Authorization", keyScheme: "Bearer ", refuse: refusedByDeepSeek, status: 400, callID: "call_%02d_n%d",
		showsThinking: true, usageOnFinish: true,
	}.serve(model)
}

// Mistral takes only ids of nine characters, and no field that it does not know.
func Mistral(model Model) harness.Answer {
	return chatServer{
		prefix: versioned, keyHeader: "Authorization", keyScheme: "Bearer ", refuse: refusedByMistral, status: 422, callID: "m%05dn%02d",
		usageOnFinish: true,
	}.serve(model)
}

// Qwen is a server with Qwen's chat template, which takes one system message, in first place.
func Qwen(model Model) harness.Answer {
	return chatServer{
		prefix: versioned, keyHeader: "Authorization", keyScheme: "Bearer ", refuse: refusedByQwen, status: 400, callID: "call_%dn%d",
	}.serve(model)
}

func (s chatServer) serve(model Model) harness.Answer {
	return func(w http.ResponseWriter, seen *harness.Seen) { s.decide(model, seen)(w, seen) }
}

func (s chatServer) decide(model Model, seen *harness.Seen) harness.Answer {
	prefix, embeds := strings.CutSuffix(seen.URL.Path, "/embeddings")
	prefix, chats := strings.CutSuffix(prefix, "/chat/completions")
	switch {
	case embeds == chats || !s.prefix.MatchString(prefix), strings.Contains(prefix, "/deployments/") && !seen.URL.Query().Has("api-version"):
		return chatError(404, "unknown_url", "Invalid URL")
	case seen.Header.Get(s.keyHeader) != s.keyScheme+APIKey:
		return chatError(401, "invalid_api_key", "Incorrect API key provided.")
	case embeds:
		return chatEmbeddings(seen.JSON)
	}
	r := &chatRequest{Conversation: &Conversation{Seen: seen}, messages: seen.JSON.Get("messages").Array()}
	if err := cmp.Or(r.tools(), r.history()); err != nil {
		return chatError(400, "invalid_value", err.Error())
	}
	if err := s.refuse(r); err != nil {
		return chatError(s.status, "invalid_request_error", err.Error())
	}
	return s.answer(r, model.reply(r.Conversation))
}

func chatError(status int, code, message string) harness.Answer {
	return harness.JSON(status, encode(object{"error": object{"type": "invalid_request_error", "code": code, "message": message}}))
}

type chatRequest struct {
	*Conversation
	messages []gjson.Result
	callIDs  []string
}

func (r *chatRequest) has(path string) bool { return r.JSON.Get(path).Exists() }

func (r *chatRequest) tools() error {
	for _, tool := range r.JSON.Get("tools").Array() {
		name := tool.Get("function.name").Str
		if tool.Get("type").Str != "function" || !chatToolName.MatchString(name) {
			return fmt.Errorf("invalid tool %q", name)
		}
		r.Tools = append(r.Tools, name)
	}
	if len(r.Tools) == 0 && (r.has("tools") || r.has("tool_choice") || r.has("parallel_tool_calls")) {
		return errors.New("'tool_choice' and 'parallel_tool_calls' are only allowed when 'tools' are specified")
	}
	if name := r.JSON.Get("tool_choice.function.name"); name.Exists() && !slices.Contains(r.Tools, name.Str) {
		return errors.New("'tool_choice' names a function that is not in 'tools'")
	}
	return nil
}

func (r *chatRequest) history() error {
	var waiting []string
	for i, m := range r.messages {
		role, calls := m.Get("role").Str, m.Get("tool_calls").Array()
		text, media := chatContent(m.Get("content"))
		switch at := slices.Index(waiting, m.Get("tool_call_id").Str); {
		case media > 0 && role != "user":
			return fmt.Errorf("messages[%d]: only a user's message may hold media", i)
		case role == "tool" && at >= 0:
			r.Results, waiting = append(r.Results, text), slices.Delete(waiting, at, at+1)
		case role == "tool" || len(waiting) > 0:
			return fmt.Errorf("messages[%d]: 'tool_calls' must be followed by one tool message for each id", i)
		case role == "user":
			r.Said, r.Media = append(r.Said, text), r.Media+media
		case role == "system" || role == "developer":
			r.System = strings.TrimSpace(r.System + "\n" + text)
		case role != "assistant" || m.Get("content").Type == gjson.Null && len(calls) == 0:
			return fmt.Errorf("messages[%d]: invalid role or content", i)
		}
		for _, call := range calls {
			id, name, arguments := call.Get("id").Str, call.Get("function.name").Str, call.Get("function.arguments")
			if id == "" || len(id) > 40 || !chatToolName.MatchString(name) || arguments.Type != gjson.String {
				return fmt.Errorf("messages[%d]: invalid tool call %q", i, id)
			}
			waiting, r.callIDs, r.Calls = append(waiting, id), append(r.callIDs, id), append(r.Calls, Call{Name: name, Arguments: arguments.Str})
		}
		if thinking := m.Get("reasoning_content").Str; thinking != "" {
			r.Thoughts = append(r.Thoughts, thinking)
		}
	}
	if len(waiting) > 0 || len(r.messages) == 0 {
		return errors.New("'messages' is empty, or ends with unanswered 'tool_calls'")
	}
	return nil
}

func chatContent(content gjson.Result) (text string, media int) {
	for _, part := range content.Array() {
		if text += part.Str + part.Get("text").Str; part.Get("image_url").Exists() || part.Get("file").Exists() {
			media++
		}
	}
	return text, media
}

const chatFields = "model messages stream tools tool_choice parallel_tool_calls response_format max_tokens temperature top_p n stop " +
	"presence_penalty frequency_penalty reasoning_effort prediction metadata prompt_cache_key"

func refusedByOpenAI(r *chatRequest) error {
	model, effort := r.JSON.Get("model").Str, r.JSON.Get("reasoning_effort").Str
	reasons := effort != "none" && (effort != "" || chatThinkers.MatchString(model))
	switch {
	case r.has("stream_options") && !r.JSON.Get("stream").Bool():
		return errors.New("the 'stream_options' parameter is only allowed when 'stream' is enabled")
	case r.JSON.Get("stop.#").Int() > 4:
		return errors.New("invalid 'stop': array too long")
	case effort != "" && strings.HasPrefix(model, "gpt-4"):
		return errors.New("unrecognized request argument supplied: reasoning_effort")
	case chatReasoners.MatchString(model) && r.has("max_tokens"):
		return errors.New("'max_tokens' is not supported with this model; use 'max_completion_tokens' instead")
	case reasons && (r.has("temperature") || r.has("top_p")):
		return errors.New("'temperature' and 'top_p' are not supported with this model")
	case reasons && len(r.Tools) > 0 && chatToolless.MatchString(model):
		return errors.New("function tools with reasoning_effort are not supported in /v1/chat/completions")
	}
	return onlyFields(r.JSON, chatFields+" max_completion_tokens stream_options seed user logprobs top_logprobs logit_bias store "+
		"service_tier verbosity modalities audio web_search_options safety_identifier prompt_cache_retention prompt_cache_options")
}

func refusedByDeepSeek(r *chatRequest) error {
	thinks, choice := r.JSON.Get("thinking.type").Str != "disabled", r.JSON.Get("tool_choice")
	switch {
	case thinks && (choice.IsObject() || choice.Str == "required"):
		return errors.New("thinking mode does not support this tool_choice")
	case r.JSON.Get("response_format.type").Str == "json_schema":
		return errors.New("this response_format type is unavailable now")
	case r.has(`messages.#(role=="developer")`):
		return errors.New("unknown variant `developer`")
	}
	if r.Media > 0 && r.JSON.Get("model").Str == "deepseek-v4-pro" {
		return errors.New("unknown variant `image_url`, expected `text`")
	}
	for _, m := range r.messages {
		if thinks && len(r.Tools) > 0 && m.Get("role").Str == "assistant" && m.Get("reasoning_content").Type != gjson.String {
			return errors.New("the `reasoning_content` in the thinking mode must be passed back to the API")
		}
	}
	return nil
}

func refusedByMistral(r *chatRequest) error {
	for _, id := range r.callIDs {
		if !nineLetters.MatchString(id) {
			return fmt.Errorf("tool call id was %s but must be a-z, A-Z, 0-9, with a length of 9", id)
		}
	}
	for i, m := range r.messages {
		if role := m.Get("role").Str; i > 0 && r.messages[i-1].Get("role").Str == "tool" && (role == "user" || role == "system") {
			return fmt.Errorf("unexpected role '%s' after role 'tool'", role)
		}
		if err := onlyFields(m, "role content name tool_calls tool_call_id prefix"); err != nil || m.Get("role").Str == "developer" {
			return cmp.Or(err, errors.New("input tag 'developer' does not match any of the expected tags"))
		}
	}
	return onlyFields(r.JSON, chatFields+" random_seed safe_prompt")
}

func refusedByQwen(r *chatRequest) error {
	for i, m := range r.messages {
		if role := m.Get("role").Str; role == "developer" {
			return errors.New("unexpected message role")
		} else if role == "system" && i > 0 {
			return errors.New("system message must be at the beginning")
		}
	}
	return nil
}
