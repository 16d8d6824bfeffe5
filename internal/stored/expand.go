package stored

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"drover/internal/chat"
	"drover/internal/providers/responses/item"
	"drover/internal/rawjson"
)

const (
	itemsPerBatch = 32
	// bodyCopies counts an expanded body as it is written, and as it is sent upstream.
	bodyCopies = 2
)

// Expanded is a request with the stored things that it names put in their places.
type Expanded struct {
	// Body is absent if the client's own needs no change.
	Body rawjson.Value
	// Inherited counts the items of the input that come before the client's own.
	Inherited int
	Holders   chat.Holders
}

// expansion is the state of one Expand.
type expansion struct {
	*Store
	Client
	Expanded
	body  rawjson.Value
	items []rawjson.Value
	// previous is the response that is left to the provider, if any.
	previous string
	changed  bool
	// used names the entries that the request goes on with.
	used map[string]bool
}

// Expand makes an ordinary history of a request's previous_response_id and item references. What only a provider
// holds stays as it is, provided that it is the key's own, or older than the record of owners.
func (s *Store) Expand(ctx context.Context, c Client, body rawjson.Value) (Expanded, error) {
	x := &expansion{Store: s, Client: c, body: body, previous: body.Get("previous_response_id").String(), used: map[string]bool{}}
	if x.previous != "" {
		if err := x.inherit(ctx); err != nil {
			return Expanded{}, err
		}
	}
	x.Inherited = len(x.items)
	if input := body.Get("input"); input.Kind() == rawjson.String && x.changed {
		message, _ := rawjson.Parse(userMessage(input)) // It was JSON before.
		x.items = append(x.items, message)
	}
	x.items = appendItems(x.items, body.Get("input"))
	if err := x.resolveItems(ctx); err != nil {
		return Expanded{}, err
	}
	if c.TTL > 0 && len(x.used) > 0 {
		_, _ = s.entries.Renew(ctx, c.Key, c.TTL, slices.Collect(maps.Keys(x.used))) // This request has what it needs.
	}
	if !x.changed {
		return x.Expanded, nil
	}
	if store := body.Get("store"); store.IsSet() && !store.Bool() && slices.ContainsFunc(x.items, item.IsBareReasoning) {
		for id := range x.Holders.Items { // Such a request looks nothing up, in any account.
			x.Holders.Items[id] = chat.ProviderAccount{}
		}
	}
	err := x.write()
	return x.Expanded, err
}

// inherit starts the input with the previous response's, or leaves that response to its provider.
func (x *expansion) inherit(ctx context.Context) error {
	id := x.previous
	r, unreachable := x.Find(ctx, x.Key, id)
	if r != nil && !r.inConversation && !x.needsProvider(r) {
		var found bool
		x.items, found, unreachable = x.Input(ctx, x.Client, r)
		if found {
			x.items, x.previous, x.changed = appendItems(x.items, r.Body.Get("output")), r.after, true
			x.used[responseName(id)] = true
			if r.after != "" {
				x.Holders.Needed = r.Account
			}
			return nil
		}
	}
	switch {
	case r != nil && r.Held():
		x.Holders.Needed = r.Account
		return nil
	case mayBeHeld(id):
		owners, err := x.Owners.Of(ctx, x.Key, id)
		if owners[id].Foreign {
			return PreviousNotFound(id)
		}
		x.Holders.Needed = owners[id].Account
		return err
	case unreachable != nil:
		return unreachable
	}
	return PreviousNotFound(id)
}

// needsProvider reports whether the provider has more of a history than the copy, or is asked to shorten it itself.
func (x *expansion) needsProvider(r *Response) bool {
	return r.Held() && (!r.Whole() || x.body.Get("truncation").Is("auto") || x.body.Get("context_management").Len() > 0)
}

