package openai

import (
	"bytes"
	"cmp"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// calls puts tool-call fragments together, and emits the calls one after
// another however the server numbered, repeated or interleaved them.
type calls struct {
	names *toolNames
	list  []*call
	// earlier finds the latest call of a description among all but the last, which most fragments are for.
	earlier map[description]*call
	// open is the first call that may still get arguments. Later ones wait for it.
	open int
	// postponed is text that arrived in the middle of a call's arguments.
	postponed []chat.Event
	// overrun says that arguments came for a call that had closed.
	overrun bool
}

type call struct {
	// index and upstreamID are the server's, and serve only to match fragments.
	index      int
	upstreamID string

	id, name  string
	seal      *chat.Seal
	freeText  bool
	arguments rawjson.Text
	// listed says that it came among others and without an index, as only whole calls do.
	listed bool
	// announced and closed say that its first and its last event have been emitted.
	announced, closed bool
	// sent is how much of the arguments has been emitted.
	sent    int
	closure closure
}

// description is what a fragment says of its call. A zero field says nothing.
type description struct {
	hasIndex bool
	index    int
	id       string
}

func (c *calls) push(next *call) {
	if len(c.list) > 0 {
		if c.earlier == nil {
			c.earlier = map[description]*call{}
		}
		last := c.list[len(c.list)-1]
		c.earlier[description{id: last.upstreamID}] = last
		c.earlier[description{true, last.index, ""}] = last
		c.earlier[description{true, last.index, last.upstreamID}] = last
	}
	c.list = append(c.list, next)
}

// latest returns the last call that fits a description, or nil.
func (c *calls) latest(d description) *call {
	if len(c.list) == 0 {
		return nil
	}
	last := c.list[len(c.list)-1]
	if (!d.hasIndex || d.index == last.index) && (d.id == "" || d.id == last.upstreamID) {
		return last
	}
	return c.earlier[d]
}

// add takes in one fragment: an entry of tool_calls, and its function.
func (c *calls) add(entry, function rawjson.Value, whole, amongOthers bool, ids *providers.CallIDs) {
	id, name, arguments := entry.Get("id").String(), function.Get("name").String(), function.Get("arguments").Or(function.Get("input"))
	text := arguments.Text()
	if arguments.Kind() == rawjson.Object {
		text = rawjson.Escape(arguments.Raw())
	}
	var target *call
	if !whole {
		if c.repeats(entry.Get("index"), id, name, text) {
			return
		}
		target = c.continued(entry.Get("index"), id, name, text, function.Exists())
	}
	if target == nil {
		target = &call{index: entry.Get("index").Int(), upstreamID: id, id: ids.Next(id), freeText: entry.Get("custom").IsSet()}
		target.listed = amongOthers && !entry.Get("index").IsSet()
		c.push(target)
	}
	if target.name == "" {
		target.name = name
	} else if name != "" {
		target.name = cmp.Or(c.names.extended(target, name), target.name)
	}
	if extra := entry.Get("extra_content"); extra.IsSet() { // Gemini's signature, on its compatible API.
		data := new(rawjson.Writer).Object().Key("extra_content").Value(extra).EndObject().Bytes()
		target.seal = &chat.Seal{API: chat.Completions, Data: rawjson.MustParse(string(data))}
	}
	switch {
	case text.IsBlank() && target.isPlaceholder():
	case target.isPlaceholder():
		target.arguments, target.closure = bytes.Clone(text), closure{}
	default:
		c.overrun = c.overrun || target.closed && !text.IsBlank()
		target.arguments = append(target.arguments, text...)
	}
}

// repeats reports whether a fragment sums up the latest call, which must not run twice.
func (c *calls) repeats(index rawjson.Value, id, name string, arguments rawjson.Text) bool {
	if len(c.list) == 0 {
		return false
	}
	last := c.list[len(c.list)-1]
	return id != "" && id == last.upstreamID && index.Int() == last.index && name == last.name &&
		bytes.Equal(arguments, last.arguments) && last.complete()
}

// continued finds the call that a fragment belongs to, or nil if it opens a new one.
func (c *calls) continued(index rawjson.Value, id, name string, arguments rawjson.Text, hasFunction bool) *call {
	latest := c.latest(description{index.IsSet(), index.Int(), id})
	if latest == nil {
		latest = c.latest(description{index.IsSet(), index.Int(), ""})
	}
	switch {
	case latest == nil && id == "" && name == "" && len(c.list) > 0:
		return c.list[len(c.list)-1] // The index counts chunks, not calls.
	case latest != nil && !hasFunction && id != "" && id != latest.upstreamID:
		return nil // The new call's name follows.
	case latest == nil || name == "" || latest.name == "":
		return latest
	case id != "" && id != latest.upstreamID:
		return nil
	case name != latest.name && c.names.extended(latest, name) != "", name == latest.name && id != "" && latest.isPlaceholder():
		return latest
	case name != latest.name, !arguments.IsBlank() && !latest.freeText && latest.complete():
		return nil
	}
	return latest
}

// complete reports whether the arguments so far are a whole JSON value.
func (c *call) complete() bool { return c.freeText || c.closure.reached(c.arguments) }

// isPlaceholder reports whether the arguments so far are an empty object, with which some servers open every call.
func (c *call) isPlaceholder() bool {
	return c.sent == 0 && !c.freeText && !c.listed && string(c.arguments) == "{}"
}

// postpone keeps text back if it would interrupt a call. Otherwise the text closes the open call.
func (c *calls) postpone(text chat.Event) bool {
	if c.open == len(c.list) {
		return false
	}
	open := c.list[c.open]
	if c.open == len(c.list)-1 && len(c.postponed) == 0 && open.announced && !open.isPlaceholder() && open.complete() {
		open.closed = true
		c.open++
		return false
	}
	text.Text = bytes.Clone(text.Text)
	c.postponed = append(c.postponed, text)
	return true
}

// emit sends on whatever is in order. At the end, every call closes as it stands.
func (c *calls) emit(choice int, end bool, out *providers.Output) {
	for ; c.open < len(c.list) && c.list[c.open].name != ""; c.open++ {
		open := c.list[c.open]
		if !open.announced {
			if !end && !c.names.isWhole(open) {
				return
			}
			open.announced = true
			out.Add(chat.Event{Kind: chat.CallEvent, Choice: choice, Call: c.open, ID: open.id, Name: open.name, Seal: open.seal})
		}
		if !end && open.isPlaceholder() {
			return
		}
		if end && !open.freeText && open.arguments.IsBlank() {
			open.arguments = append(open.arguments, "{}"...)
		}
		out.Add(chat.Event{Kind: chat.ArgumentsEvent, Choice: choice, Call: c.open, Text: open.arguments[open.sent:]})
		open.sent = len(open.arguments)
		if !end && (c.open == len(c.list)-1 || !open.complete()) {
			return
		}
		open.closed = true
	}
	if end {
		out.Events, c.postponed = append(out.Events, c.postponed...), nil
	}
}
