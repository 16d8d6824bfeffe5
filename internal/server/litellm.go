package server

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"drover/internal/chat"
	"drover/internal/pipeline"
	"drover/internal/rawjson"
	"drover/internal/runs"
	"drover/internal/server/respond"
)

// liteLLMFields are the body fields that LiteLLM's proxy keeps for itself, and that providers refuse.
var liteLLMFields = func() map[string]bool {
	fields := map[string]bool{}
	for name := range strings.FieldsSeq(`
		tags litellm_metadata litellm_trace_id litellm_call_id litellm_session_id litellm_request_debug
		cache caching caching_groups cache_key preset_cache_key ttl
		fallbacks context_window_fallbacks content_policy_fallbacks context_window_fallback_dict disable_fallbacks max_fallbacks
		num_retries max_retries retry_policy retry_strategy timeout request_timeout stream_timeout force_timeout cooldown_time fastest_response
		mock_response mock_tool_calls mock_timeout mock_delay
		mock_testing_fallbacks mock_testing_context_fallbacks mock_testing_content_policy_fallbacks mock_testing_rate_limit_error
		drop_params additional_drop_params allowed_openai_params merge_reasoning_content_in_choices enable_json_schema_validation
		cache_control_injection_points ensure_alternating_roles user_continue_message assistant_continue_message
		guardrails guardrail_config no-log turn_off_message_logging litellm_disabled_callbacks success_callback failure_callback
		langfuse_public_key langfuse_secret langfuse_secret_key langfuse_host langsmith_api_key langsmith_project langsmith_base_url
		prompt_id prompt_variables prompt_label prompt_version
		api_key api_base base_url api_version custom_llm_provider headers extra_headers user_config base_model model_info`) {
		fields[name] = true
	}
	return fields
}()

// isLiteLLMField knows that Anthropic has a "fallbacks" too, which is "default" or a list of objects.
func isLiteLLMField(key rawjson.Text, v rawjson.Value, api chat.API) bool {
	if api == chat.Messages && key.Is("fallbacks") {
		return v.Index(0).Kind() == rawjson.String
	}
	return liteLLMFields[string(key)]
}

// formTags are the names that OpenAI's SDKs give to LiteLLM's lists of tags in a form.
var formTags = []string{"metadata[tags][]", "litellm_metadata[tags][]", "tags[]"}

// isLiteLLMFormField reports whether a name such as cache[ttl] is a part of one of LiteLLM's fields.
func isLiteLLMFormField(key rawjson.Text, body rawjson.Value) bool {
	field, _, nested := bytes.Cut(key, []byte("["))
	return nested && (liteLLMFields[string(field)] || string(field) == "metadata" && body.Get(formTags[0]).Exists())
}

// maxMetadataText bounds the metadata that is read out of a string.
const maxMetadataText = 64 << 10

// unquoted reads metadata that came as JSON in a string, as it does in a form.
func unquoted(metadata rawjson.Value) rawjson.Value {
	if metadata.Kind() != rawjson.String || len(metadata.Raw()) > maxMetadataText {
		return metadata
	}
	object, _ := rawjson.Parse([]byte(metadata.String())) // Other text has no tags.
	return object
}

// isLiteLLMMetadata tells LiteLLM's metadata from a provider's, whose values are all text.
func isLiteLLMMetadata(metadata rawjson.Value, api chat.API) bool {
	tags := metadata.Get("tags")
	return tags.Exists() && (tags.Kind() != rawjson.String || api == chat.Messages) || metadata.Get("spend_logs_metadata").Exists()
}

