package anthropic

import (
	"cmp"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// counts is the usage as Anthropic reports it, where input leaves out the cache.
type counts struct {
	input, cached, written, writtenLong, output, thinking int
	speed, tier                                           string
	// declines holds the category of each refusal that led to a fallback.
	declines []string
}

// maxDeclines is well over the longest chain of fallbacks.
const maxDeclines = 16

func (c *counts) readBlock(block rawjson.Value) {
	if block.Get("type").Is("fallback") && len(c.declines) < maxDeclines {
		c.declines = append(c.declines, block.Get("trigger").Get("category").String())
	}
}

// read takes in running totals, and reports whether they include the output's.
func (c *counts) read(message rawjson.Value, out *providers.Output) bool {
	usage := message.Get("usage")
	if !usage.IsSet() {
		return false
	}
	c.update(usage)
	out.Usage = c.usage()
	for _, iteration := range usage.Get("iterations").Items() {
		if iteration.Get("type").Is("compaction") { // It is billed, but is not in the totals.
			var extra counts
			extra.update(iteration)
			out.Usage.Add(extra.usage())
		}
	}
	return usage.Get("output_tokens").IsSet()
}

func (c *counts) update(usage rawjson.Value) {
	overwrite(&c.input, usage.Get("input_tokens"))
	overwrite(&c.cached, usage.Get("cache_read_input_tokens"))
	overwrite(&c.written, usage.Get("cache_creation_input_tokens"))
	overwrite(&c.writtenLong, usage.Get("cache_creation").Get("ephemeral_1h_input_tokens"))
	overwrite(&c.output, usage.Get("output_tokens"))
	overwrite(&c.thinking, usage.Get("output_tokens_details").Get("thinking_tokens"))
	c.tier = cmp.Or(usage.Get("service_tier").String(), c.tier)
	if speed := usage.Get("speed"); !speed.Is("standard") {
		c.speed = cmp.Or(speed.String(), c.speed)
	}
}

func overwrite(count *int, v rawjson.Value) {
	if v.IsSet() {
		*count = max(v.Int(), 0)
	}
}

func (c *counts) usage() chat.Usage {
	return chat.Usage{
		Prompt: c.input + c.cached + c.written, Cached: c.cached, CacheWrite: c.written, LongCacheWrite: min(c.writtenLong, c.written),
		Completion: c.output, Reasoning: c.thinking, Mode: cmp.Or(c.speed, c.tier),
	}
}
