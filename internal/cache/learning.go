package cache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// resultWindow is how long a client may take over a call whose result is to be learned.
const resultWindow = time.Hour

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

// Expect notes a call, so that its result can be learned.
func (t *Tools) Expect(ctx context.Context, call *Asked) error {
	return t.store.Set(ctx, call.key(), []byte{1}, resultWindow)
}

// Claim reports whether a call was expected, and only once. So a made-up history
// cannot fill the cache, and a repeated one cannot extend an entry's life.
func (t *Tools) Claim(ctx context.Context, call *Asked) (bool, error) {
	removed, err := t.store.Delete(ctx, call.key())
	return removed > 0, err
}
