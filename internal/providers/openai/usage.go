package openai

import (
	"cmp"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// readUsage overwrites the count, because some servers repeat a running total on every chunk.
func readUsage(body rawjson.Value, out *providers.Output) {
	usage := body.Get("usage").Or(body.Get("x_groq").Get("usage"))
	if !usage.IsSet() {
		readTimings(body.Get("timings"), out)
		return
	}
	input := usage.Get("prompt_tokens_details")
	u := chat.Usage{
		Prompt:     count(usage.Get("prompt_tokens")),
		Completion: count(usage.Get("completion_tokens")),
		Cached:     count(input.Get("cached_tokens").Or(usage.Get("prompt_cache_hit_tokens")).Or(usage.Get("cache_read_input_tokens"))),
		CacheWrite: count(input.Get("cache_write_tokens").Or(usage.Get("cache_creation_input_tokens"))),
		Reasoning:  count(usage.Get("completion_tokens_details").Get("reasoning_tokens").Or(usage.Get("reasoning_tokens"))),
		Mode:       body.Get("service_tier").String(),
	}
	// xAI and Gemini leave reasoning out of completion_tokens, but not out of the total.
	hidden := count(usage.Get("total_tokens")) - u.Total()
	if hidden > 0 && u.Prompt > 0 {
		u.Completion += hidden
		u.Reasoning = cmp.Or(u.Reasoning, hidden)
	}
	if u.Total() > 0 {
		out.Usage, out.Counted = u, true
	}
}

// readTimings reads llama.cpp's own count, in case no usage comes.
func readTimings(timings rawjson.Value, out *providers.Output) {
	cached := count(timings.Get("cache_n"))
	if prompt := cached + count(timings.Get("prompt_n")); prompt > 0 {
		out.Usage, out.Counted = chat.Usage{Prompt: prompt, Cached: cached, Completion: count(timings.Get("predicted_n"))}, true
	}
}

func count(v rawjson.Value) int { return max(v.Int(), 0) }
