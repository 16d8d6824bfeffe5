package anthropic

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

var gatewaysMark = rawjson.MustParse(`{"type":"ephemeral"}`)

// clientsMark returns the cache_control on a part, or on anything inside it.
func clientsMark(p *chat.Part) rawjson.Value {
	mark := p.Source.Get("cache_control").Or(p.CacheMark)
	for i := range p.Content {
		mark = mark.Or(clientsMark(&p.Content[i]))
	}
	return mark
}

func toolsMark(t *chat.Tool) rawjson.Value {
	return t.Source.Get("cache_control").Or(t.Source.Get("function").Get("cache_control"))
}

func (m *message) marked() bool {
	return slices.ContainsFunc(m.blocks, func(b block) bool { return b.mark.IsSet() })
}

// clientCaches reports whether the client placed a mark. One more could exceed
// the four allowed, or come before a longer-lived one.
func (e *encoder) clientCaches() bool {
	return e.own.Get("cache_control").IsSet() || e.system.marked() ||
		slices.ContainsFunc(e.Request.Tools, func(t chat.Tool) bool { return toolsMark(&t).IsSet() }) ||
		slices.ContainsFunc(e.history, func(m message) bool { return m.marked() })
}

func (e *encoder) placeCacheMarks() {
	req := e.Request
	if !req.CacheHint.Prefix && !req.CacheHint.History || e.clientCaches() {
		return
	}
	tools := (&chat.Request{Tools: req.Tools, Format: req.Format}).EstimatePrompt()
	worthCaching := func(m *message) bool {
		return tools+chat.EstimateMessages(req.Messages[:m.end]) >= e.traits.MinCacheTokens
	}
	if req.CacheHint.Prefix && worthCaching(&e.system) && !e.mark(&e.system) {
		e.markLastTool()
	}
	if req.CacheHint.History {
		e.markHistory(worthCaching)
	}
	if e.PlacedCache {
		e.Notes.Note("cache_control", "added")
	}
}

// markHistory marks the history's end, and where the previous request ended: a
// mark looks back only 20 blocks, which one round of parallel calls can exceed.
func (e *encoder) markHistory(worthCaching func(*message) bool) {
	i := len(e.history) - 1
	for ; i >= 0; i-- {
		m := &e.history[i]
		if m.role != chat.System && slices.ContainsFunc(m.blocks, bearsMark) {
			break
		}
	}
	if i < 0 || !worthCaching(&e.history[i]) {
		return
	}
	e.mark(&e.history[i])
	for answered := false; i >= 0; i-- {
		m := &e.history[i]
		answered = answered || m.role == chat.Assistant
		if answered && m.role == chat.User {
			if worthCaching(m) {
				e.mark(m)
			}
			return
		}
	}
}

func bearsMark(b block) bool { return b.Kind != chat.ThinkingPart && b.Kind != chat.OpaquePart }

// lastMarkable returns the message's last block that can bear a mark, or nil.
func (m *message) lastMarkable() *block {
	for i, b := range slices.Backward(m.blocks) {
		if bearsMark(b) {
			return &m.blocks[i]
		}
	}
	return nil
}

// mark marks a message, and reports whether it could.
func (e *encoder) mark(m *message) bool {
	b := m.lastMarkable()
	if b != nil {
		b.mark, b.added, m.source, e.PlacedCache = gatewaysMark, true, rawjson.Value{}, true
	}
	return b != nil
}

func (e *encoder) markLastTool() {
	for i, t := range slices.Backward(e.Request.Tools) {
		if !t.Source.Get("defer_loading").Bool() { // A deferred tool is not in the prefix, and refuses a mark.
			e.markedTool, e.PlacedCache = &e.Request.Tools[i], true
			return
		}
	}
}
