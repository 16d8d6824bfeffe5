package fake

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"drover/test/harness"
)

var (
	converseName = regexp.MustCompile(`^[\w-]{1,64}$`)
	converseID   = regexp.MustCompile(`^[\w.:-]{1,64}$`)
	documentName = regexp.MustCompile(`^[A-Za-z0-9()\[\]-]+( [A-Za-z0-9()\[\]-]+)*$`)
)

// converseRequest restates a request of Converse as one of Messages, and keeps the first reason to refuse it.
// Any model but Claude has Nova's rules.
type converseRequest struct {
	bedrockRequest
	fault     error
	documents []string
	// seal goes before the signatures of a model that is not Claude, so that neither takes the other's.
	seal string
}

func (r bedrockRequest) converse(stream bool) (harness.Answer, error) {
	c := &converseRequest{bedrockRequest: r}
	if r.claude == "" {
		c.seal = "nova"
	}
	body := encode(c.restate())
	if c.fault != nil {
		return nil, c.fault
	}
	reply, err := r.ask(body, false)
	return c.answer(gjson.Parse(reply), stream), err
}

func (c *converseRequest) refuseIf(wrong bool, format string, args ...any) {
	if wrong && c.fault == nil {
		c.fault = fmt.Errorf(format, args...)
	}
}

func (c *converseRequest) only(v gjson.Result, fields string) {
	c.fault = cmp.Or(c.fault, onlyFields(v, fields))
}

func raw(v gjson.Result) json.RawMessage { return json.RawMessage(cmp.Or(v.Raw, "null")) }

func (c *converseRequest) restate() object {
	get := c.JSON.Get
	c.only(c.JSON, "messages system inferenceConfig toolConfig outputConfig serviceTier guardrailConfig additionalModelRequestFields additionalModelResponseFieldPaths")
	c.only(get("inferenceConfig"), "maxTokens temperature topP stopSequences")
	c.refuseIf(get("inferenceConfig.temperature").Num > 1, "temperature must be less than or equal to 1")
	c.refuseIf(slices.ContainsFunc(get("inferenceConfig.stopSequences").Array(), isBlank), "a stop sequence is blank")
	body, output := object{"max_tokens": cmp.Or(get("inferenceConfig.maxTokens").Int(), 4096), "system": c.blocks(get("system"))}, object{}
	if fields := get("additionalModelRequestFields"); c.claude == "" {
		c.only(fields, "reasoningConfig")
	} else {
		c.only(fields, "thinking top_k output_config")
		own := map[string]gjson.Result{
			"temperature": get("inferenceConfig.temperature"), "top_p": get("inferenceConfig.topP"), "top_k": fields.Get("top_k"), "thinking": fields.Get("thinking"),
		}
		for name, v := range own {
			if v.Exists() {
				body[name] = raw(v)
			}
		}
	}
	if schema := get("outputConfig.textFormat.structure.jsonSchema.schema"); get("outputConfig").Exists() {
		c.refuseIf(schema.Type != gjson.String || !gjson.Valid(schema.Str), "the schema must be a string of JSON")
		output["format"] = object{"type": "json_schema", "schema": gjson.Parse(schema.Str).Value()}
	}
	body["output_config"] = output
	if config := get("toolConfig"); config.Exists() {
		maps.Copy(body, c.tools(config))
	}
	var messages []object
	for i, m := range get("messages").Array() {
		c.only(m, "role content")
		c.refuseIf(m.Get("role").Str != []string{"user", "assistant"}[i%2], "A conversation must start with a user message, and alternate")
		c.refuseIf(m.Get("content.#(document)").Exists() && !m.Get("content.#(text)").Exists(), "A text block must be included when using documents")
		messages = append(messages, object{"role": m.Get("role").Str, "content": c.blocks(m.Get("content"))})
	}
	body["messages"] = messages
	return body
}

func isBlank(text gjson.Result) bool { return strings.TrimSpace(text.Str) == "" }

func (c *converseRequest) tools(config gjson.Result) object {
	c.only(config, "tools toolChoice")
	c.only(config.Get("toolChoice"), "auto any tool")
	c.refuseIf(config.Get("tools.#").Int() == 0, "toolConfig.tools must have length greater than or equal to 1")
	members := object{"tools": c.blocks(config.Get("tools"))}
	for kind, choice := range config.Get("toolChoice").ForEach {
		members["tool_choice"] = object{"type": kind.Str, "name": choice.Get("name").Str}
	}
	return members
}

// blocks restates a list of blocks or tools, in which a cache point marks the one before.
func (c *converseRequest) blocks(list gjson.Result) []object {
	blocks := []object{}
	var before gjson.Result
	for _, block := range list.Array() {
		c.refuseIf(block.Get("@keys.#").Int() != 1, "a block must have exactly one member")
		if point := block.Get("cachePoint"); point.Exists() {
			c.only(point, "type ttl")
			takes := before.Get("text").Exists() || c.claude != "" && before.Exists() && !before.Get("cachePoint").Exists() &&
				cmp.Or(before.Get("document.format").Str, "pdf") == "pdf"
			if c.refuseIf(!takes || point.Get("type").Str != "default", "extraneous key [cachePoint] is not permitted"); takes {
				blocks[len(blocks)-1]["cache_control"] = object{"type": "ephemeral"}
			}
		} else {
			for kind, v := range block.ForEach {
				blocks = append(blocks, c.block(kind.Str, v))
			}
		}
		before = block
	}
	return blocks
}

