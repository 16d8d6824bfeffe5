package fake

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"drover/test/harness"
)

var (
	claudeVersion = regexp.MustCompile(`^claude-([a-z]+)-(\d)(?:-(\d)\b)?`)
	claudeName    = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
)

// claudeRequest reads a Messages request, and keeps the first reason to refuse it.
type claudeRequest struct {
	Conversation
	fault    string
	counting bool
	family   string
	// version is 46 for a model named 4-6, and 0 for one of another name.
	version int
	marks   int
	ids     []string
}

func newClaudeRequest(seen *harness.Seen) *claudeRequest {
	r := &claudeRequest{Conversation: Conversation{Seen: seen}, counting: seen.URL.Path == "/v1/messages/count_tokens"}
	if m := claudeVersion.FindStringSubmatch(seen.JSON.Get("model").String()); m != nil {
		r.family = m[1]
		r.version, _ = strconv.Atoi((m[2] + m[3] + "0")[:2])
	}
	r.refuseIf(!gjson.Valid(seen.JSON.Raw), "the request body is not valid JSON")
	r.refuseIf(seen.Header.Get("Anthropic-Version") == "", "anthropic-version: header is required")
	fields := "model messages system tools tool_choice thinking output_config output_format context_management cache_control mcp_servers speed"
	if !r.counting {
		fields += " max_tokens stream temperature top_p top_k stop_sequences metadata service_tier container inference_geo"
		r.refuseIf(seen.JSON.Get("max_tokens").Int() < 1, "max_tokens: Field required")
	}
	r.only(seen.JSON, fields)
	for _, block := range claudeBlocks(seen.JSON.Get("system")) {
		r.System += r.text(block)
	}
	r.checkSettings()
	r.checkTools()
	r.checkMessages()
	r.refuseIf(r.marks > 4, "A maximum of 4 blocks with cache_control may be provided. Found %d.", r.marks)
	return r
}

func (r *claudeRequest) refuseIf(wrong bool, format string, args ...any) {
	if wrong && r.fault == "" {
		r.fault = fmt.Sprintf(format, args...)
	}
}

// only refuses fields that are unknown or repeated, and counts cache marks.
func (r *claudeRequest) only(v gjson.Result, fields string) {
	allowed := strings.Fields(fields)
	for key := range v.ForEach {
		at := slices.Index(allowed, key.Str)
		if r.refuseIf(at < 0, "%s: Extra inputs are not permitted", key.Str); at >= 0 {
			allowed[at] = ""
		}
	}
	if v.Get("cache_control").IsObject() {
		r.marks++
	}
}

func (r *claudeRequest) budgeted() bool { return r.JSON.Get("thinking.type").Str == "enabled" }

func (r *claudeRequest) checkSettings() {
	get := r.JSON.Get
	kind, budget := get("thinking.type").Str, get("thinking.budget_tokens").Int()
	newest := r.version >= 55 && r.family != "haiku" || r.family == "fable" && r.version >= 51
	sampled := get("temperature").Exists() || get("top_p").Exists() || get("top_k").Exists()
	forced := get("tool_choice.type").Str == "any" || get("tool_choice.type").Str == "tool"

	r.refuseIf(sampled && (r.version >= 47 || r.budgeted()), "sampling is not supported for this model, or with thinking")
	r.refuseIf(get("temperature").Num > 1, "temperature: range: 0..1")
	r.refuseIf(get("temperature").Exists() && get("top_p").Exists(), "`temperature` and `top_p` cannot both be specified")
	r.refuseIf(r.budgeted() && r.version >= 47, "thinking.type.enabled is not supported for this model")
	r.refuseIf(r.budgeted() && (budget < 1024 || !r.counting && budget >= get("max_tokens").Int()), "budget_tokens must be from 1024 to below max_tokens")
	r.refuseIf(kind == "adaptive" && r.version > 0 && r.version < 46, "adaptive thinking is not supported on this model")
	r.refuseIf(kind == "disabled" && (newest || r.family == "fable"), "thinking cannot be disabled for this model")
	r.refuseIf(forced && (newest || r.budgeted()), "tool_choice may not force tool use for this model, or with thinking")
	r.refuseIf(get("tool_choice.type").Str == "none" && get("tool_choice.disable_parallel_tool_use").Exists(), "tool_choice.none: Extra inputs are not permitted")
	r.refuseIf(get(`context_management.edits.#(type%"clear_thinking*")`).Exists() && (kind == "disabled" || kind == "" && r.version < 50),
		"the clear_thinking strategy requires thinking to be enabled")
	r.only(get("output_config.format"), "type schema")
	r.checkStrict(get("output_config.format.schema"))
}

