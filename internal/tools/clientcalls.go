package tools

import (
	"context"
	"time"

	"drover/internal/cache"
)

// byAPI stands for the id of a call that a client looks up and sets by itself. No model's call has it.
const byAPI = "\x00api"

func (u Use) asked(id string) *cache.Asked {
	return &cache.Asked{ToolCall: u.ToolCall, Key: u.Caller.Key, ID: id}
}

// Expect notes a call that a client is about to run, so that any replica can take its result.
func (c *Cache) Expect(ctx context.Context, use Use, id string, pending cache.Pending) error {
	return c.store.Expect(ctx, use.asked(id), pending)
}

// Returned takes a client's result of an expected call, as raw JSON.
// The client ran so many calls in the same time, and each is credited with an even part of it.
func (c *Cache) Returned(ctx context.Context, use Use, id string, result []byte, calls int) error {
	pending, err := c.store.Claim(ctx, use.asked(id))
	if pending == nil || len(result) > cache.MaxResultBytes {
		return err
	}
	_, err = c.learn(ctx, use, *pending, result, timeAway(pending)/time.Duration(calls))
	return err
}

func timeAway(pending *cache.Pending) time.Duration {
	if pending.Since.IsZero() {
		return 0
	}
	return max(0, time.Since(pending.Since)) // Another replica's clock may be ahead.
}

// Get answers a client that asks the cache itself. The result is nil on a miss.
func (c *Cache) Get(ctx context.Context, use Use) ([]byte, error) {
	c.Counts.Add(use, Tally{Calls: 1})
	if use.Settings == nil {
		found, err := c.store.Get(ctx, use.ToolCall)
		var lookup Lookup
		if found.Entry != nil {
			lookup.Result = found.Entry.Result
		}
		c.Counts.Add(use, lookup.Tally())
		return lookup.Result, err
	}
	if !use.Cacheable() {
		return nil, nil
	}
	lookup, err := c.Look(ctx, use)
	c.Counts.Add(use, lookup.Tally())
	if lookup.Result != nil || err != nil {
		return lookup.Result, err
	}
	return nil, c.Expect(ctx, use, byAPI, lookup.Pending)
}

// Set takes a result that a client stores itself. For a tool without settings the cache is a plain store, which believes anything.
func (c *Cache) Set(ctx context.Context, use Use, result []byte) (Refusal, error) {
	if use.Settings == nil {
		return "", c.store.Set(ctx, use.ToolCall, cache.Entry{Result: result}, cache.DefaultTTL)
	}
	if !use.Cacheable() {
		return outOfScope, nil
	}
	pending, err := c.store.Claim(ctx, use.asked(byAPI))
	if err != nil {
		return "", err
	}
	if pending != nil {
		return c.learn(ctx, use, *pending, result, timeAway(pending))
	}
	// No miss came before it, so it is as fresh as can be told.
	lookup, err := c.look(ctx, use, false)
	if err != nil {
		return "", err
	}
	return c.learn(ctx, use, lookup.Pending, result, 0)
}
