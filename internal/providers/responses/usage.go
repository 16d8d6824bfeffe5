package responses

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

func readUsage(response rawjson.Value, out *providers.Output) {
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
	out.Receipt.Model = response.Get("model").String()
	out.Receipt.ReadCharge(usage)
	u.Extras = readTools(response, &out.Receipt)
	if u.Total() > 0 {
		out.Usage, out.Counted = u, true
	}
}

// readTools counts the uses of the provider's tools. Its own count, where it gives one, beats the items'.
func readTools(response rawjson.Value, receipt *providers.Receipt) (used chat.Extras) {
	for _, item := range response.Get("output").Items() {
		switch kind, action := item.Get("type"), item.Get("action").Get("type"); {
		case item.Get("status").Is("failed"):
		case kind.Is("web_search_call") && (!action.IsSet() || action.Is("search")): // Opening a page is free.
			used.WebSearches++
		case kind.Is("file_search_call"):
			used.FileSearches++
		case kind.Is("image_generation_call"):
			used.Images++
		case kind.Is("code_interpreter_call"):
			id := item.Get("container_id").String()
			if len(receipt.Containers) < providers.MaxAsides && !slices.Contains(receipt.Containers, id) {
				receipt.Containers = append(receipt.Containers, id)
			}
		}
	}
	tools := response.Get("tool_usage")
	searches := tools.Get("web_search").Get("num_requests").Or(response.Get("usage").Get("server_side_tool_usage_details").Get("web_search_calls"))
	if searches.IsSet() {
		used.WebSearches = count(searches)
	}
	if drawn := drawing(tools.Get("image_gen"), response.Get("tools")); drawn.Model != "" && drawn.Usage.Total() > 0 {
		drawn.Usage.Images, used.Images = used.Images, 0
		receipt.Asides = []providers.Aside{drawn}
	}
	return used
}

// drawing is the work of the model behind the image tool.
func drawing(usage, tools rawjson.Value) providers.Aside {
	aside := providers.Aside{Role: "image tool", Usage: chat.Usage{Prompt: count(usage.Get("input_tokens")), Completion: count(usage.Get("output_tokens"))}}
	aside.Usage.ImageInput = count(usage.Get("input_tokens_details").Get("image_tokens"))
	aside.Usage.ImageOutput = count(usage.Get("output_tokens_details").Get("image_tokens"))
	for _, tool := range tools.Items() {
		if tool.Get("type").Is("image_generation") {
			aside.Model = tool.Get("model").String()
		}
	}
	return aside
}

func count(v rawjson.Value) int { return max(v.Int(), 0) }
