package fake

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"drover/test/harness"
)

// claudePrefix is a prompt up to the end of one of its blocks.
type claudePrefix struct {
	block  gjson.Result
	hash   string
	tokens int
	marked bool
}

// claudePrefixes walks a prompt in Anthropic's order: tools, system, messages.
// A token is four bytes, and a cache mark is no part of a block.
func claudePrefixes(request gjson.Result) []claudePrefix {
	prefixes := []claudePrefix{{hash: request.Get("model").Str}}
	add := func(role string, blocks []gjson.Result) {
		for _, block := range blocks {
			content, _ := block.Value().(object)
			delete(content, "cache_control")
			last, text := prefixes[len(prefixes)-1], encode(content)
			hash := fmt.Sprintf("%.8x", sha256.Sum256([]byte(last.hash+role+text)))
			prefixes = append(prefixes, claudePrefix{block, hash, last.tokens + len(text)/4, block.Get("cache_control").Exists()})
		}
	}
	add("tool", request.Get("tools").Array())
	add("system", claudeBlocks(request.Get("system")))
	for _, m := range request.Get("messages").Array() {
		add(m.Get("role").Str, claudeBlocks(m.Get("content")))
	}
	if request.Get("cache_control").Exists() {
		prefixes[len(prefixes)-1].marked = true
	}
	return prefixes
}

// AnthropicBinding is Anthropic with thinking that is valid only after the very
// prompt that produced it. The thinking ends with " @" and that prompt's hash.
func AnthropicBinding(model Model) harness.Answer {
	return func(w http.ResponseWriter, seen *harness.Seen) {
		prefixes := claudePrefixes(seen.JSON)
		for i, p := range prefixes[1:] {
			if thinking := p.block.Get("thinking"); thinking.Exists() && !strings.HasSuffix(thinking.Str, " @"+prefixes[i].hash) {
				claudeError(400, "invalid_request_error", "The thinking block is bound to a different conversation.")(w, seen)
				return
			}
		}
		Anthropic(func(c *Conversation) Turn {
			turn := model(c)
			if turn.Thinking != "" {
				turn.Thinking += " @" + prefixes[len(prefixes)-1].hash
			}
			return turn
		})(w, seen)
	}
}

// WithPromptCache gives a model behind Anthropic the usage of the documented cache
// rules: only a marked prefix of at least 1,024 tokens is written, and a mark finds
// an earlier write at most 20 blocks back. Entries do not expire.
func WithPromptCache(model Model) Model {
	const leastTokens, lookBack = 1024, 20
	var mu sync.Mutex
	written := map[string]bool{}
	return func(c *Conversation) Turn {
		mu.Lock()
		defer mu.Unlock()
		prefixes, read, cached := claudePrefixes(c.JSON), 0, 0
		var writes []string
		for i, p := range prefixes {
			if !p.marked || p.tokens < leastTokens {
				continue
			}
			for _, earlier := range prefixes[max(0, i+1-lookBack) : i+1] {
				if written[earlier.hash] {
					read = max(read, earlier.tokens)
				}
			}
			cached, writes = p.tokens, append(writes, p.hash)
		}
		for _, hash := range writes {
			written[hash] = true
		}
		turn := model(c)
		turn.Usage = Usage{Prompt: prefixes[len(prefixes)-1].tokens, Cached: read, CacheWrite: cached - read, Completion: DefaultUsage.Completion}
		return turn
	}
}
