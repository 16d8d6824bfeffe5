package catalogue

import "drover/internal/chat"

// Quirks returns pointers to t's fields, under the names by which the overlay
// and the configuration set them.
func Quirks(t *chat.Traits) map[string]any {
	return map[string]any{
		"context_window":       &t.ContextWindow,
		"max_input":            &t.MaxInput,
		"max_output":           &t.MaxOutput,
		"mode":                 &t.Mode,
		"no_tools":             &t.NoTools,
		"no_images":            &t.NoImages,
		"no_documents":         &t.NoDocuments,
		"no_sampling":          &t.NoSampling,
		"no_stop":              &t.NoStop,
		"no_forced_choice":     &t.NoForcedChoice,
		"no_schema":            &t.NoSchema,
		"no_format_with_tools": &t.NoFormatWithTools,
		"no_embeddings":        &t.NoEmbeddings,
		"plain_messages":       &t.PlainMessages,
		"no_prefill":           &t.NoPrefill,
		"no_developer_role":    &t.NoDeveloperRole,
		"no_stream_options":    &t.NoStreamOptions,
		"late_system":          &t.LateSystem,
		"first_system_only":    &t.FirstSystemOnly,
		"no_user_after_tool":   &t.NoUserAfterTool,
		"nine_character_ids":   &t.NineCharacterIDs,
		"cap_field":            &t.CapField,
		"responses_only":       &t.ResponsesOnly,
		"tools_need_responses": &t.ToolsNeedResponses,
		"thinking":             &t.Thinking,
		"efforts":              &t.Efforts,
		"thinks_by_default":    &t.ThinksByDefault,
		"always_thinks":        &t.AlwaysThinks,
		"replays_reasoning":    &t.ReplaysReasoning,
		"bound_thinking":       &t.BoundThinking,
		"portable_thinking":    &t.PortableThinking,
		"signed_calls":         &t.SignedCalls,
		"always_searches":      &t.AlwaysSearches,
		"one_search_fee":       &t.OneSearchFee,
		"min_cache_tokens":     &t.MinCacheTokens,
	}
}
