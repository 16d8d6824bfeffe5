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

// clientCache returns the cache settings of a tool that the client runs, or nil.
func (x *exchange) clientCache(name string) *config.ToolCache {
	listed := x.Config.Tool(name)
	if listed == nil || x.ownTool(name) != nil || x.request.Stateful || x.request.Choices > 1 {
		return nil
	}
	return listed.Cache
}

func (x *exchange) findCachedTools() {
	x.anyCached = slices.ContainsFunc(x.request.Tools, func(t chat.Tool) bool { return x.clientCache(t.Name) != nil })
	if x.anyCached || slices.ContainsFunc(x.ownTools, func(t *tools.Tool) bool { return t.Cache != nil }) {
		x.cacheApplies()
	}
}

func (x *exchange) cacheApplies() {
	if x.result.Cache = cacheMiss; x.NoCache {
		x.result.Cache = cacheBypass
	}
}

// entryOf names the cache entry of a call to one of the client's tools, if it has one.
func (x *exchange) entryOf(call *chat.Part) (*cache.Asked, *config.ToolCache) {
	settings, tool := x.clientCache(call.Name), x.request.Tool(call.Name)
	if settings == nil || tool == nil {
		return nil, nil
	}
	arguments, isObject := call.ArgumentsObject()
	if !isObject {
		return nil, nil
	}
	asked := &cache.Asked{ToolCall: tools.Entry(tool, settings, x.Key.Name, x.User, arguments), Key: x.Key.Name, ID: call.ID}
	if x.request.NoCallIDs {
		asked.ID = ""
	}
	return asked, settings
}

// answerFromCache returns the results of all of a turn's client calls, or nil if the client must get them.
func (x *exchange) answerFromCache(ctx context.Context, req *chat.Request, calls []chat.Part, lastRound bool) []chat.Part {
	// A client that forces a call is owed one.
	if x.NoCache || lastRound || req.Choice.Forced() {
		return nil
	}
	start := time.Now()
	calls = slices.DeleteFunc(slices.Clone(calls), func(c chat.Part) bool { return x.ownTool(c.Name) != nil })
	texts, names := make([]string, len(calls)), make([]string, len(calls))
	for i := range calls {
		entry, _ := x.entryOf(&calls[i])
		if entry == nil {
			return nil
		}
		// A model that asks again did not like the answer, and would go on asking.
		if names[i] = string(cache.Canonical([]byte(entry.Tool), entry.Arguments)); x.answered[names[i]] {
			return nil
		}
		result, hit, err := x.ToolCache.Get(ctx, entry.ToolCall)
		x.degraded("tool cache", err)
		if !hit {
			x.Tools.Looked(entry.Tool, false)
			return nil
		}
		texts[i] = tools.ResultText(result)
	}
	if x.answered == nil {
		x.answered = map[string]bool{}
	}
	results := make([]chat.Part, len(calls))
	for i := range calls {
		x.answered[names[i]] = true
		x.Tools.Looked(calls[i].Name, true)
		results[i] = x.resultOf(&calls[i], tools.Result{Text: texts[i], Cached: true}, start)
	}
	return results
}

// expectResults notes the cacheable calls that go to the client, so that their results can be learned.
func (x *exchange) expectResults(ctx context.Context, final *answer) {
	if !x.anyCached || x.NoCache {
		return
	}
	for _, call := range final.reply.Calls() {
		if entry, _ := x.entryOf(&call); entry != nil {
			x.degraded("tool cache", x.ToolCache.Expect(ctx, entry))
		}
	}
}

// learn caches the results that the client has just brought: those after the last assistant turn.
func (x *exchange) learn(ctx context.Context) {
	if !x.anyCached || x.NoCache {
		return
	}
	var lastTurn, after []chat.Message
	for start, turn := range chat.Turns(x.request.Messages) {
		if turn[0].Role == chat.Assistant {
			lastTurn, after = turn, x.request.Messages[start+len(turn):]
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
			x.degraded("tool cache", x.learnResult(ctx, call, result))
		}
	}
}

func (x *exchange) learnResult(ctx context.Context, call, result *chat.Part) error {
	entry, settings := x.entryOf(call)
	text := new(rawjson.Writer).Text(result.ResultText()).Bytes()
	if entry == nil || len(text) > cache.MaxResultBytes {
		return nil
	}
	if fresh, err := x.ToolCache.Claim(ctx, entry); !fresh {
		return err
	}
	return x.ToolCache.Set(ctx, entry.ToolCall, text, settings.TTL)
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

// degraded logs the failure of a store that a request can do without.
func (x *exchange) degraded(store string, err error) {
	if err != nil {
		x.Telemetry.Log.Debug("going on without the "+store, "id", x.ID, "error", err)
	}
}
