package pipeline

import (
	"context"
	"regexp"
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
type clientToolCache struct {
	store  *cache.Tools
	runner *tools.Runner
	job    *Job
	req    *chat.Request
	rec    *recorder

	settings map[string]*config.ToolCache
	// answered holds the calls that the cache has answered in this request.
	answered map[string]bool
}

func (p *Pipeline) newClientToolCache(job *Job, req *chat.Request, own ownTools, rec *recorder) (c *clientToolCache) {
	if req.Stateful || req.Choices > 1 {
		return nil
	}
	for i := range req.Tools {
		name := req.Tools[i].Name
		listed := job.Config.Tool(name)
		if listed == nil || listed.Cache == nil || own.find(name) != nil {
			continue
		}
		if c == nil {
			c = &clientToolCache{store: p.ToolCache, runner: p.Tools, job: job, req: req, rec: rec, settings: map[string]*config.ToolCache{}, answered: map[string]bool{}}
		}
		c.settings[name] = listed.Cache
	}
	return c
}

func (c *clientToolCache) inUse() bool { return c != nil && !c.job.NoCache }

// entryOf names a call's cache entry, if it has one.
func (c *clientToolCache) entryOf(call *chat.Part) *cache.Asked {
	settings := c.settings[call.Name]
	if settings == nil {
		return nil
	}
	arguments, isObject := call.ArgumentsObject()
	if !isObject {
		return nil
	}
	key := c.job.Caller.Key.Name
	asked := &cache.Asked{ToolCall: tools.Entry(c.req.Tool(call.Name), settings, key, c.job.User, arguments), Key: key, ID: call.ID}
	if c.req.NoCallIDs {
		asked.ID = ""
	}
	return asked
}

// answer returns the results of all of the calls, or nil if the client must get them.
func (c *clientToolCache) answer(ctx context.Context, calls []chat.Part) []chat.Part {
	if !c.inUse() {
		return nil
	}
	start := time.Now()
	texts, names := make([]string, len(calls)), make([]string, len(calls))
	for i := range calls {
		entry := c.entryOf(&calls[i])
		if entry == nil {
			return nil
		}
		names[i] = string(cache.Canonical([]byte(entry.Tool), entry.Arguments))
		if c.answered[names[i]] { // A model that asks again did not like the answer, and would go on asking.
			return nil
		}
		result, hit, err := c.store.Get(ctx, entry.ToolCall)
		c.rec.degraded("tool cache", err)
		if !hit {
			c.runner.Looked(entry.Tool, false)
			return nil
		}
		texts[i] = tools.ResultText(result)
	}
	results := make([]chat.Part, len(calls))
	for i := range calls {
		c.answered[names[i]] = true
		c.runner.Looked(calls[i].Name, true)
		results[i] = recordResult(c.rec, &calls[i], tools.Result{Text: texts[i], Cached: true}, start)
	}
	return results
}

// expect notes the cacheable calls that go to the client, so that their results can be learned.
func (c *clientToolCache) expect(ctx context.Context, calls []chat.Part) {
	if !c.inUse() {
		return
	}
	for i := range calls {
		if entry := c.entryOf(&calls[i]); entry != nil {
			c.rec.degraded("tool cache", c.store.Expect(ctx, entry))
		}
	}
}

// learn caches the results that the client has just brought: those after the last assistant turn.
func (c *clientToolCache) learn(ctx context.Context) {
	if !c.inUse() {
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
		if p.Kind == chat.ResultPart && worthLearning(p) {
			results[p.ID] = p
		}
	}
	for call := range chat.PartsOf(lastTurn) {
		if result := results[call.ID]; call.Kind == chat.CallPart && result != nil {
			c.rec.degraded("tool cache", c.learnResult(ctx, call, result))
		}
	}
}

func (c *clientToolCache) learnResult(ctx context.Context, call, result *chat.Part) error {
	entry := c.entryOf(call)
	text := new(rawjson.Writer).Text(result.ResultText()).Bytes()
	if entry == nil || len(text) > cache.MaxResultBytes {
		return nil
	}
	fresh, err := c.store.Claim(ctx, entry)
	if !fresh {
		return err
	}
	return c.store.Set(ctx, entry.ToolCall, text, c.settings[call.Name].TTL)
}

// errorText matches how agent frameworks mark a failed tool where the API has no flag for it.
var errorText = regexp.MustCompile(`^\s*(Error\b|ERROR\b|An error occurred|Traceback \(most recent|\{\s*"error"\s*:\s*("[^"]|\{|true))`)

// worthLearning leaves out errors, and results that are more than text.
func worthLearning(result *chat.Part) bool {
	const enoughToTell = 200
	text := result.ResultText()
	return !result.IsError && !errorText.Match(text[:min(len(text), enoughToTell)].Bytes()) &&
		!slices.ContainsFunc(result.Content, func(p chat.Part) bool { return p.Kind != chat.TextPart })
}
