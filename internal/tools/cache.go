package tools

import (
	"bytes"
	"context"
	"math/rand/v2"
	"time"

	"drover/internal/cache"
	"drover/internal/config"
	"drover/internal/schema"
)

// Cache decides what is served and what is learned, alike for the tools that
// clients run, those that the gateway runs, and results that come by the API.
type Cache struct {
	Counts *Counts

	store   *cache.Tools
	checker *schema.Checker
}

// Lookup is what the cache has for a call.
type Lookup struct {
	// Result is nil if the call has to go to its tool, and Pending then goes with it.
	Result  []byte
	Pending cache.Pending

	took time.Duration
}

// Tally counts a lookup that was acted on. One that verifies is counted when its result comes.
func (l Lookup) Tally() Tally {
	switch {
	case l.Result != nil:
		return Tally{Hits: 1, SecondsSaved: l.took.Seconds()}
	case l.Pending.Expected != nil:
		return Tally{}
	}
	return Tally{Misses: 1}
}

// Look looks up a call that is Cacheable. With an error it is a miss.
func (c *Cache) Look(ctx context.Context, use Use) (Lookup, error) {
	return c.look(ctx, use, rand.Float64() < use.Settings.Verify)
}

func (c *Cache) look(ctx context.Context, use Use, verify bool) (Lookup, error) {
	found, err := c.store.Get(ctx, use.ToolCall)
	lookup := Lookup{Pending: cache.Pending{Stamp: found.Stamp, Since: time.Now()}}
	entry, accept := found.Entry, use.Settings.Accept
	switch {
	case entry == nil:
	case entry.Plain && found.GaveJSON && !allowsText(accept): // The text came before the tool's first JSON.
	case entry.Result != nil && accept.Exists() && !c.accepts(accept, read(entry.Result)): // The schema is newer than the entry.
	case !verify:
		lookup.Result, lookup.took = entry.Result, entry.Took
	case entry.Fingerprint != nil:
		lookup.Pending.Expected = entry.Fingerprint
	default:
		lookup.Pending.Expected = read(entry.Result).fingerprint()
	}
	return lookup, err
}

// learn takes a tool's result, as raw JSON. It verifies the entry if the call was sent for that, and otherwise becomes the entry.
func (c *Cache) learn(ctx context.Context, use Use, pending cache.Pending, result []byte, took time.Duration) (Refusal, error) {
	found, err := c.store.Get(ctx, use.ToolCall)
	if err != nil {
		return "", err
	}
	r := read(result)
	if refusal := c.judge(r, use.Settings.Accept, found.GaveJSON); refusal != "" {
		return refusal, nil
	}
	switch {
	case pending.Expected != nil:
		return c.compare(ctx, use, bytes.Equal(r.fingerprint(), pending.Expected), took)
	case pending.Stamp != found.Stamp:
		return invalidated, nil
	}
	return c.keep(ctx, use, r, result, took, pending.Stamp)
}

// compare leaves an entry that agrees as it is, so that verifying never extends its life.
func (c *Cache) compare(ctx context.Context, use Use, agrees bool, took time.Duration) (Refusal, error) {
	if agrees {
		c.Counts.Add(use, Tally{Verified: 1, SecondsSavable: took.Seconds()})
		return "", nil
	}
	c.Counts.Add(use, Tally{Verified: 1, Disagreed: 1})
	_, err := c.store.Invalidate(ctx, use.ToolCall)
	return disagreement, err
}

func (c *Cache) keep(ctx context.Context, use Use, r reading, result []byte, took time.Duration, stamp string) (Refusal, error) {
	settings, run := use.Settings, use.Caller.Run
	if use.Caller.RunFailed {
		return runFailed, nil
	}
	if run != "" {
		trusted, err := c.store.Trust(ctx, run, settings.LongestTTL)
		if !trusted {
			return runFailed, err
		}
	}
	if r.isJSON() {
		if err := c.store.NoteJSON(ctx, use.ToolCall, settings.TTL); err != nil {
			return "", err
		}
	}
	entry := cache.Entry{Note: cache.Note{Fingerprint: r.fingerprint(), Run: run, Took: took, Plain: r.isPlain()}}
	if settings.Serves() {
		entry.Result = result
	}
	stored, err := c.store.SetUnlessInvalidated(ctx, use.ToolCall, entry, settings.TTL, stamp)
	if !stored {
		return invalidated, err
	}
	return "", nil
}

// DropRun drops what a run has taught, and lets it teach nothing more.
func (c *Cache) DropRun(ctx context.Context, cfg *config.Config, run string) error {
	longest := cfg.LongestToolTTL()
	if longest == 0 {
		return nil
	}
	return c.store.Distrust(ctx, run, longest)
}

// Invalidate removes the call's entry, or unless justOne all in its scope. A
// caller that names no run, where the scope is a run, cannot mean just one.
func (c *Cache) Invalidate(ctx context.Context, use Use, justOne bool) (removed int, _ error) {
	if justOne && (use.Settings == nil || use.Cacheable()) {
		return c.store.Invalidate(ctx, use.ToolCall)
	}
	return c.store.Clear(ctx, use.Tool, use.Scope)
}

// ClearAll removes everybody's entries for a tool.
func (c *Cache) ClearAll(ctx context.Context, tool string) (removed int, _ error) {
	return c.store.ClearAll(ctx, tool)
}
