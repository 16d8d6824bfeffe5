package cache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"
)

const (
	// resultWindow is how long a client may take over a call whose result is to be learned.
	resultWindow   = time.Hour
	askedVersion   = 1
	gaveJSONPrefix = "tool_json:1:"
)

// Asked is a call that a model made and a client was given to run.
type Asked struct {
	ToolCall
	// Key is the client's key, whatever the entry's scope, and ID the call's.
	Key, ID string
}

func (a *Asked) key() string {
	sum := sha256.Sum256(Canonical(append([]byte(a.Key+"\x00"+a.Scope.User+"\x00"+a.ID+"\x00"+a.Tool+"\x00"), a.Definition...), a.Arguments))
	return "asked:1:" + hex.EncodeToString(sum[:])
}

// Pending is what a call that has gone to its tool needs when its result comes back.
type Pending struct {
	// Stamp is the call's as it left.
	Stamp string `json:"stamp,omitempty"`
	// Expected is the fingerprint of the entry that the call verifies, or nil.
	Expected []byte    `json:"expected,omitempty"`
	Since    time.Time `json:"since"`
}

// Expect notes a call, so that its result can be learned.
func (t *Tools) Expect(ctx context.Context, call *Asked, pending Pending) error {
	data, _ := json.Marshal(pending) // It holds nothing that could fail.
	return t.write(ctx, call.Key, resultWindow, Pair{call.key(), append([]byte{askedVersion}, data...)})
}

// Claim returns a call that was expected, and only once. So a made-up history
// cannot fill the cache, and a repeated one cannot extend an entry's life.
func (t *Tools) Claim(ctx context.Context, call *Asked) (*Pending, error) {
	key := call.key()
	data, err := t.store.Get(ctx, key)
	if len(data) == 0 || data[0] != askedVersion {
		return nil, err
	}
	t.shares.forget(call.Key, key)
	removed, err := t.store.Delete(ctx, key)
	if removed == 0 {
		return nil, err
	}
	pending := new(Pending)
	_ = json.Unmarshal(data[1:], pending) // The first release wrote the version alone.
	return pending, nil
}

// gaveJSONKey is each key's own, so that no key can stop another's text from being learned. The shared scope has one for all.
func (c ToolCall) gaveJSONKey() string {
	return gaveJSONPrefix + Scope{Key: c.Scope.Key, Shared: c.Scope.Shared}.path(c.Tool) + digest(c.Definition)
}

// NoteJSON remembers that the call's tool has given JSON, for a day longer than the entry lives.
func (t *Tools) NoteJSON(ctx context.Context, call ToolCall, ttl time.Duration) error {
	return t.write(ctx, call.Scope.Key, ttl+24*time.Hour, Pair{call.gaveJSONKey(), []byte{1}})
}

// A run's standing says whether what it taught may be served.
const trusted, distrusted = "trusted", "distrusted"

func standingKey(run string) string { return "tool_run:1:" + run }

// Trust reports whether a run may teach, and keeps its standing for entries that live up to longestTTL.
func (t *Tools) Trust(ctx context.Context, run string, longestTTL time.Duration) (bool, error) {
	key, ttl := standingKey(run), longestTTL+time.Minute
	earlier, err := t.store.Add(ctx, key, []byte(trusted), ttl)
	if earlier == nil {
		return err == nil, err
	}
	_, err = t.store.GetMany(ctx, []string{key}, ttl)
	return err == nil && string(earlier) == trusted, err
}

// Distrust drops all that a run has taught, and what its calls in flight would teach.
func (t *Tools) Distrust(ctx context.Context, run string, longestTTL time.Duration) error {
	return t.store.Set(ctx, standingKey(run), []byte(distrusted), longestTTL+resultWindow)
}
