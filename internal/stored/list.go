package stored

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"drover/internal/chat"
	"drover/internal/providers/responses/item"
	"drover/internal/rawjson"
)

const usualPage, maxPage = 20, 100

// Page returns the list that input_items answers with, of a response's input.
func Page(responseID string, items []rawjson.Value, query url.Values) (json.RawMessage, error) {
	limit := usualPage
	if query.Has("limit") {
		limit, _ = strconv.Atoi(query.Get("limit")) // What is no number is zero, and so refused.
	}
	if limit < 1 || limit > maxPage {
		return nil, chat.Invalid("limit", "must be from 1 to %d", maxPage)
	}
	items, ids := slices.Clone(items), make([]string, len(items))
	sum := sha256.Sum256([]byte(responseID))
	for i, v := range items {
		ids[i] = idOf(v)
		if ids[i] == "" {
			ids[i] = item.MadeUpID("msg", fmt.Sprintf("%x%d", sum[:8], i))
		}
	}
	switch query.Get("order") {
	case "asc":
	case "", "desc":
		slices.Reverse(items)
		slices.Reverse(ids)
	default:
		return nil, chat.Invalid("order", "must be asc or desc")
	}
	if after := query.Get("after"); after != "" {
		start := slices.Index(ids, after) + 1
		if start == 0 {
			return nil, chat.Invalid("after", "must be the id of one of the response's input items")
		}
		items, ids = items[start:], ids[start:]
	}
	w := new(rawjson.Writer).Object().Literal(`"object":"list"`).Key("has_more").Bool(len(items) > limit).Key("data").Array()
	var first, last string
	for i, v := range items[:min(limit, len(items))] {
		first, last = ids[0], ids[i]
		writeListed(w, ids[i], v)
	}
	return w.EndArray().Key("first_id").StringOrNull(first).Key("last_id").StringOrNull(last).EndObject().Bytes(), nil
}

// writeListed spells out what a request may leave unsaid: an id, a message's type and status, and its content as a list.
func writeListed(w *rawjson.Writer, id string, v rawjson.Value) {
	w.Object().Key("id").String(id)
	defer w.EndObject()
	if !v.Get("role").IsSet() || v.Get("type").IsSet() && !v.Get("type").Is("message") {
		w.MembersOf(v, "id")
		return
	}
	w.Literal(`"type":"message"`).MembersOf(v, "id", "type", "content")
	if !v.Get("status").Exists() {
		w.Literal(`"status":"completed"`)
	}
	switch content := v.Get("content"); {
	case content.Kind() != rawjson.String:
		w.Key("content").Value(content)
	case v.Get("role").Is("assistant"):
		w.Key("content").Array().Object().Literal(`"type":"output_text","annotations":[]`).Key("text").Value(content).EndObject().EndArray()
	default:
		w.Key("content").Array().Object().Literal(`"type":"input_text"`).Key("text").Value(content).EndObject().EndArray()
	}
}
