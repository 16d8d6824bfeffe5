package cache

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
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
	noteVersion  = 1

	entryPrefix = "tool_cache:"
	notePrefix  = "tool_note:"
)

// ErrResultTooLarge is returned for a result of more than MaxResultBytes.
var ErrResultTooLarge = errors.New("the result is too large to cache")

// nameEscaper keeps one tool's prefix from being the start of another's, as "a:" is of "a:b:".
var nameEscaper = strings.NewReplacer("%", "%25", ":", "%3A")

// Scope says who may see an entry: one end user of one key, or with Shared everybody.
type Scope struct {
	Key, User string
	// Run narrows it to one run, unless it is empty.
	Run    string
	Shared bool
}

// ToolCall names one entry.
type ToolCall struct {
	Tool      string
	Scope     Scope
	Arguments rawjson.Value
	// Definition is a hash of the tool's definition. An empty one, stored or asked for, matches any.
	Definition []byte
}

// Entry is a result, and what is known of it.
type Entry struct {
	// Result is raw JSON, which the caller must not change. It is nil where only the fingerprint is kept.
	Result []byte
	Note
}

// Note is kept beside a result, so that the result's own format stays one that every release reads.
type Note struct {
	// Fingerprint is a hash by which results are compared. Without one, no note is kept.
	Fingerprint []byte `json:"fingerprint"`
	// Run is the run that taught the result, or empty.
	Run string `json:"run,omitempty"`
	// Took is how long the tool ran.
	Took time.Duration `json:"took_ns,omitempty"`
	// Plain says that the result is text, and not JSON.
	Plain bool `json:"plain,omitempty"`
}

type storedNote struct {
	Note
	Version    int    `json:"version"`
	Definition []byte `json:"definition"`
	// Of is a hash of the entry's bytes, since the two are not written in one step.
	Of string `json:"of"`
}

// Found is what the cache knows of a call.
type Found struct {
	// Entry is nil on a miss.
	Entry *Entry
	// Stamp changes with each invalidation that covers the call.
	Stamp string
	// GaveJSON says that the tool has given JSON.
	GaveJSON bool
}

// Tools caches tools' results under tool_cache:{tool}:{scope's hash}:{arguments' hash}, and their notes under tool_note: likewise.
type Tools struct {
	store  Store
	shares shares
}

// NewTools returns a tool cache on store.
func NewTools(store Store) *Tools {
	return &Tools{store: store, shares: shares{each: shareBytes, byOwner: map[string]*share{}}}
}

// Get looks a call up.
func (t *Tools) Get(ctx context.Context, call ToolCall) (Found, error) {
	path := call.path()
	values, err := t.store.GetMany(ctx, append([]string{entryPrefix + path, notePrefix + path, call.gaveJSONKey()}, call.stampKeys(path)...), 0)
	if err != nil {
		return Found{}, fmt.Errorf("read the tool cache: %w", err)
	}
	found := Found{Entry: readEntry(values[0], values[1], call.Definition), GaveJSON: values[2] != nil, Stamp: stampOf(values[3:])}
	if found.Entry == nil || found.Entry.Run == "" {
		return found, nil
	}
	standing, err := t.store.Get(ctx, standingKey(found.Entry.Run))
	if string(standing) != trusted { // So losing the run's standing loses its entries, and never its bad score.
		found.Entry = nil
	}
	return found, err
}

// readEntry returns nil unless the stored entry and note make a whole that fits the definition.
func readEntry(entry, note, wanted []byte) *Entry {
	definition, result, ok := decodeEntry(entry)
	var noted storedNote
	if note != nil {
		ok = json.Unmarshal(note, &noted) == nil && noted.Version == noteVersion && noted.Of == digest(entry)
		definition = noted.Definition
	}
	if !ok || len(definition) > 0 && len(wanted) > 0 && !bytes.Equal(definition, wanted) {
		return nil
	}
	return &Entry{result, noted.Note}
}

// Set keeps an entry for ttl, or for DefaultTTL if that is zero.
func (t *Tools) Set(ctx context.Context, call ToolCall, e Entry, ttl time.Duration) error {
	if len(e.Result) > MaxResultBytes {
		return fmt.Errorf("%w: %d bytes, and the most is %d", ErrResultTooLarge, len(e.Result), MaxResultBytes)
	}
	var entry, note []byte
	if e.Result != nil {
		entry = binary.AppendUvarint([]byte{entryVersion}, uint64(len(call.Definition)))
		entry = append(append(entry, call.Definition...), e.Result...)
	}
	if e.Fingerprint != nil {
		note, _ = json.Marshal(storedNote{e.Note, noteVersion, call.Definition, digest(entry)}) // It holds nothing that could fail.
	}
	// The note comes first and goes last: an entry without one would be served whatever its run scored.
	path := call.path()
	if err := t.write(ctx, call.Scope.Key, cmp.Or(ttl, DefaultTTL), Pair{notePrefix + path, note}, Pair{entryPrefix + path, entry}); err != nil {
		return fmt.Errorf("write the tool cache: %w", err)
	}
	return nil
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

// A path is a key without its prefix: {tool}:{scope}:{arguments}, with {run}: before the last in a run's scope.
func toolPath(tool string) string { return nameEscaper.Replace(tool) + ":" }

func (s Scope) ownerPath(tool string) string {
	// The key's length says where the user starts. The shared scope alone is empty.
	var framed []byte
	if !s.Shared {
		framed = binary.AppendUvarint(make([]byte, 0, 128), uint64(len(s.Key)))
		framed = append(append(framed, s.Key...), s.User...)
	}
	return toolPath(tool) + digest(framed) + ":"
}

func (s Scope) path(tool string) string {
	if s.Run == "" {
		return s.ownerPath(tool)
	}
	return s.ownerPath(tool) + digest([]byte(s.Run)) + ":"
}

func (c ToolCall) path() string {
	return c.Scope.path(c.Tool) + digest(Canonical(make([]byte, 0, len(c.Arguments.Raw())), c.Arguments))
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
