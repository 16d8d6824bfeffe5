package responses

import (
	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

func readUsage(response rawjson.Value, out *providers.Output) {
	count := func(v rawjson.Value) int { return max(v.Int(), 0) }
	usage := response.Get("usage")
	input := usage.Get("input_tokens_details")
	u := chat.Usage{
		Prompt:         count(usage.Get("input_tokens")),
		Cached:         count(input.Get("cached_tokens")),
		CacheWrite:     count(input.Get("cache_write_tokens")),
		LongCacheWrite: count(input.Get("cache_write_tokens_details").Get("ttl_12h_tokens")),
		Completion:     count(usage.Get("output_tokens")),
		Reasoning:      count(usage.Get("output_tokens_details").Get("reasoning_tokens")),
		Mode:           response.Get("service_tier").String(),
	}
	if u.Total() > 0 {
		out.Usage, out.Counted = u, true
	}
}
