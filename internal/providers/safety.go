package providers

import (
	"regexp"
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// A provider's verdict on a request's content is final. Sending it again, or to another model, would
// be a way around the provider's safeguards, and can get the whole account closed.
var (
	safetyCodes = anyOf(
		`^\w+_policy(_violation|_error)?$`, // OpenAI's bio_policy, cyber_policy, misalignment_policy_violation and their like
		`^(invalid_prompt|moderation_blocked|safety_violation|refusal)$`,
		`^(content_filter(ed)?|ResponsibleAIPolicyViolation)$`,                  // Azure
		`^(SAFETY|IMAGE_SAFETY|PROHIBITED_CONTENT|BLOCKLIST|SPII|MODEL_ARMOR)$`, // Gemini
		`^data_?inspection_?failed$`,                                            // Alibaba
	)
	safetySentences = anyOf(
		`^Output blocked by content filtering policy`,                           // Anthropic
		`requires moderation on .*Your input was flagged`,                       // OpenRouter
		`^Request blocked(:| by) .*(guardrail|content filter|prompt injection)`, // OpenRouter
		`\bPROHIBITED_CONTENT\b`,                                                // Gemini, as others relay it
		`^Content violates usage guidelines`,                                    // xAI
		`^Content Exists Risk`,                                                  // DeepSeek
	)
	// inputCodes are OpenAI's for an input that no attempt can use.
	inputCodes = regexp.MustCompile(`^(invalid_(base64_)?image\w*|image_(too_|file_|parse_)\w+|empty_image_file|failed_to_download_image|` +
		`unsupported_image_media_type|data_residency_mismatch)$`)
)

// IsSafetyCode reports whether a code or a finish reason says that a safeguard stopped the reply.
func IsSafetyCode(code string) bool {
	return code != "stop" && code != "tool_calls" && safetyCodes().MatchString(code) // Nearly every reply ends in one of those two.
}

// rejectsContent reports whether the provider has stopped a request for what it holds.
func rejectsContent(e *chat.Error, detail rawjson.Value) bool {
	metadata := detail.Get("metadata") // OpenRouter's, which may hold the error of the provider behind it.
	relayed, _ := rawjson.Parse([]byte(metadata.Get("raw").String()))
	codes := slices.Concat(codesOf(detail), codesOf(relayed.Or(metadata.Get("raw")).Get("error")))
	return slices.ContainsFunc(codes, safetyCodes().MatchString) || slices.ContainsFunc(codes, inputCodes.MatchString) ||
		metadata.Get("reasons").IsSet() || metadata.Get("flagged_input").IsSet() || safetySentences().MatchString(e.Message)
}