// resolveItems replaces references, and finds out who wrote the items that lean on a provider's state.
func (x *expansion) resolveItems(ctx context.Context) error {
	places := map[string][]int{}
	var ids, missing []string
	for i, v := range x.items {
		if i >= x.Inherited && !item.IsReference(v) && !item.IsBareReasoning(v) && !isHostedCall(v) {
			continue
		}
		id := idOf(v)
		if item.IsReference(v) && (id == "" || len(id) > maxID) {
			return ItemNotFound(id)
		}
		if id != "" && places[id] == nil {
			ids = append(ids, id)
		}
		places[id] = append(places[id], i)
	}
	var unreachable error
	for batch := range slices.Chunk(ids, itemsPerBatch) {
		names := make([]string, len(batch))
		for i, id := range batch {
			names[i] = itemName(id)
		}
		values := make([][]byte, len(batch))
		if unreachable == nil {
			var fetched [][]byte
			fetched, unreachable = x.entries.Get(ctx, x.Key, names...)
			copy(values, fetched)
		}
		for i, id := range batch {
			if values[i] == nil {
				missing = append(missing, id)
			} else if err := x.place(id, values[i], places[id]); err != nil {
				return err
			}
		}
	}
	return x.leaveToProviders(ctx, missing, places, unreachable)
}

// isHostedCall reports whether an item is the call of a provider's own tool, for which its id alone can stand.
func isHostedCall(v rawjson.Value) bool {
	kind := v.Get("type").String()
	return strings.HasSuffix(kind, "_call") && kind != item.FunctionCall && kind != item.CustomCall
}

// place puts a stored item wherever the input refers to it.
func (x *expansion) place(id string, data []byte, places []int) error {
	if refusal := x.Hold(len(data)); refusal != nil {
		return refusal
	}
	entry, refusal := x.parse(data)
	if refusal != nil {
		return refusal
	}
	if !entry.Get("item").IsSet() {
		return ItemNotFound(id)
	}
	for _, at := range places {
		if item.IsReference(x.items[at]) {
			x.items[at], x.changed = entry.Get("item"), true
		}
	}
	x.used[itemName(id)], x.used[responseName(entry.Get("response").String())] = true, true
	x.wroteItem(id, readAccount(entry))
	return nil
}

func (x *expansion) wroteItem(id string, by chat.ProviderAccount) {
	if !mayBeHeld(id) {
		return
	}
	if x.Holders.Items == nil {
		x.Holders.Items = map[string]chat.ProviderAccount{}
	}
	x.Holders.Items[id] = by
}

// leaveToProviders checks the owners of the items that have no copy.
func (x *expansion) leaveToProviders(ctx context.Context, ids []string, places map[string][]int, unreachable error) error {
	owners, err := x.Owners.Of(ctx, x.Key, ids...)
	for _, id := range ids {
		owner := owners[id]
		referred := slices.ContainsFunc(places[id], func(at int) bool { return item.IsReference(x.items[at]) })
		switch {
		case owner.Foreign && slices.ContainsFunc(places[id], func(at int) bool { return isHostedCall(x.items[at]) }):
			return ItemNotFound(id)
		case !referred && (err != nil || owner != Owner{}):
			x.wroteItem(id, owner.Account) // No account gets what may be another key's.
		case !referred:
		case !mayBeHeld(id) && unreachable != nil:
			return unreachable
		case !mayBeHeld(id), owner.Foreign:
			return ItemNotFound(id)
		case err != nil:
			return err
		case owner != Owner{}:
			x.Holders.Needed = owner.Account
		}
	}
	return nil
}

func (x *expansion) write() error {
	size := 0
	for _, v := range x.items {
		size += len(v.Raw()) + 1
	}
	if size > maxHistory+len(x.body.Raw()) {
		return chat.Errorf(http.StatusRequestEntityTooLarge, chat.CodeTooLarge, "the items that the input refers to are larger than %d MiB", maxHistory>>20)
	}
	size += len(x.body.Raw()) - len(x.body.Get("input").Raw())
	if refusal := x.Hold(bodyCopies * size); refusal != nil {
		return refusal
	}
	w := new(rawjson.Writer)
	w.Grow(size + maxID)
	w.Object().MembersOf(x.body, "input", "previous_response_id")
	if x.previous != "" {
		w.Key("previous_response_id").String(x.previous)
	}
	w.Key("input").Array()
	for _, v := range x.items {
		w.Value(v)
	}
	body, refusal := x.parse(w.EndArray().EndObject().Bytes())
	if refusal != nil {
		return refusal
	}
	x.Body = body
	return nil
}