func (r *claudeRequest) checkTools() {
	for _, tool := range r.JSON.Get("tools").Array() {
		if kind := tool.Get("type").Str; kind != "" && kind != "custom" {
			continue
		}
		name, schema := tool.Get("name").Str, tool.Get("input_schema")
		r.only(tool, "type name description input_schema strict cache_control defer_loading input_examples eager_input_streaming allowed_callers")
		r.refuseIf(!claudeName.MatchString(name) || len(name) > 128 || slices.Contains(r.Tools, name), "tools: the name %q is invalid or repeated", name)
		r.refuseIf(schema.Get("type").Str != "object", "input_schema.type: Input should be 'object'")
		r.refuseIf(schema.Get("[anyOf,oneOf,allOf]").Raw != "[]", "input_schema does not support oneOf, allOf, or anyOf at the top level")
		if r.Tools = append(r.Tools, name); tool.Get("strict").Bool() {
			r.checkStrict(schema)
		}
	}
}

func (r *claudeRequest) checkStrict(schema gjson.Result) {
	r.refuseIf(schema.Get("type").Str == "object" && schema.Get("additionalProperties").Raw != "false", "'additionalProperties' must be explicitly set to false")
	r.refuseIf(schema.Get("minItems").Int() > 1 || schema.Get("$ref").Str == "#", "minItems above 1 and recursion are not supported")
	for key, v := range schema.ForEach {
		switch key.Str {
		case "oneOf", "not", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "maxItems":
			r.refuseIf(true, "the property '%s' is not supported", key.Str)
		case "items":
			r.checkStrict(v)
		case "properties", "$defs", "anyOf", "allOf":
			for _, inner := range v.ForEach {
				r.checkStrict(inner)
			}
		}
	}
}

func claudeBlocks(content gjson.Result) []gjson.Result {
	if content.Type == gjson.String {
		return []gjson.Result{gjson.Parse(encode(object{"type": "text", "text": content.Str}))}
	}
	return content.Array()
}

type claudeTurn struct {
	role   string
	blocks []gjson.Result
}

// turns merges neighbours of one role, as the API does.
func (r *claudeRequest) turns() (turns []claudeTurn) {
	for _, m := range r.JSON.Get("messages").Array() {
		if m.Get("role").Str == "system" && r.Header.Get("Anthropic-Beta") != "" {
			r.only(m, "role content output_config clear_at")
		} else {
			r.only(m, "role content")
		}
		role, blocks := m.Get("role").Str, claudeBlocks(m.Get("content"))
		r.refuseIf(len(blocks) == 0, "messages: all messages must have non-empty content")
		if n := len(turns); n > 0 && turns[n-1].role == role {
			turns[n-1].blocks = append(turns[n-1].blocks, blocks...)
		} else {
			turns = append(turns, claudeTurn{role, blocks})
		}
	}
	return turns
}

