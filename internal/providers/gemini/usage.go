package gemini

import (
	"strings"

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
		Mode:       mode(usage),
	}
	u.AudioInput = max(tokensOf(audio, usage.Get("promptTokensDetails"))-tokensOf(audio, usage.Get("cacheTokensDetails")), 0)
	u.AudioOutput, u.ImageOutput = tokensOf(audio, usage.Get("candidatesTokensDetails")), tokensOf(image, usage.Get("candidatesTokensDetails"))
	// The queries come in one frame, which need not have the last count.
	out.Usage.WebSearches = max(out.Usage.WebSearches, searches(frame))
	u.WebSearches = out.Usage.WebSearches
	// With a PDF at a URL, the prompt shows only in the total.
	u.Prompt = max(u.Prompt, count("totalTokenCount")-u.Completion)
	if u.Total() > 0 {
		out.Usage, out.Counted = u, u.Prompt > 0 && (final || u.Completion > 0)
	}
}

// mode reads Gemini's service tier, or Vertex's type of traffic.
func mode(usage rawjson.Value) string {
	if traffic := usage.Get("trafficType").String(); strings.HasPrefix(traffic, "ON_DEMAND_") || traffic == "PROVISIONED_THROUGHPUT" {
		return strings.ToLower(strings.TrimPrefix(traffic, "ON_DEMAND_"))
	}
	return strings.ToLower(usage.Get("serviceTier").String())
}

// modality comes by name or by number, as protobuf's JSON allows.
type modality struct {
	name   string
	number int
}

var image, audio = modality{"IMAGE", 2}, modality{"AUDIO", 4}

func tokensOf(m modality, details rawjson.Value) (tokens int) {
	for _, detail := range details.Items() {
		if given := detail.Get("modality"); given.Is(m.name) || given.Int() == m.number {
			tokens += max(detail.Get("tokenCount").Int(), 0)
		}
	}
	return tokens
}

// searches counts the distinct queries. Google does not bill empty ones.
func searches(frame rawjson.Value) int {
	queries := map[string]bool{}
	for _, candidate := range frame.Get("candidates").Items() {
		for _, query := range candidate.Get("groundingMetadata").Get("webSearchQueries").Items() {
			queries[query.String()] = true
		}
	}
	delete(queries, "")
	return len(queries)
}
