package cache

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"drover/internal/rawjson"
)

const (
	// DefaultTTL is how long a result is kept when no time is given.
	DefaultTTL = time.Hour
	// MaxResultBytes bounds one cached result.
	MaxResultBytes = 1 << 20

	// An entry is this byte, the definition's length as a uvarint, the definition and the result.
	entryVersion = 1
)

// ErrResultTooLarge is returned for a result of more than MaxResultBytes.
var ErrResultTooLarge = errors.New("the result is too large to cache")

// nameEscaper keeps one tool's prefix from being the start of another's, as "a:" is of "a:b:".
var nameEscaper = strings.NewReplacer("%", "%25", ":", "%3A")

// Scope says who may see an entry: one end user of one key, or with Shared everybody.
type Scope struct {
	Key, User string
	Shared    bool
}

// ToolCall names one entry.
type ToolCall struct {
	Tool      string
	Scope     Scope
	Arguments rawjson.Value
	// Definition is a hash of the tool's definition. An empty one, stored or asked for, matches any.
	Definition []byte
}

// Tools caches tools' results under tool_cache:{tool}:{scope's hash}:{arguments' hash}.
type Tools struct {
	store Store
}

// NewTools returns a tool cache on store.
func NewTools(store Store) *Tools { return &Tools{store} }

// Get returns a call's result as raw JSON, which the caller must not change.
func (t *Tools) Get(ctx context.Context, call ToolCall) (result []byte, hit bool, err error) {
	entry, err := t.store.Get(ctx, call.key())
	if err != nil {
		return nil, false, fmt.Errorf("read the tool cache: %w", err)
	}
	definition, result, ok := decodeEntry(entry)
	if !ok || len(definition) > 0 && len(call.Definition) > 0 && !bytes.Equal(definition, call.Definition) {
		return nil, false, nil
	}
	return result, true, nil
}

// Set keeps result, which is raw JSON, for ttl, or for DefaultTTL if that is zero.
func (t *Tools) Set(ctx context.Context, call ToolCall, result []byte, ttl time.Duration) error {
	if len(result) > MaxResultBytes {
		return fmt.Errorf("%w: %d bytes, and the most is %d", ErrResultTooLarge, len(result), MaxResultBytes)
	}
	entry := binary.AppendUvarint([]byte{entryVersion}, uint64(len(call.Definition)))
	entry = append(append(entry, call.Definition...), result...)
	if err := t.store.Set(ctx, call.key(), entry, cmp.Or(ttl, DefaultTTL)); err != nil {
		return fmt.Errorf("write the tool cache: %w", err)
	}
	return nil
}

// Invalidate removes one call's entry, whatever its definition.
func (t *Tools) Invalidate(ctx context.Context, call ToolCall) (removed int, err error) {
	return t.store.Delete(ctx, call.key())
}

// Clear removes one scope's entries for a tool.
func (t *Tools) Clear(ctx context.Context, tool string, scope Scope) (removed int, err error) {
	return t.store.DeletePrefix(ctx, scope.prefix(tool))
}

// ClearAll removes everybody's entries for a tool.
func (t *Tools) ClearAll(ctx context.Context, tool string) (removed int, err error) {
	return t.store.DeletePrefix(ctx, toolPrefix(tool))
}

// decodeEntry reports false for none, and for one of another version, which is thus a miss.
func decodeEntry(entry []byte) (definition, result []byte, ok bool) {
	if len(entry) == 0 || entry[0] != entryVersion {
		return nil, nil, false
	}
	size, n := binary.Uvarint(entry[1:])
	if n <= 0 || size >= uint64(len(entry)-1-n) {
		return nil, nil, false
	}
	rest := entry[1+n:]
	return rest[:size], rest[size:], true
}

func toolPrefix(tool string) string { return "tool_cache:" + nameEscaper.Replace(tool) + ":" }

func (s Scope) prefix(tool string) string {
	// The key's length says where the user starts. The shared scope alone is empty.
	var framed []byte
	if !s.Shared {
		framed = binary.AppendUvarint(make([]byte, 0, 128), uint64(len(s.Key)))
		framed = append(append(framed, s.Key...), s.User...)
	}
	return toolPrefix(tool) + digest(framed) + ":"
}

func (c ToolCall) key() string {
	return c.Scope.prefix(c.Tool) + digest(Canonical(make([]byte, 0, len(c.Arguments.Raw())), c.Arguments))
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