func (r *claudeRequest) checkMessages() {
	turns := r.turns()
	r.refuseIf(len(turns) == 0, "messages: at least one message is required")
	var waiting []string
	// opening is the type of the first block of the assistant's unfinished turn.
	opening := ""
	for i, turn := range turns {
		last, answers := i == len(turns)-1, len(waiting) > 0
		for _, block := range turn.blocks {
			waiting = r.block(block, turn.role, waiting)
		}
		switch turn.role {
		case "assistant":
			r.refuseIf(last && r.version >= 46, "This model does not support assistant message prefill.")
			if opening == "" && len(turn.blocks) > 0 {
				opening = turn.blocks[0].Get("type").Str
			}
		case "user":
			if !answers {
				opening = ""
			}
		default:
			placed := i > 0 && turns[i-1].role == "user" && (last || turns[i+1].role == "assistant")
			r.refuseIf(turn.role != "system" || r.version < 48 || !placed, "messages: Unexpected role %q", turn.role)
		}
		r.refuseIf(len(waiting) > 0 && (last || turn.role != "assistant"), "`tool_use` ids were found without `tool_result` blocks immediately after: %s", waiting)
	}
	r.refuseIf(r.budgeted() && opening != "" && !strings.HasSuffix(opening, "thinking"), "Expected `thinking` or `redacted_thinking`, but found `%s`", opening)
}

// block reads one block, and returns the calls that still wait for results.
func (r *claudeRequest) block(block gjson.Result, role string, waiting []string) []string {
	kind := block.Get("type").Str
	r.refuseIf(role != "assistant" && kind != "tool_result" && len(waiting) > 0, "`tool_result` blocks must come first")
	switch kind {
	case "text":
		if text := r.text(block); role == "user" {
			r.Said = append(r.Said, text)
		}
	case "thinking":
		r.only(block, "type thinking signature")
		r.refuseIf(block.Get("signature").Str != claudeSignature(block.Get("thinking").Str), "Invalid `signature` in `thinking` block")
		r.Thoughts = append(r.Thoughts, block.Get("thinking").Str)
	case "tool_use":
		id := block.Get("id").Str
		r.only(block, "type id name input cache_control caller")
		r.refuseIf(!claudeName.MatchString(id) || slices.Contains(r.ids, id), "the `tool_use` id %q is invalid or repeated", id)
		r.refuseIf(!block.Get("input").IsObject(), "tool_use.input: Input should be a valid dictionary")
		r.ids, r.Calls = append(r.ids, id), append(r.Calls, Call{block.Get("name").Str, block.Get("input").Raw})
		return append(waiting, id)
	case "tool_result":
		id := block.Get("tool_use_id").Str
		r.refuseIf(!slices.Contains(waiting, id), "unexpected `tool_use_id` found in `tool_result` blocks: %s", id)
		r.result(block)
		return slices.DeleteFunc(waiting, func(other string) bool { return other == id })
	case "image", "document":
		r.only(block, "type source title context citations cache_control")
		data, _ := base64.StdEncoding.DecodeString(block.Get("source.data").Str)
		found, label := http.DetectContentType(data), block.Get("source.media_type").Str
		r.refuseIf(strings.HasPrefix(found, "image/") && found != label, "Image does not match the provided media type %s", label)
		r.Media++
	default:
		r.refuseIf(!strings.Contains(kind, "tool_") && kind != "redacted_thinking" && kind != "search_result", "Input tag %q is not expected", kind)
	}
	return waiting
}

func (r *claudeRequest) result(block gjson.Result) {
	r.only(block, "type tool_use_id content is_error cache_control")
	content := block.Get("content")
	text := content.Str
	for _, inner := range content.Array() {
		if inner.Get("type").Str == "text" {
			text += r.text(inner)
		} else if inner.IsObject() {
			r.block(inner, "user", nil)
		}
	}
	r.Results = append(r.Results, text)
}

func (r *claudeRequest) text(block gjson.Result) string {
	r.only(block, "type text citations cache_control")
	r.refuseIf(strings.TrimSpace(block.Get("text").Str) == "", "text content blocks must contain non-whitespace text")
	return block.Get("text").Str
}
