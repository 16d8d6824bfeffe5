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
	if tier := body.Get("service_tier"); tier.IsSet() && !tier.Is(out.Usage.Mode) { // It need not come with the usage.
		out.Usage.Mode = tier.String()
	}
	if !usage.IsSet() {
		readTimings(body.Get("timings"), out)
		return
	}
	input, output := usage.Get("prompt_tokens_details"), usage.Get("completion_tokens_details")
	u := chat.Usage{
		Prompt:     count(usage.Get("prompt_tokens")),
		Completion: count(usage.Get("completion_tokens")),
		Cached:     count(input.Get("cached_tokens").Or(usage.Get("prompt_cache_hit_tokens")).Or(usage.Get("cache_read_input_tokens"))),
		CacheWrite: count(input.Get("cache_write_tokens").Or(usage.Get("cache_creation_input_tokens"))),
		Reasoning:  count(output.Get("reasoning_tokens").Or(usage.Get("reasoning_tokens"))),
		Mode:       out.Usage.Mode,
		Extras: chat.Extras{
			AudioInput:  max(count(input.Get("audio_tokens"))-count(input.Get("cached_tokens_details").Get("audio_tokens")), 0),
			AudioOutput: count(output.Get("audio_tokens")),
			ImageOutput: count(output.Get("image_tokens")),
			WebSearches: count(usage.Get("server_tool_use").Or(usage.Get("server_tool_use_details")).Get("web_search_requests").Or(usage.Get("num_search_queries"))),
		},
	}
	out.Receipt.Model = body.Get("model").String()
	out.Receipt.ReadCharge(usage)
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
