package providers

import (
	"crypto/sha256"
	"encoding/base32"
	"strconv"
	"strings"

	"drover/internal/chat"
)

// derive returns letters and digits that depend only on s, so that every turn renames alike.
func derive(s string, length int) string {
	sum := sha256.Sum256([]byte(s))
	return base32.StdEncoding.EncodeToString(sum[:])[:length]
}

// renamer replaces the tool names and call ids that an upstream would refuse.
type renamer struct {
	call *Call
	tool func(name string) *chat.Tool
	// calls and results count the uses of each id, and open holds the ids given to calls that await results.
	calls, results map[string]int
	open           map[string][]string
}

// rename changes the request only where it must. Replies get the client's tool names back.
func (c *Call) rename() {
	req := c.Request
	r := renamer{call: c, tool: req.ToolFinder()}
	if c.codec.UniqueIDs || c.Endpoint.Traits.NineCharacterIDs {
		r.calls, r.results = make(map[string]int, len(req.Messages)/4), make(map[string]int, len(req.Messages)/4)
	}
	tools, newTools := chat.Edited(req.Tools, r.definition)
	choice := r.name(req.Choice.Name)
	messages, newMessages := chat.EditParts(req.Messages, r.part)
	if newMessages {
		c.Request = c.Request.With(messages)
	}
	if newTools {
		c.Request = c.Request.WithTools(tools)
	}
	if choice != req.Choice.Name {
		c.Request = c.Request.WithChoice(req.Choice.Mode, choice)
	}
}

func (r *renamer) definition(t *chat.Tool) *chat.Tool {
	name := r.name(t.Name)
	if name == t.Name {
		return nil
	}
	// Source stays for its cache mark and its namespace. It is sent only for a native client, whose tools keep their names.
	tool := *t
	tool.Name = name
	return &tool
}

func (r *renamer) part(p *chat.Part) *chat.Part {
	id, name := p.ID, p.Name
	switch p.Kind {
	case chat.CallPart:
		id, name = r.callID(id), r.name(name)
	case chat.ResultPart:
		id = r.resultID(id)
	default:
		return nil
	}
	if id == p.ID && name == p.Name {
		return nil
	}
	if id != p.ID {
		r.call.Notes.Note("tool_call_id", "renamed")
	}
	part := *p
	part.ID, part.Name = id, name
	return &part
}

// name leaves a native client's own tools alone: it knows its API's rules. The
// other names in its history are a model's, and one bad one would fail every later turn.
func (r *renamer) name(name string) string {
	c := r.call
	if name == "" || c.codec.ValidName(name) || c.Native && (r.tool(name) != nil || name == c.Request.Choice.Name) {
		return name
	}
	plain := strings.Map(func(letter rune) rune {
		if chat.IsPlain(string(letter), 1) {
			return letter
		}
		return '_'
	}, name)
	if plain[0] <= '9' { // Gemini wants a letter or _ first.
		plain = "_" + plain
	}
	plain = plain[:min(len(plain), 55)] + "_" + strings.ToLower(derive(name, 8))
	if c.clientNames == nil {
		c.clientNames = map[string]string{}
	}
	c.clientNames[plain] = name
	c.Notes.Note("tools."+name, "renamed")
	return plain
}

func (r *renamer) callID(id string) string {
	if r.calls == nil {
		return r.validID(id)
	}
	r.calls[id]++
	if r.calls[id] == 1 {
		return r.validID(id)
	}
	unique := r.validID("call_" + derive(id+"#"+strconv.Itoa(r.calls[id]), 24))
	if r.open == nil {
		r.open = map[string][]string{}
	}
	r.open[id] = append(r.open[id], unique)
	return unique
}

// resultID pairs results with the repeats of an id in order. The first call of an id keeps it.
func (r *renamer) resultID(id string) string {
	if r.calls == nil {
		return r.validID(id)
	}
	r.results[id]++
	if r.results[id] == 1 || len(r.open[id]) == 0 {
		return r.validID(id)
	}
	unique := r.open[id][0]
	r.open[id] = r.open[id][1:]
	return unique
}

func (r *renamer) validID(id string) string {
	const nine = 9
	switch {
	case r.call.Endpoint.Traits.NineCharacterIDs:
		if len(id) != nine || !chat.IsPlain(id, nine) || strings.ContainsAny(id, "_-") {
			return derive(id, nine)
		}
	case !r.call.codec.ValidID(id):
		return "call_" + derive(id, 24)
	}
	return id
}
