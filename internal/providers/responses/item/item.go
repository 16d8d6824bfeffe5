// Package item converts the items of OpenAI's Responses API, which clients and
// upstreams share: what one reply puts out is the next request's input.
package item

import (
	"bytes"
	"strings"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// The types of the items that call a client's tool. A result's type adds "_output".
const (
	FunctionCall = "function_call"
	CustomCall   = "custom_tool_call"
)

// A custom tool's text travels between these, as the arguments of a function.
const (
	InputOpening = `{\"input\":\"`
	InputClosing = `\"}`
)

// madeUp follows the prefix in the ids that no upstream has issued.
const madeUp = "_gw_"

// NewID makes up an id for an item or a response that the gateway renders.
func NewID(prefix string) string { return chat.NewID(prefix + madeUp) }

// ResponseID names a response that the gateway has put together.
func ResponseID(req *chat.Request) string { return req.ReplyID("resp" + madeUp) }

// IsMadeUp reports whether an item's id came from NewID.
func IsMadeUp(item rawjson.Value) bool { return bytes.Contains(item.Get("id").Text(), []byte(madeUp)) }

// IsEncrypted reports whether a reasoning item holds its own state, and so needs nothing stored.
func IsEncrypted(reasoning rawjson.Value) bool {
	return len(reasoning.Get("encrypted_content").Text()) > 0
}

// Thinking returns a reasoning item's readable text.
func Thinking(reasoning rawjson.Value) (text rawjson.Text) {
	for _, list := range [...]string{"summary", "content"} {
		for _, part := range reasoning.Get(list).Items() {
			if len(text) == 0 {
				text = part.Get("text").Text() // It has no room to spare, so append copies.
			} else {
				text = append(append(text, `\n\n`...), part.Get("text").Text()...)
			}
		}
	}
	return text
}

// FlatName returns the one name by which APIs without namespaces know a tool.
func FlatName(namespace, name string) string {
	if namespace == "" || namespace == "functions" { // The default namespace.
		return name
	}
	return strings.TrimSuffix(namespace, "__") + "__" + name
}

// NameOf returns the flat name of the tool that a call or a tool choice names.
func NameOf(v rawjson.Value) string {
	return FlatName(v.Get("namespace").String(), v.Get("name").String())
}

// CallType returns the type of the items that call a tool, which may be nil.
func CallType(tool *chat.Tool) string {
	if tool != nil && tool.Kind == chat.CustomTool {
		return CustomCall
	}
	return FunctionCall
}

// WrapInput makes a function's arguments of a custom tool's text.
func WrapInput(input rawjson.Text) rawjson.Text {
	return bytes.Join([][]byte{[]byte(InputOpening), rawjson.Escape([]byte(input)), []byte(InputClosing)}, nil)
}

// Payload returns the member that carries a call's arguments, and its text. A
// model that ignored a custom tool's schema has its arguments passed on whole.
func Payload(call *chat.Part, tool *chat.Tool) (field string, text rawjson.Text) {
	if CallType(tool) == FunctionCall {
		return "arguments", call.Arguments()
	}
	if object, _ := call.ArgumentsObject(); object.Get("input").Kind() == rawjson.String {
		return "input", object.Get("input").Text()
	}
	return "input", call.Arguments()
}

// WriteCallHead writes the members that identify a call, in the client's own names.
func WriteCallHead(w *rawjson.Writer, call *chat.Part, tool *chat.Tool) {
	w.Key("type").String(CallType(tool)).Key("call_id").String(call.ID)
	if tool != nil && tool.Namespace.Exists() {
		w.Key("name").Value(tool.Source.Get("name")).Key("namespace").Value(tool.Namespace.Get("name"))
	} else {
		w.Key("name").String(call.Name)
	}
}
