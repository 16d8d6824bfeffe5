package cache

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"time"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

const (
	// turnTTL runs from a turn's last reading, so a live conversation keeps all of its turns.
	turnTTL     = 6 * time.Hour
	turnVersion = 1
	// apartVersion marks an entry whose turn is stored under apart and its name.
	apartVersion, apart = 2, "apart:"
	// maxTurnBytes bounds one turn. A larger one is forgotten.
	maxTurnBytes = 4 << 20
	// A turn of more than maxInlineBytes is stored apart, and its entry says only how large it is.
	// So a batch of entries is small, and a reader knows the size of the rest before it fetches it.
	maxInlineBytes = 32 << 10
	turnsPerBatch  = 256
)

// Turn is what the next request needs of a reply, beyond what stock clients send back.
type Turn struct {
	// Model wrote the reply, and Faults counts its invalid replies in a row.
	Model  string
	Faults int
	// Tokens is the prompt that the provider may hold in its cache since At.
	Tokens int
	At     time.Time

	// The rest is empty where the client's own copy is whole.

	// Rounds holds the tool rounds before the reply, which the client never saw.
	Rounds []chat.Message
	// Parts is the reply as the model wrote it, and Results answers its calls to the gateway's tools.
	Parts, Results []chat.Part
	// Shown is the text that the client was given, or a summary.
	Shown rawjson.Text
	// Sealed is set under guards. It holds, encrypted, the values of placeholders that the client has never sent.
	Sealed []byte
}

// Turns is turn memory. Losing an entry degrades a request, and never fails one.
type Turns struct {
	Quota *Quota
	store Store
}

// NewTurns returns turn memory on store.
func NewTurns(store Store) *Turns { return &Turns{store: store} }

// turnPrefix keeps each key's turns apart.
func turnPrefix(key string) string {
	sum := sha256.Sum256([]byte(key))
	return "turn:" + hex.EncodeToString(sum[:16]) + ":"
}

// Remember keeps a turn under a client's key and a name.
func (t *Turns) Remember(ctx context.Context, key, name string, turn *Turn) error {
	w := new(rawjson.Writer).Object().Key("version").Int(turnVersion).Key("model").String(turn.Model).Key("faults").Int(turn.Faults)
	w.Key("tokens").Int(turn.Tokens).Key("at").Int64(turn.At.Unix()).Key("shown").Text(turn.Shown)
	if len(turn.Parts) > 0 || len(turn.Rounds) > 0 {
		w.Key("rounds").Array()
		for _, m := range turn.Rounds {
			writeParts(w.Object().Key("assistant").Bool(m.Role == chat.Assistant), "parts", m.Parts)
			w.EndObject()
		}
		writeParts(w.EndArray(), "parts", turn.Parts)
		writeParts(w, "results", turn.Results)
		if turn.Sealed != nil {
			w.Key("sealed").Text(base64.StdEncoding.AppendEncode(nil, turn.Sealed))
		}
	}
	data := w.EndObject().Bytes()
	if len(data) > maxTurnBytes {
		return nil
	}
	if len(data) > maxInlineBytes {
		if err := t.Quota.set(ctx, t.store, turnPrefix(key), turnPrefix(key)+apart+name, data, turnTTL); err != nil {
			return err
		}
		data = new(rawjson.Writer).Object().Key("version").Int(apartVersion).Key("bytes").Int(len(data)).EndObject().Bytes()
	}
	return t.Quota.set(ctx, t.store, turnPrefix(key), turnPrefix(key)+name, data, turnTTL)
}

// Recall fetches turns. One that is unknown or unreadable is nil.
func (t *Turns) Recall(ctx context.Context, key string, names []string) ([]*Turn, error) {
	return t.RecallWhile(ctx, key, names, func(int) bool { return true })
}

// RecallWhile is Recall from the last name back, until fits refuses a turn's size. A usual history takes one round trip.
func (t *Turns) RecallWhile(ctx context.Context, key string, names []string, fits func(bytes int) bool) ([]*Turn, error) {
	turns, prefix := make([]*Turn, len(names)), turnPrefix(key)
	for end := len(names); end > 0; end -= turnsPerBatch {
		start := max(end-turnsPerBatch, 0)
		full, err := t.recallBatch(ctx, prefix, names[start:end], turns[start:end], fits)
		if full || err != nil {
			return turns, err
		}
	}
	return turns, nil
}

func (t *Turns) recallBatch(ctx context.Context, prefix string, names []string, turns []*Turn, fits func(int) bool) (full bool, err error) {
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = prefix + name
	}
	values, err := t.Quota.getMany(ctx, t.store, prefix, keys, turnTTL)
	var largeKeys []string
	var places []int
	for i, data := range slices.Backward(values) {
		if data == nil {
			continue
		}
		entry, _ := rawjson.Parse(data) // What is broken has no version.
		full = !fits(len(data) + entry.Get("bytes").Int())
		if full {
			break
		}
		turns[i] = readTurn(entry)
		if entry.Get("version").Int() == apartVersion {
			largeKeys, places = append(largeKeys, prefix+apart+names[i]), append(places, i)
		}
	}
	if len(largeKeys) == 0 {
		return full, err
	}
	values, err = t.Quota.getMany(ctx, t.store, prefix, largeKeys, turnTTL)
	for i, data := range values {
		entry, _ := rawjson.Parse(data) // Nor has what is gone.
		turns[places[i]] = readTurn(entry)
	}
	return full, err
}

func readTurn(v rawjson.Value) *Turn {
	if v.Get("version").Int() != turnVersion {
		return nil
	}
	turn := &Turn{
		Model: v.Get("model").String(), Faults: v.Get("faults").Int(), Tokens: v.Get("tokens").Int(), At: time.Unix(int64(v.Get("at").Float()), 0),
		Parts: readParts(v.Get("parts")), Results: readParts(v.Get("results")), Shown: v.Get("shown").Text(),
	}
	turn.Sealed, _ = base64.StdEncoding.AppendDecode(nil, v.Get("sealed").Text()) // What is damaged does not open.
	for _, m := range v.Get("rounds").Items() {
		role := chat.User
		if m.Get("assistant").Bool() {
			role = chat.Assistant
		}
		turn.Rounds = append(turn.Rounds, chat.Message{Role: role, Parts: readParts(m.Get("parts"))})
	}
	return turn
}
