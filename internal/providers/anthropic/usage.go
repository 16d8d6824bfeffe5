package anthropic

import (
	"cmp"
	"slices"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// counts is the usage as Anthropic reports it, where input leaves out the cache.
type counts struct {
	input, cached, written, writtenLong, output, thinking, searches int
	speed, tier, region                                             string
	// model is the latest that the reply has named as its author.
	model string
	// declines holds the category of each refusal that led to a fallback.
	declines []string
}

// maxDeclines is well over the longest chain of fallbacks.
const maxDeclines = 16

func (c *counts) readBlock(block rawjson.Value) {
	if block.Get("type").Is("fallback") && len(c.declines) < maxDeclines {
		c.declines = append(c.declines, block.Get("trigger").Get("category").String())
		c.model = cmp.Or(block.Get("to").Get("model").String(), c.model)
	}
}

// read takes in running totals, and reports whether they include the output's.
func (c *counts) read(message rawjson.Value, out *providers.Output) bool {
	usage := message.Get("usage")
	if !usage.IsSet() {
		return false
	}
	c.update(usage)
	c.model = cmp.Or(message.Get("model").String(), c.model)
	out.Usage = c.usage()
	for _, block := range message.Get("content").Items() {
		c.readBlock(block)
	}
	out.Receipt.Model = c.model
	c.readIterations(usage.Get("iterations"), out)
	if stop := message.Get("delta").Or(message); stop.Get("stop_reason").Is("refusal") {
		out.Receipt.Waived = out.Usage.Completion == 0 && isFreeRefusal(stop.Get("stop_details").Get("category").String())
	}
	return usage.Get("output_tokens").IsSet()
}

// isFreeRefusal says whether Anthropic waives a refusal that comes before any output.
func isFreeRefusal(category string) bool {
	return slices.Contains([]string{"", "cyber", "cryptanalysis", "general_harms"}, category)
}

// readIterations reads what is billed but is not in the totals: compaction, advisors, and models that declined.
func (c *counts) readIterations(iterations rawjson.Value, out *providers.Output) {
	if !iterations.IsSet() {
		return
	}
	receipt := &out.Receipt
	receipt.Asides = nil
	fellBack := false
	for _, iteration := range iterations.Items() {
		if iteration.Get("type").Is("fallback_message") {
			c.model, fellBack = cmp.Or(iteration.Get("model").String(), c.model), true
			receipt.Model = c.model
		}
	}
	for _, iteration := range iterations.Items() {
		part := counts{region: c.region}
		part.update(iteration)
		switch kind, model := iteration.Get("type"), iteration.Get("model").String(); {
		case kind.Is("compaction"):
			out.Usage.Add(part.usage())
		case kind.Is("advisor_message"):
			addAside(receipt, model, "advisor", part.usage())
		case fellBack && model != receipt.Model:
			addAside(receipt, model, declined, part.usage())
		}
	}
	categories := c.declines
	for i := range receipt.Asides {
		if aside := &receipt.Asides[i]; aside.Role == declined && len(categories) > 0 {
			aside.Waived, categories = aside.Usage.Completion == 0 && isFreeRefusal(categories[0]), categories[1:]
		}
	}
}

const declined = "declined"

// addAside sums the turns that one model takes in one role.
func addAside(receipt *providers.Receipt, model, role string, used chat.Usage) {
	i := slices.IndexFunc(receipt.Asides, func(a providers.Aside) bool { return a.Model == model && a.Role == role })
	if i >= 0 {
		receipt.Asides[i].Usage.Add(used)
	} else if len(receipt.Asides) < providers.MaxAsides {
		receipt.Asides = append(receipt.Asides, providers.Aside{Model: model, Role: role, Usage: used})
	}
}

func (c *counts) update(usage rawjson.Value) {
	overwrite(&c.input, usage.Get("input_tokens"))
	overwrite(&c.cached, usage.Get("cache_read_input_tokens"))
	overwrite(&c.written, usage.Get("cache_creation_input_tokens"))
	overwrite(&c.writtenLong, usage.Get("cache_creation").Get("ephemeral_1h_input_tokens"))
	overwrite(&c.output, usage.Get("output_tokens"))
	overwrite(&c.thinking, usage.Get("output_tokens_details").Get("thinking_tokens"))
	overwrite(&c.searches, usage.Get("server_tool_use").Get("web_search_requests"))
	if geo := usage.Get("inference_geo"); !geo.Is("global") && !geo.Is("not_available") {
		c.region = cmp.Or(geo.String(), c.region)
	}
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
		Completion: c.output, Reasoning: c.thinking, Mode: cmp.Or(c.speed, c.tier), Region: c.region,
		Extras: chat.Extras{WebSearches: c.searches},
	}
}
