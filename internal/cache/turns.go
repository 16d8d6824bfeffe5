package cache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

const (
	// turnTTL runs from a turn's last reading, so a live conversation keeps all of its turns.
	turnTTL     = 6 * time.Hour
	turnVersion = 1
	// maxTurnBytes bounds one turn. A larger one is forgotten.
	maxTurnBytes = 4 << 20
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
}

// Turns is turn memory. Losing an entry degrades a request, and never fails one.
type Turns struct {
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
	}
	data := w.EndObject().Bytes()
	if len(data) > maxTurnBytes {
		return nil
	}
	return t.store.Set(ctx, turnPrefix(key)+name, data, turnTTL)
}

// Recall fetches turns in one round trip. One that is unknown or unreadable is nil.
func (t *Turns) Recall(ctx context.Context, key string, names []string) ([]*Turn, error) {
	turns, keys, prefix := make([]*Turn, len(names)), make([]string, len(names)), turnPrefix(key)
	for i, name := range names {
		keys[i] = prefix + name
	}
	values, err := t.store.GetMany(ctx, keys, turnTTL)
	for i, data := range values {
		if data != nil {
			turns[i] = readTurn(data)
		}
	}
	return turns, err
}

func readTurn(data []byte) *Turn {
	v, _ := rawjson.Parse(data) // What is broken has no version.
	if v.Get("version").Int() != turnVersion {
		return nil
	}
	turn := &Turn{
		Model: v.Get("model").String(), Faults: v.Get("faults").Int(), Tokens: v.Get("tokens").Int(), At: time.Unix(int64(v.Get("at").Float()), 0),
		Parts: readParts(v.Get("parts")), Results: readParts(v.Get("results")), Shown: v.Get("shown").Text(),
	}
	for _, m := range v.Get("rounds").Items() {
		role := chat.User
		if m.Get("assistant").Bool() {
			role = chat.Assistant
		}
		turn.Rounds = append(turn.Rounds, chat.Message{Role: role, Parts: readParts(m.Get("parts"))})
	}
	return turn
}
