package stored

import (
	"context"
	"errors"
	"strconv"

	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/providers/responses/item"
	"drover/internal/rawjson"
)

// ErrTooLarge says that no copy was kept of a response, since it and its history are over the bound.
var ErrTooLarge = errors.New("the response and its history are too large to store")

// Keep stores the response to a request, whose input is expanded, and records the ids in it that the provider holds.
func (s *Store) Keep(ctx context.Context, c Client, req *chat.Request, body rawjson.Value, by chat.ProviderAccount) error {
	var held []string
	for _, v := range appendItems([]rawjson.Value{body}, body.Get("output")) {
		if id := idOf(v); mayBeHeld(id) {
			held = append(held, id)
		}
	}
	s.Owners.record(ctx, c.Key, by, held)
	if c.TTL == 0 || body.Get("status").Is("failed") {
		return nil
	}
	segments, input := segmentsOf(req, cache.UserOf(ctx))
	if input.bytes+len(body.Raw()) > maxHistory {
		return ErrTooLarge
	}
	entries, err := s.missingSegments(ctx, c, segments)
	if err != nil {
		return err
	}
	for _, output := range body.Get("output").Items() {
		if id := idOf(output); id != "" {
			w := new(rawjson.Writer).Object().Key("item").Value(output).Key("response").String(idOf(body))
			entries = append(entries, cache.Pair{Key: itemName(id), Value: writeAccount(w, by).EndObject().Bytes()})
		}
	}
	r := Response{
		Body: body, Account: by, input: input,
		after: req.Source.Get("previous_response_id").String(), inConversation: req.Source.Get("conversation").IsSet(),
	}
	return s.entries.Set(ctx, c.Key, c.TTL, append(entries, cache.Pair{Key: responseName(idOf(body)), Value: r.encode()}))
}

// mayBeHeld reports whether an id could be a provider's.
func mayBeHeld(id string) bool { return chat.IsPlain(id, maxID) && !item.IsMadeUpID(id) }

// Held reports whether the provider has the response too.
func (r *Response) Held() bool { return mayBeHeld(idOf(r.Body)) }

func writeAccount(w *rawjson.Writer, a chat.ProviderAccount) *rawjson.Writer {
	return w.Key("provider").String(a.Provider).Key("account").Int64(a.Key)
}

func readAccount(entry rawjson.Value) chat.ProviderAccount {
	key, _ := strconv.ParseInt(string(entry.Get("account").Raw()), 10, 64) // Zero is no key's digest.
	return chat.ProviderAccount{Provider: entry.Get("provider").String(), Key: key}
}
