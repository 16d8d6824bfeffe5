package stored

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"slices"

	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/rawjson"
)

// A response's input is stored in segments, which end where a reply begins. Each is named by a hash of the input up to its
// end. So a conversation's requests share all but their last, whether the client names earlier turns or sends them again.

// linksBack is how many of the segments before it a segment names, and so how many are read in one round trip.
const linksBack = 16

// After manySegments, a segment has at least leastSegment bytes, or countless tiny turns would cost far more than their size.
const manySegments, leastSegment = 256, 16 << 10

// history names a stored input.
type history struct {
	last  string
	bytes int
}

type segment struct {
	name string
	// text is the item of an input that is a mere string, which comes before any messages.
	text     []byte
	messages []chat.Message
}

// isItem is false for the instructions, which no later request inherits.
func isItem(m *chat.Message) bool { return m.Source.Kind() == rawjson.Object }

// segmentsOf divides a request's input. End users share no segment, so that forgetting one takes nothing from another.
func segmentsOf(req *chat.Request, user string) (segments []segment, whole history) {
	var text []byte
	var first, openedAt int
	hash := sha256.New()
	hash.Write([]byte(user))
	add := func(item []byte) {
		hash.Write(item)
		whole.bytes += len(item)
	}
	endBefore := func(next int) {
		whole.last = "input:" + base64.RawURLEncoding.EncodeToString(hash.Sum(nil)[:16])
		segments = append(segments, segment{whole.last, text, req.Messages[first:next]})
		text, first, openedAt = nil, next, whole.bytes
	}
	if input := req.Source.Get("input"); input.Kind() == rawjson.String {
		text = userMessage(input)
		add(text)
	}
	for i := range req.Messages {
		m := &req.Messages[i]
		if !isItem(m) {
			continue
		}
		open := whole.bytes - openedAt
		replyBegins := open > 0 && m.Role == chat.Assistant && req.Messages[i-1].Role != chat.Assistant
		if replyBegins && (len(segments) < manySegments || open >= leastSegment) {
			endBefore(i)
		}
		add(m.Source.Raw())
	}
	endBefore(len(req.Messages))
	return segments, whole
}

// userMessage makes an item of an input that is a mere string.
func userMessage(text rawjson.Value) []byte {
	return new(rawjson.Writer).Object().Literal(`"role":"user"`).Key("content").Value(text).EndObject().Bytes()
}

// missingSegments renews the segments that are stored, and returns the entries of the others.
func (s *Store) missingSegments(ctx context.Context, c Client, segments []segment) (missing []cache.Pair, _ error) {
	names := make([]string, len(segments))
	for i := range segments {
		names[i] = segments[i].name
	}
	found, err := s.entries.Renew(ctx, c.Key, c.TTL, names)
	if err != nil {
		return nil, err
	}
	var w rawjson.Writer
	for i := range segments {
		if found[i] {
			continue
		}
		w.Reset()
		w.Object().Key("before").Array()
		for _, name := range names[max(i-linksBack, 0):i] {
			w.String(name)
		}
		w.EndArray().Key("items").Array()
		if text := segments[i].text; text != nil {
			w.Raw(text)
		}
		for j := range segments[i].messages {
			if m := &segments[i].messages[j]; isItem(m) {
				w.Value(m.Source)
			}
		}
		missing = append(missing, cache.Pair{Key: names[i], Value: slices.Clone(w.EndArray().EndObject().Bytes())})
	}
	return missing, nil
}

// Input returns all the items that led to a response, the oldest first. It reports false if some are gone.
func (s *Store) Input(ctx context.Context, c Client, r *Response) (items []rawjson.Value, found bool, _ error) {
	if refusal := c.Hold(r.input.bytes); refusal != nil {
		return nil, false, refusal
	}
	var newestFirst []rawjson.Value
	for names := []string{r.input.last}; len(names) > 0; {
		values, err := s.entries.Get(ctx, c.Key, names...)
		if err != nil {
			return nil, false, err
		}
		for _, data := range slices.Backward(values) {
			entry, refusal := c.parse(data)
			if refusal != nil {
				return nil, false, refusal
			}
			if !entry.Exists() {
				return nil, false, nil
			}
			newestFirst = append(newestFirst, entry)
		}
		names = names[:0]
		for _, name := range newestFirst[len(newestFirst)-1].Get("before").Items() {
			names = append(names, name.String())
		}
	}
	for _, entry := range slices.Backward(newestFirst) {
		items = appendItems(items, entry.Get("items"))
	}
	return items, true, nil
}

// parse indexes data on the account of the request's memory. What is gone or broken is absent.
func (c Client) parse(data []byte) (v rawjson.Value, refusal *chat.Error) {
	v, _ = new(rawjson.Document).ParseIf(data, func(values int) bool {
		refusal = c.Hold(values * rawjson.BytesPerValue)
		return refusal == nil
	})
	return v, refusal
}

func appendItems(items []rawjson.Value, list rawjson.Value) []rawjson.Value {
	for _, item := range list.Items() {
		items = append(items, item)
	}
	return items
}
