package chat

import (
	"bytes"
	"slices"

	"drover/internal/rawjson"
)

// Every string of a body is taken for text, in fields that nobody knows too. This file has the
// exceptions: what the APIs themselves read, and would refuse or misread if it were changed.

// WireString is a string of a JSON document that people, tools or models wrote.
type WireString struct {
	// Start and End are its place in the document, with its quotes.
	Start, End int
	Text       rawjson.Text
	// Key names the member that holds it.
	Key rawjson.Text
	// InData says that it is part of a tool's or a client's own object, whose keys and numbers are listed too.
	InData bool
}

// RequestStrings lists the text in a request's body, or in a part of one. The member named last comes last.
// It leaves out identifiers, settings, media and signed thinking.
func RequestStrings(body rawjson.Value, last string) []WireString {
	w := stringWalk{root: body, found: make([]WireString, 0, body.Count()/4)}
	for key, member := range body.Members() {
		if !key.Is(last) && !key.Is("gateway") {
			w.member(body, key, member)
		}
	}
	for key, member := range body.Members() {
		if key.Is(last) {
			w.member(body, key, member)
		}
	}
	return w.found
}

// ReplyStrings lists the text in a reply or a frame, in order. It leaves out all thinking, since a signature may follow.
func ReplyStrings(frame rawjson.Value) []WireString {
	w := stringWalk{root: frame, isReply: true}
	w.value(nil, frame)
	return w.found
}

// DataStrings lists all the keys, strings and numbers of a value, in order.
func DataStrings(data rawjson.Value) []WireString {
	w := stringWalk{root: data}
	w.data(nil, data)
	return w.found
}

type stringWalk struct {
	root    rawjson.Value
	isReply bool
	found   []WireString
}

func (w *stringWalk) add(key rawjson.Text, v rawjson.Value, text rawjson.Text, inData bool) {
	if start := v.Offset() - w.root.Offset(); len(text) > 0 && (text[0] != 'd' || !isDataURL(v)) {
		w.found = append(w.found, WireString{Start: start, End: start + len(v.Raw()), Text: text, Key: key, InData: inData})
	}
}

func (w *stringWalk) value(key rawjson.Text, v rawjson.Value) {
	switch v.Kind() {
	case rawjson.String:
		w.add(key, v, v.Text(), false)
	case rawjson.Array:
		for _, item := range v.Items() {
			w.value(key, item)
		}
	case rawjson.Object:
		thinking := thinkingMembers(key, v)
		if thinking != nil && !w.isReply && !isSigned(v) {
			thinking = nil
		}
		for name, member := range v.Members() {
			if !slices.ContainsFunc(thinking, name.Is) {
				w.member(v, name, member)
			}
		}
	}
}

func (w *stringWalk) member(object rawjson.Value, key rawjson.Text, v rawjson.Value) {
	switch string(key) {
	case "input", "args", "arguments", "metadata", "variables", "labels":
		if v.Kind() == rawjson.Object {
			w.data(key, v)
			return
		}
	case "documents", "input_examples", "examples", "example", "default", "const":
		w.data(key, v)
		return
	case "response":
		if object.Get("name").Exists() { // A function's, and not the one in an event of the Responses API.
			w.data(key, v)
			return
		}
	case "id", "call_id", "tool_call_id", "tool_use_id", "item_id", "file_id", "previous_response_id", "container", "container_id",
		"conversation", "vector_store_ids", "approval_request_id", "cachedContent", "cached_content",
		"name", "namespace", "tool_name", "server_label", "allowedFunctionNames", "allowed_function_names", "required", "$ref",
		"model", "type", "role", "status", "phase", "object", "tool_choice", "function_call", "mode", "include", "detail", "format", "ttl",
		"effort", "reasoning_effort", "verbosity", "service_tier", "voice", "size", "quality", "language", "encoding_format", "response_format",
		"media_type", "mimeType", "mime_type", "responseMimeType", "response_mime_type",
		"signature", "thoughtSignature", "thought_signature", "encrypted_content", "encrypted_index":
		if isToken(v) {
			return
		}
	case "data", "file_data", "b64_json", "result":
		if isMedia(object, key) && isToken(v) {
			return
		}
	case "url", "image_url", "file_url", "fileUri", "file_uri", "server_url": // The provider is to fetch it.
		if v.Kind() == rawjson.String && !w.isReply {
			return
		}
	case "authorization", "authorization_token", "headers":
		if object.Get("server_url").Or(object.Get("url")).Kind() == rawjson.String { // The provider is to sign in to an MCP server with it.
			return
		}
	case "reasoning", "reasoning_content", "reasoning_details", "thinking", "logprobs", "logprobsResult":
		if w.isReply {
			return
		}
	}
	w.value(key, v)
}

func (w *stringWalk) data(key rawjson.Text, v rawjson.Value) {
	switch v.Kind() {
	case rawjson.String:
		w.add(key, v, v.Text(), true)
	case rawjson.Number:
		w.add(key, v, v.Raw(), true)
	case rawjson.Array:
		for _, item := range v.Items() {
			w.data(key, item)
		}
	case rawjson.Object:
		for name, member := range v.Members() {
			end := bytes.LastIndexByte(w.root.Raw()[:member.Offset()-w.root.Offset()], '"') + 1
			w.found = append(w.found, WireString{Start: end - len(name) - 2, End: end, Text: name, InData: true})
			w.data(name, member)
		}
	}
}

// thinkingMembers names the members that hold an object's thinking, and is nil for any other object. key is what holds it.
// It goes by what each API reads as thinking, so that a message cannot pass unchecked by a mark that the API ignores.
func thinkingMembers(key rawjson.Text, object rawjson.Value) []string {
	switch kind := object.Get("type").Text(); {
	case key.Is("parts"):
		if object.Get("thought").Bool() {
			return []string{"text"}
		}
	case bytes.Contains(kind, []byte("thinking")):
		return []string{"thinking", "data"}
	case bytes.Contains(kind, []byte("reasoning")) && !object.Get("role").Exists():
		return []string{"text", "summary", "content", "data", "delta", "part"}
	}
	return nil
}

func isSigned(thinking rawjson.Value) bool {
	for _, name := range [...]string{"signature", "encrypted_content", "data", "thoughtSignature", "thought_signature"} {
		if len(thinking.Get(name).Text()) > 0 {
			return true
		}
	}
	return false
}

func isDataURL(v rawjson.Value) bool {
	return bytes.HasPrefix(v.Text(), []byte("data:")) && MediaAt(v.Text()).Base64 != nil && isToken(v)
}

func isMedia(object rawjson.Value, key rawjson.Text) bool {
	switch kind := object.Get("type"); string(key) {
	case "result":
		return kind.Is("image_generation_call")
	case "data":
		return kind.Is("base64") || object.Get("mimeType").Or(object.Get("mime_type")).Or(object.Get("format")).Exists()
	}
	return true
}

// isToken reports whether v is one word that is no address, as ids and base64 are, or a list of such words.
func isToken(v rawjson.Value) bool {
	for _, item := range v.Items() {
		if !isToken(item) {
			return false
		}
	}
	return v.Kind() != rawjson.Object && bytes.IndexByte(v.Text(), ' ') < 0 && bytes.IndexByte(v.Text(), '@') < 0
}
