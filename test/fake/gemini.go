package fake

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"drover/test/harness"
)

var (
	geminiPath     = regexp.MustCompile(`^(?:/v1beta)?/models/([^/:]+):(generateContent|streamGenerateContent|countTokens|batchEmbedContents)$`)
	geminiToolName = regexp.MustCompile(`^[A-Za-z_][\w.:-]{0,127}$`)
	gemini3        = regexp.MustCompile(`^gemini-[3-9]`)
	geminiNewest   = regexp.MustCompile(`^gemini-(3\.[6-9]|[4-9])`)
)

// geminiSigned starts every signature, which holds the thinking that it signs.
const geminiSigned = "gemini-signed:"

// Gemini speaks generateContent and batchEmbedContents. Models from gemini-3 on
// give their calls ids, and demand their signatures.
func Gemini(model Model) harness.Answer {
	return func(w http.ResponseWriter, seen *harness.Seen) {
		route := geminiPath.FindStringSubmatch(seen.URL.EscapedPath())
		switch {
		case route == nil:
			geminiError(404, "NOT_FOUND", "The requested URL was not found.")(w, seen)
		case seen.Header.Get("X-Goog-Api-Key") != APIKey:
			geminiError(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.")(w, seen)
		case route[2] == "countTokens":
			geminiCount(route[1], seen)(w, seen)
		case route[2] == "batchEmbedContents":
			geminiEmbeddings(route[1], seen.JSON)(w, seen)
		default:
			r := geminiRequest{Conversation: &Conversation{Seen: seen}, model: route[1]}
			if err := cmp.Or(r.settings(), r.tools(), r.contents()); err != nil {
				geminiError(400, "INVALID_ARGUMENT", err.Error())(w, seen)
				return
			}
			r.answer(model.reply(r.Conversation), route[2] == "streamGenerateContent")(w, seen)
		}
	}
}

// geminiCount finds 42 tokens in any valid request.
func geminiCount(model string, seen *harness.Seen) harness.Answer {
	inner := seen.JSON.Get("generateContentRequest")
	r := geminiRequest{Conversation: &Conversation{Seen: &harness.Seen{Request: seen.Request, JSON: inner}}, model: model}
	if inner.Get("model").Str != "models/"+model {
		return geminiError(400, "INVALID_ARGUMENT", "generate_content_request.model: model is not specified")
	}
	if err := cmp.Or(onlyFields(seen.JSON, "generateContentRequest"), r.tools(), r.contents()); err != nil {
		return geminiError(400, "INVALID_ARGUMENT", err.Error())
	}
	return harness.JSON(200, `{"totalTokens":42}`)
}

func geminiError(code int, status, message string) harness.Answer {
	return harness.JSON(code, encode(object{"error": object{"code": code, "status": status, "message": message}}))
}

type geminiRequest struct {
	*Conversation
	model string
}

func (r *geminiRequest) settings() error {
	config := r.JSON.Get("generationConfig")
	budget, level := config.Get("thinkingConfig.thinkingBudget"), config.Get("thinkingConfig.thinkingLevel")
	switch {
	case level.Exists() && (budget.Exists() || !gemini3.MatchString(r.model)), level.Str == "MINIMAL" && geminiNewest.MatchString(r.model):
		return errors.New("thinking level is not supported for this model")
	case level.Exists() && !slices.Contains([]string{"MINIMAL", "LOW", "MEDIUM", "HIGH"}, level.Str):
		return errors.New("invalid value at 'generation_config.thinking_config.thinking_level'")
	case budget.Int() > 32768, budget.Raw == "0" && (strings.Contains(r.model, "-pro") || geminiNewest.MatchString(r.model)):
		return fmt.Errorf("the thinking budget %s is invalid", budget.Raw)
	case config.Get("stopSequences.#").Int() > 5:
		return errors.New("the number of stop_sequences must not exceed 5")
	case config.Get("responseJsonSchema").Exists() && config.Get("responseMimeType").Str != "application/json":
		return errors.New("a response schema needs the mime type application/json")
	case config.Get("responseMimeType").Exists() && r.JSON.Get("tools").Exists() && strings.HasPrefix(r.model, "gemini-2"):
		return errors.New("function calling with a response mime type: 'application/json' is unsupported")
	}
	return cmp.Or(
		onlyFields(r.JSON, "contents systemInstruction tools toolConfig generationConfig safetySettings cachedContent"),
		onlyFields(config, "maxOutputTokens temperature topP topK seed presencePenalty frequencyPenalty stopSequences "+
			"responseMimeType responseSchema responseJsonSchema thinkingConfig candidateCount"),
		onlyFields(config.Get("thinkingConfig"), "includeThoughts thinkingBudget thinkingLevel"))
}

func (r *geminiRequest) tools() error {
	for _, function := range r.JSON.Get("tools.0.functionDeclarations").Array() {
		name := function.Get("name").Str
		if err := onlyFields(function, "name description parameters parametersJsonSchema response responseJsonSchema"); err != nil || !geminiToolName.MatchString(name) {
			return cmp.Or(err, fmt.Errorf("invalid function name %q", name))
		}
		r.Tools = append(r.Tools, name)
	}
	config := r.JSON.Get("toolConfig.functionCallingConfig")
	if config.Exists() && len(r.Tools) == 0 || config.Get("allowedFunctionNames").Exists() && config.Get("mode").Str != "ANY" {
		return errors.New("the function calling config does not fit the function declarations")
	}
	return nil
}

func (r *geminiRequest) contents() error {
	for _, text := range r.JSON.Get("systemInstruction.parts.#.text").Array() {
		r.System = strings.TrimSpace(r.System + "\n" + text.Str)
	}
	var calls []gjson.Result
	last, unsigned := "", false
	for i, content := range r.JSON.Get("contents").Array() {
		role, results := content.Get("role").Str, content.Get("parts.#.functionResponse").Array()
		if err := cmp.Or(geminiAnswers(calls, results, content), r.parts(content)); err != nil {
			return fmt.Errorf("contents[%d]: %w", i, err)
		}
		switch calls = content.Get("parts.#.functionCall").Array(); {
		case role != "user" && role != "model":
			return errors.New("please use a valid role: user, model")
		case len(calls) > 0 && (role != "model" || last != "user"):
			return errors.New("a function call turn must come immediately after a user turn or a function response turn")
		case len(calls) > 0:
			unsigned = unsigned || !content.Get("parts.#(functionCall).thoughtSignature").Exists()
		case role == "user" && len(results) == 0:
			unsigned = false // A new turn opens.
		}
		last = role
	}
	switch {
	case last == "" || len(calls) > 0 || last == "model" && geminiNewest.MatchString(r.model):
		return errors.New("a request must end with a user turn")
	case unsigned && gemini3.MatchString(r.model):
		return errors.New("function call is missing a thought_signature in functionCall parts")
	}
	return nil
}

func geminiAnswers(calls, results []gjson.Result, content gjson.Result) error {
	if len(results) != len(calls) || len(calls) > 0 && len(content.Get("parts").Array()) != len(calls) {
		return errors.New("the number of function response parts must equal the number of function call parts")
	}
	for i, result := range results {
		if result.Get("name").Str != calls[i].Get("name").Str || result.Get("id").Str != calls[i].Get("id").Str {
			return fmt.Errorf("function response %d does not match its call", i)
		}
		if response := result.Get("response"); !response.IsObject() || strings.Contains(response.Raw, `"$ref":`) {
			return fmt.Errorf("function response %d is not an object, or refers to a missing part", i)
		}
	}
	return nil
}

func (r *geminiRequest) parts(content gjson.Result) error {
	parts := content.Get("parts").Array()
	if len(parts) == 0 {
		return errors.New("parts must not be empty")
	}
	for _, part := range parts {
		signature := part.Get("thoughtSignature")
		if err := cmp.Or(onlyFields(part, "text thought thoughtSignature inlineData fileData functionCall functionResponse"), r.signature(signature)); err != nil {
			return err
		}
		switch call, response := part.Get("functionCall"), part.Get("functionResponse.response"); {
		case call.Exists() && !call.Get("args").IsObject():
			return errors.New("invalid value at 'function_call.args'")
		case call.Exists():
			r.Calls = append(r.Calls, Call{Name: call.Get("name").Str, Arguments: call.Get("args").Raw})
		case response.Exists():
			r.Results = append(r.Results, response.Get("output").Str+response.Get("result").Str+response.Get("error").Str)
		case part.Get("inlineData.mimeType").Str != "" || part.Get("fileData.fileUri").Str != "":
			r.Media++
		case part.Get("text").Str == "" && !signature.Exists():
			return errors.New("required oneof field 'data' must have one initialized field")
		case content.Get("role").Str == "user":
			r.Said = append(r.Said, part.Get("text").Str)
		}
	}
	return nil
}

func (r *geminiRequest) signature(signature gjson.Result) error {
	if !signature.Exists() || signature.Str == "skip_thought_signature_validator" {
		return nil
	}
	decoded, _ := base64.StdEncoding.DecodeString(signature.Str)
	thinking, genuine := strings.CutPrefix(string(decoded), geminiSigned)
	if !genuine {
		return errors.New("corrupted thought signature")
	}
	if thinking != "" {
		r.Thoughts = append(r.Thoughts, thinking)
	}
	return nil
}

func (r *geminiRequest) answer(turn Turn, streamed bool) harness.Answer {
	u := turn.Usage
	frame := func(parts []object, last bool) string {
		candidate, usage := object{"content": object{"role": "model", "parts": parts}}, object{"promptTokenCount": u.Prompt}
		if last {
			candidate["finishReason"] = "STOP"
			usage = object{
				"promptTokenCount": u.Prompt, "cachedContentTokenCount": u.Cached, "totalTokenCount": u.Prompt + u.Completion,
				"candidatesTokenCount": u.Completion - u.Reasoning, "thoughtsTokenCount": u.Reasoning,
			}
		}
		return encode(object{"candidates": []object{candidate}, "usageMetadata": usage, "modelVersion": r.model, "responseId": fmt.Sprint("reply", r.Number)})
	}
	parts := r.replyParts(turn, streamed)
	if !streamed {
		return harness.JSON(200, frame(parts, true))
	}
	frames := make([]string, len(parts))
	for i := range parts {
		frames[i] = frame(parts[i:i+1], i == len(parts)-1)
	}
	if r.URL.Query().Get("alt") != "sse" {
		return harness.JSON(200, "["+strings.Join(frames, ",")+"]")
	}
	return harness.Events(frames...)
}

// replyParts signs the first call, or without calls the last part, which in a stream is empty.
func (r *geminiRequest) replyParts(turn Turn, streamed bool) (parts []object) {
	for _, thought := range fragments(turn.Thinking, streamed) {
		parts = append(parts, object{"text": thought, "thought": true})
	}
	for _, text := range fragments(turn.Text, streamed) {
		parts = append(parts, object{"text": text})
	}
	firstCall := len(parts)
	for i, c := range turn.Calls {
		call := object{"name": c.Name, "args": json.RawMessage(cmp.Or(c.Arguments, "{}"))}
		if gemini3.MatchString(r.model) {
			call["id"] = fmt.Sprintf("g%04dx%d", r.Number, i+1)
		}
		parts = append(parts, object{"functionCall": call})
	}
	if streamed || len(parts) == 0 {
		parts = append(parts, object{"text": ""})
	}
	if turn.Thinking != "" || gemini3.MatchString(r.model) {
		parts[min(firstCall, len(parts)-1)]["thoughtSignature"] = []byte(geminiSigned + turn.Thinking)
	}
	return parts
}

// fragments cuts a text only for a stream. An empty text has none.
func fragments(text string, streamed bool) []string {
	if streamed || text == "" {
		return pieces(text)
	}
	return []string{text}
}
