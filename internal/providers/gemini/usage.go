package gemini

import (
	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// readUsage overwrites the count, which is a running total. Early frames may count only the prompt.
func readUsage(frame rawjson.Value, final bool, out *providers.Output) {
	usage := frame.Get("usageMetadata")
	count := func(name string) int { return max(usage.Get(name).Int(), 0) }
	u := chat.Usage{
		Prompt:     count("promptTokenCount") + count("toolUsePromptTokenCount"),
		Cached:     count("cachedContentTokenCount"),
		Completion: count("candidatesTokenCount") + count("thoughtsTokenCount"),
		Reasoning:  count("thoughtsTokenCount"),
		Mode:       usage.Get("serviceTier").String(),
	}
	// With a PDF at a URL, the prompt shows only in the total.
	u.Prompt = max(u.Prompt, count("totalTokenCount")-u.Completion)
	if u.Total() > 0 {
		out.Usage, out.Counted = u, u.Prompt > 0 && (final || u.Completion > 0)
	}
}