// withoutLiteLLM returns a body without what was meant for LiteLLM, and notes whatever of that has no effect here.
func withoutLiteLLM(job *pipeline.Job, body rawjson.Value, api chat.API, inForm bool) (rawjson.Value, *chat.Error) {
	var found []string
	for key, v := range body.Members() {
		theirs := isLiteLLMField(key, v, api) || inForm && isLiteLLMFormField(key, body)
		if theirs && !slices.Contains(found, string(key)) {
			found = append(found, string(key))
			noteUnheeded(&job.Adjusted, string(key), v)
		}
	}
	metadata := unquoted(body.Get("metadata"))
	if isLiteLLMMetadata(metadata, api) {
		found = append(found, "metadata")
	}
	if found == nil {
		return body, nil
	}
	if err := job.Memory.HoldMore(len(body.Raw()) + rawjson.BytesPerValue*body.Count()); err != nil {
		return body, err
	}
	var w rawjson.Writer
	w.Grow(len(body.Raw()))
	w.Object().MembersOf(body, found...)
	if slices.Contains(found, "metadata") {
		// Anthropic takes one key, and OpenAI takes text for what it stores.
		takesText := api == chat.Responses || api == chat.Completions && body.Get("store").Bool()
		writeMetadata(&w, metadata, &job.Adjusted, func(key rawjson.Text) bool { return takesText || api == chat.Messages && key.Is("user_id") })
	}
	rest, err := rawjson.Parse(w.EndObject().Bytes())
	if err != nil {
		return body, chat.AsError(err)
	}
	return rest, nil
}

func noteUnheeded(notes *chat.Adjustments, field string, v rawjson.Value) {
	switch {
	case !v.IsSet(), field == "tags", slices.Contains(formTags, field), field == "litellm_session_id", field == "caching" && !v.Bool():
	case v.Kind() == rawjson.Object && (field == "cache" || field == "litellm_metadata"):
		for key := range v.Members() {
			if !key.Is("no-cache") && !key.Is("no-store") && !key.Is("tags") {
				notes.Note(field+"."+key.String(), "dropped")
			}
		}
	default:
		notes.Note(field, "dropped")
	}
}

func writeMetadata(w *rawjson.Writer, metadata rawjson.Value, notes *chat.Adjustments, takes func(key rawjson.Text) bool) {
	kept := new(rawjson.Writer).Object()
	for key, v := range metadata.Members() {
		switch {
		case key.Is("tags"):
		case v.Kind() == rawjson.String && takes(key):
			kept.Member(key, v)
		default:
			notes.Note("metadata."+key.String(), "dropped")
		}
	}
	if object := kept.EndObject().Bytes(); len(object) > len("{}") {
		w.Key("metadata").Raw(object)
	}
}

// heedLiteLLM does what a request asks in LiteLLM's words, where the gateway has its own for that.
func heedLiteLLM(job *pipeline.Job, r *http.Request, body rawjson.Value) {
	cache, caching := body.Get("cache"), body.Get("caching")
	job.NoCache = job.NoCache || cache.Get("no-cache").Bool() || cache.Get("no-store").Bool() || caching.IsSet() && !caching.Bool()
	if session := body.Get("litellm_session_id").String(); job.Session == "" && session != "" {
		job.Session = runs.SessionName(session)
	}
	for _, header := range r.Header["X-Litellm-Tags"] {
		addLiteLLMTags(job, header)
	}
	for _, holder := range [...]rawjson.Value{unquoted(body.Get("metadata")), unquoted(body.Get("litellm_metadata")), body} {
		readLiteLLMTags(job, holder.Get("tags"), addLiteLLMTags)
	}
	for _, name := range formTags {
		readLiteLLMTags(job, body.Get(name), addLiteLLMTag)
	}
}

// readLiteLLMTags gives a value that is no array to addText. In a form, that is a list of one.
func readLiteLLMTags(job *pipeline.Job, tags rawjson.Value, addText func(*pipeline.Job, string)) {
	if tags.Kind() != rawjson.Array && tags.IsSet() {
		addText(job, tags.String())
	}
	for _, tag := range tags.Items() {
		addLiteLLMTag(job, tag.String())
	}
}

func addLiteLLMTags(job *pipeline.Job, list string) {
	for tag := range strings.SplitSeq(list, ",") {
		addLiteLLMTag(job, tag)
	}
}

// addLiteLLMTag refuses no request, since LiteLLM's clients know of no bounds.
func addLiteLLMTag(job *pipeline.Job, tag string) {
	tag = label(strings.TrimSpace(tag))
	switch {
	case slices.Contains(job.Tags, tag):
	case tag == "" || len(tag) > maxTag || len(job.Tags) == maxTags:
		job.Adjusted.Note("tags", "some_dropped")
	default:
		job.Tags = append(job.Tags, tag)
	}
}

// liteLLMAlive answers in LiteLLM's words, which some probes look for.
func liteLLMAlive(w http.ResponseWriter, _ *http.Request) {
	respond.Raw(w, http.StatusOK, []byte(`"I'm alive!"`))
}
