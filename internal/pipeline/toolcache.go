package pipeline

import (
	"context"
	"slices"
	"time"

	"drover/internal/cache"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/rawjson"
	"drover/internal/tools"
)

// clientToolCache learns the results of the tools that the client runs, and answers
// later calls with them. It is nil if the request offers no cached tool.
// Its entries are as the client has them, without placeholders, which no other request could restore.
type clientToolCache struct {
	*tools.Cache
	box *toolbox
	req *chat.Request
	// tool finds an offered tool by name.
	tool func(string) *chat.Tool

	settings map[string]*config.ToolCache
	// definitions holds the hashes of the tools that have been called.
	definitions map[string][]byte
	// answered holds the calls that the cache has answered in this request, and unanswered those that it has left to the client.
	answered   map[string]bool
	unanswered map[string]cache.Pending
}

func (b *toolbox) newClientToolCache(req *chat.Request) (c *clientToolCache) {
	if req.Stateful || req.Choices > 1 {
		return nil
	}
	for i := range req.Tools {
		name := req.Tools[i].Name
		listed := b.job.Config.Tool(name)
		if listed == nil || listed.Cache == nil || b.own.find(name) != nil {
			continue
		}
		if c == nil {
			c = &clientToolCache{
				Cache: b.runner.Cache, box: b, req: req, tool: req.ToolFinder(), settings: map[string]*config.ToolCache{},
				definitions: map[string][]byte{}, answered: map[string]bool{}, unanswered: map[string]cache.Pending{},
			}
		}
		c.settings[name] = listed.Cache
	}
	return c
}

// useOf gives a call as the cache sees it, and reports whether the cache may take part in it.
func (c *clientToolCache) useOf(call *chat.Part) (_ tools.Use, cacheable bool) {
	settings := c.settings[call.Name]
	if settings == nil {
		return tools.Use{}, false
	}
	arguments, isObject := call.ArgumentsObject()
	use := tools.NewUse(call.Name, settings, c.box.caller, c.box.rec.guard.screen().RestoreJSON(arguments))
	if !isObject || !use.Cacheable() || c.box.job.NoCache {
		return use, false
	}
	if c.definitions[call.Name] == nil {
		c.definitions[call.Name] = tools.DefinitionHash(c.tool(call.Name))
	}
	use.Definition = c.definitions[call.Name]
	return use, true
}

// idOf is a call's id, if the client will send that back.
func (c *clientToolCache) idOf(call *chat.Part) string {
	if c.req.NoCallIDs {
		return ""
	}
	return call.ID
}

func callName(use tools.Use) string { return string(cache.Canonical([]byte(use.Tool), use.Arguments)) }

// answer returns the results of all of the calls, or nil if the client must get them.
func (c *clientToolCache) answer(ctx context.Context, calls []chat.Part) ([]chat.Part, error) {
	if c == nil {
		return nil, nil
	}
	start := time.Now()
	var uses []tools.Use
	var hits []tools.Lookup
	for i := range calls {
		use, cacheable := c.useOf(&calls[i])
		if !cacheable || c.answered[callName(use)] { // A model that asks again did not like the answer, and would go on asking.
			continue
		}
		lookup, err := c.Look(ctx, use)
		c.box.rec.degraded("tool cache", err)
		if lookup.Result == nil {
			c.Counts.Add(use, lookup.Tally())
			c.unanswered[callName(use)] = lookup.Pending
			continue
		}
		uses, hits = append(uses, use), append(hits, lookup)
	}
	if len(hits) < len(calls) {
		return nil, nil
	}
	outcomes := make([]tools.Result, len(calls))
	for i, hit := range hits {
		c.answered[callName(uses[i])] = true
		tally := hit.Tally()
		tally.Calls = 1
		c.Counts.Add(uses[i], tally)
		outcomes[i] = tools.Result{Text: tools.ResultText(hit.Result), Cached: true}
	}
	return c.box.results(ctx, calls, outcomes, start)
}

// expect counts the calls that go to the client, and notes the cacheable ones, so that their results can be learned.
func (c *clientToolCache) expect(ctx context.Context, calls []chat.Part) {
	if c == nil {
		return
	}
	for i := range calls {
		use, cacheable := c.useOf(&calls[i])
		c.Counts.Add(use, tools.Tally{Calls: 1})
		if cacheable {
			c.box.rec.degraded("tool cache", c.expectCall(ctx, use, c.idOf(&calls[i])))
		}
	}
}

func (c *clientToolCache) expectCall(ctx context.Context, use tools.Use, id string) error {
	pending, looked := c.unanswered[callName(use)]
	if !looked {
		lookup, err := c.Look(ctx, use)
		if err != nil {
			return err
		}
		pending = lookup.Pending
	}
	return c.Expect(ctx, use, id, pending)
}

// learn takes the results that the client has just brought: those after the last assistant turn.
func (c *clientToolCache) learn(ctx context.Context) {
	if c == nil || c.box.caller.Run == "" { // No score could reach what a request outside any run taught.
		return
	}
	var lastTurn, after []chat.Message
	for start, turn := range chat.Turns(c.req.Messages) {
		if turn[0].Role == chat.Assistant {
			lastTurn, after = turn, c.req.Messages[start+len(turn):]
		}
	}
	results := map[string]*chat.Part{}
	for p := range chat.PartsOf(after) {
		if p.Kind == chat.ResultPart {
			results[p.ID] = p
		}
	}
	for call := range chat.PartsOf(lastTurn) {
		result := results[call.ID]
		if call.Kind != chat.CallPart || result == nil {
			continue
		}
		if use, cacheable := c.useOf(call); cacheable && isLearnable(result) {
			text := new(rawjson.Writer).Text(c.box.rec.guard.screen().Restore(result.ResultText())).Bytes()
			c.box.rec.degraded("tool cache", c.Returned(ctx, use, c.idOf(call), text, len(results)))
		}
	}
}

// isLearnable leaves out results that are marked as errors, or are more than text.
func isLearnable(result *chat.Part) bool {
	return !result.IsError && !slices.ContainsFunc(result.Content, func(p chat.Part) bool { return p.Kind != chat.TextPart })
}
