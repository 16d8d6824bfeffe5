package cache

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"time"
)

// An invalidation leaves a random mark on the tool, scope or call before it removes anything. A call's marks
// make its stamp, so a result that was on its way meanwhile can be told from one that was asked for since.
const (
	markPrefix = "tool_invalidated:1:"
	// markTTL outlasts any call in flight.
	markTTL = 2 * resultWindow
)

func (c ToolCall) stampKeys(path string) []string {
	return []string{markPrefix + toolPath(c.Tool), markPrefix + c.Scope.ownerPath(c.Tool), markPrefix + c.Scope.path(c.Tool), markPrefix + path}
}

func stampOf(marks [][]byte) string { return string(bytes.Join(marks, nil)) }

func (t *Tools) mark(ctx context.Context, owner, path string) error {
	return t.write(ctx, owner, markTTL, Pair{markPrefix + path, []byte(rand.Text())})
}

// SetUnlessInvalidated is Set for a call that had this stamp when it went to its tool. The caller has just seen it unchanged.
func (t *Tools) SetUnlessInvalidated(ctx context.Context, call ToolCall, e Entry, ttl time.Duration, stamp string) (stored bool, _ error) {
	if err := t.Set(ctx, call, e, ttl); err != nil {
		return false, err
	}
	// An invalidation that marks after this reading also removes after the writing.
	path := call.path()
	marks, err := t.store.GetMany(ctx, call.stampKeys(path), 0)
	if err == nil && stampOf(marks) == stamp {
		return true, nil
	}
	_, removeErr := remove(ctx, t.store.Delete, path)
	return false, errors.Join(err, removeErr)
}

// Invalidate removes one call's entry, whatever its definition.
func (t *Tools) Invalidate(ctx context.Context, call ToolCall) (removed int, _ error) {
	path := call.path()
	if err := t.mark(ctx, call.Scope.Key, path); err != nil {
		return 0, err
	}
	return remove(ctx, t.store.Delete, path)
}

// Clear removes one scope's entries for a tool. A scope without a run covers all of its runs.
func (t *Tools) Clear(ctx context.Context, tool string, scope Scope) (removed int, _ error) {
	if err := t.mark(ctx, scope.Key, scope.path(tool)); err != nil {
		return 0, err
	}
	return remove(ctx, t.store.DeletePrefix, scope.path(tool))
}

// ClearAll removes everybody's entries for a tool, and forgets that it has given JSON.
func (t *Tools) ClearAll(ctx context.Context, tool string) (removed int, _ error) {
	if err := t.mark(ctx, "", toolPath(tool)); err != nil {
		return 0, err
	}
	if _, err := t.store.DeletePrefix(ctx, gaveJSONPrefix+toolPath(tool)); err != nil {
		return 0, err
	}
	return remove(ctx, t.store.DeletePrefix, toolPath(tool))
}

// remove deletes entries and then their notes. Where only fingerprints are kept, the notes are what it counts.
func remove(ctx context.Context, del func(context.Context, string) (int, error), path string) (int, error) {
	entries, err := del(ctx, entryPrefix+path)
	if err != nil {
		return entries, err
	}
	notes, err := del(ctx, notePrefix+path)
	return max(entries, notes), err
}