func (c *converseRequest) block(kind string, v gjson.Result) object {
	id := v.Get("toolUseId")
	if kind == "toolUse" || kind == "toolResult" {
		c.refuseIf(!c.JSON.Get("toolConfig").Exists(), "The toolConfig field must be defined when using toolUse and toolResult content blocks")
		c.refuseIf(!converseID.MatchString(id.Str), "toolUseId failed to satisfy constraint")
	}
	plainID := fmt.Sprintf("%x", id.Str)
	switch kind {
	case "text":
		return object{"type": "text", "text": v.Str}
	case "toolSpec":
		c.only(v, "name description inputSchema strict")
		c.refuseIf(!converseName.MatchString(v.Get("name").Str) || v.Get("description").Raw == `""`, "toolSpec failed to satisfy constraint")
		return object{"name": v.Get("name").Str, "input_schema": raw(v.Get("inputSchema.json")), "strict": v.Get("strict").Bool()}
	case "toolUse":
		c.only(v, "toolUseId name input")
		c.refuseIf(!converseName.MatchString(v.Get("name").Str), "toolUse.name failed to satisfy constraint")
		return object{"type": "tool_use", "id": plainID, "name": v.Get("name").Str, "input": raw(v.Get("input"))}
	case "toolResult":
		c.only(v, "toolUseId content status")
		c.refuseIf(v.Get("content.#").Int() == 0 && v.Get("status").Str == "error", "The content field cannot be empty when status value is error")
		c.refuseIf(v.Get("content.#(cachePoint)").Exists() || c.claude == "" && v.Get("content.#(document)").Exists(), "extraneous key [toolResult] is not permitted")
		return object{"type": "tool_result", "tool_use_id": plainID, "content": c.blocks(v.Get("content"))}
	case "reasoningContent":
		if redacted := v.Get("redactedContent"); redacted.Exists() {
			data, err := base64.StdEncoding.DecodeString(redacted.Str)
			c.refuseIf(err != nil, "redactedContent is not base64")
			return object{"type": "redacted_thinking", "data": string(data)}
		}
		signature, own := strings.CutPrefix(v.Get("reasoningText.signature").Str, c.seal)
		c.refuseIf(!own, "the signature is another model's")
		return object{"type": "thinking", "thinking": v.Get("reasoningText.text").Str, "signature": signature}
	case "document":
		name := v.Get("name").Str
		c.refuseIf(!documentName.MatchString(name) || slices.Contains(c.documents, name), "The document name %q is invalid or repeated", name)
		c.documents = append(c.documents, name)
		fallthrough
	case "image":
		c.only(v.Get("source"), "bytes s3Location")
		return object{"type": kind, "source": object{"type": "base64", "media_type": "image/" + v.Get("format").Str, "data": v.Get("source.bytes").Str}}
	}
	c.refuseIf(true, "the block %s is unknown", kind)
	return object{}
}

// answer restates a whole reply of Messages.
func (c *converseRequest) answer(reply gjson.Result, stream bool) harness.Answer {
	content, frames := []object{}, [][]byte{AWSEvent("messageStart", `{"role":"assistant","p":"abc"}`)}
	for i, block := range reply.Get("content").Array() {
		send := func(event, member string, v any) {
			frames = append(frames, AWSEvent(event, encode(object{"contentBlockIndex": i, member: v})))
		}
		deltas := func(text string, delta func(piece string) object) {
			for _, piece := range pieces(text) {
				send("contentBlockDelta", "delta", delta(piece))
			}
		}
		switch get := block.Get; get("type").Str {
		case "text":
			content = append(content, object{"text": get("text").Str})
			deltas(get("text").Str, func(piece string) object { return object{"text": piece} })
		case "thinking":
			signature := c.seal + get("signature").Str
			content = append(content, object{"reasoningContent": object{"reasoningText": object{"text": get("thinking").Str, "signature": signature}}})
			deltas(get("thinking").Str, func(piece string) object { return object{"reasoningContent": object{"text": piece}} })
			send("contentBlockDelta", "delta", object{"reasoningContent": object{"signature": signature}})
		case "tool_use":
			id := strings.Replace(get("id").Str, "toolu_", "tooluse_", 1)
			content = append(content, object{"toolUse": object{"toolUseId": id, "name": get("name").Str, "input": raw(get("input"))}})
			send("contentBlockStart", "start", object{"toolUse": object{"toolUseId": id, "name": get("name").Str}})
			send("contentBlockDelta", "delta", object{"toolUse": object{"input": ""}})
			if input := get("input").Raw; input != "{}" {
				deltas(input, func(piece string) object { return object{"toolUse": object{"input": piece}} })
			}
		}
		send("contentBlockStop", "p", "abcdef")
	}
	count := func(name string) int64 { return reply.Get("usage." + name + "_tokens").Int() }
	stop := object{"stopReason": reply.Get("stop_reason").Str}
	metadata := object{"serviceTier": c.JSON.Get("serviceTier").Value(), "usage": object{
		"inputTokens": count("input"), "outputTokens": count("output"),
		"cacheReadInputTokens": count("cache_read_input"), "cacheWriteInputTokens": count("cache_creation_input"),
		"totalTokens": count("input") + count("output") + count("cache_read_input") + count("cache_creation_input"),
	}}
	if stream {
		return AWSStream(append(frames, AWSEvent("messageStop", encode(stop)), AWSEvent("metadata", encode(metadata)))...)
	}
	maps.Copy(metadata, stop)
	metadata["output"] = object{"message": object{"role": "assistant", "content": content}}
	return harness.JSON(200, encode(metadata))
}
