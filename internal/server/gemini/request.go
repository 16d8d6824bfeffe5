package gemini

import (
	"slices"
	"strings"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
)

// maxCandidates is Gemini's own bound.
const maxCandidates = 8

var (
	known = []string{"model", "contents", "systemInstruction", "tools", "toolConfig", "generationConfig", "gateway"}

	knownSettings = []string{
		"maxOutputTokens", "temperature", "topP", "topK", "seed", "presencePenalty", "frequencyPenalty", "stopSequences",
		"candidateCount", "responseMimeType", "responseSchema", "responseJsonSchema", "responseModalities", "thinkingConfig",
	}
)

func decodeGenerate(req *chat.Request, body rawjson.Value) *chat.Error {
	f := dialect.Open(body)
	req.Source, req.NoCallIDs = body, true
	noteNative(req, &f, "", known)
	if len(body.Get("cachedContent").Text()) > 0 {
		req.Stateful = true
		req.NeedsOwnAPI("cachedContent")
	}
	decodeHistory(req, &f)
	decodeTools(req, &f)
	f.Fail(decodeToolConfig(req, f.Optional("toolConfig", rawjson.Object)).Within("toolConfig"))
	f.Fail(decodeSettings(req, f.Optional("generationConfig", rawjson.Object)).Within("generationConfig"))
	return f.Err
}

// noteNative lists the members that have no translation. An empty list, as LangChain's safetySettings, is no loss.
func noteNative(req *chat.Request, f *dialect.Fields, prefix string, translated []string) {
	for _, field := range f.Sort(translated) {
		if v := f.Object.Get(field.Name); v.Kind() != rawjson.Array || v.Index(0).Exists() {
			addNative(req, prefix+field.Name)
		}
	}
}

// addNative lists a name once, however many parts have it.
func addNative(req *chat.Request, name string) {
	if field := (chat.NativeField{Name: name}); len(req.Native) < dialect.MaxFields && !slices.Contains(req.Native, field) {
		req.Native = append(req.Native, field)
	}
}

func decodeSettings(req *chat.Request, v rawjson.Value) *chat.Error {
	if !v.IsSet() {
		return nil
	}
	f := dialect.Open(v)
	noteNative(req, &f, "generationConfig.", knownSettings)
	req.MaxTokens, req.Stop = f.Count("maxOutputTokens"), f.Texts("stopSequences")
	req.Temperature, req.TopP = f.Optional("temperature", rawjson.Number), f.Optional("topP", rawjson.Number)
	req.TopK, req.Seed = whole(f.Optional("topK", rawjson.Number)), f.Optional("seed", rawjson.Number)
	req.PresencePenalty, req.FrequencyPenalty = f.Optional("presencePenalty", rawjson.Number), f.Optional("frequencyPenalty", rawjson.Number)
	switch count := f.Count("candidateCount"); {
	case count > maxCandidates:
		f.Fail(chat.Invalid("candidateCount", "must be at most %d", maxCandidates))
	case count > 1:
		req.Choices = count
		req.NeedsOwnAPI("generationConfig.candidateCount")
	}
	if req.Logprobs = v.Get("responseLogprobs").Bool(); req.Logprobs {
		req.NeedsOwnAPI("generationConfig.responseLogprobs")
	}
	if slices.ContainsFunc(f.Texts("responseModalities"), func(m rawjson.Text) bool { return !strings.EqualFold(m.String(), "TEXT") }) {
		req.NeedsOwnAPI("generationConfig.responseModalities")
	}
	decodeFormat(req, &f)
	f.Fail(decodeThinking(req, f.Optional("thinkingConfig", rawjson.Object)).Within("thinkingConfig"))
	return f.Err
}

// whole drops the fraction with which Python sends a count, as in 3.0. Other APIs refuse it.
func whole(number rawjson.Value) rawjson.Value {
	if digits, hasFraction := strings.CutSuffix(string(number.Raw()), ".0"); hasFraction {
		return rawjson.MustParse(digits)
	}
	return number
}

func decodeFormat(req *chat.Request, f *dialect.Fields) {
	mimeType := f.Optional("responseMimeType", rawjson.String)
	schema := readSchema(f, "responseJsonSchema", "responseSchema")
	switch isJSON := mimeType.Is("application/json"); {
	case isJSON && schema.IsSet():
		req.Format = chat.Format{Kind: chat.FormatSchema, Schema: schema}
	case isJSON:
		req.Format.Kind = chat.FormatJSON
	case mimeType.IsSet() && !mimeType.Is("text/plain"):
		req.NeedsOwnAPI("generationConfig.responseMimeType")
	case schema.IsSet():
		f.Fail(chat.Invalid("responseMimeType", `must be "application/json" beside a schema`))
	}
	if mimeType.IsSet() {
		req.Format.Source = f.Object
	}
}

func decodeThinking(req *chat.Request, v rawjson.Value) *chat.Error {
	if !v.IsSet() {
		return nil
	}
	f := dialect.Open(v)
	noteNative(req, &f, "generationConfig.thinkingConfig.", []string{"includeThoughts", "thinkingBudget", "thinkingLevel"})
	budget, level := f.Optional("thinkingBudget", rawjson.Number), strings.ToLower(f.Optional("thinkingLevel", rawjson.String).String())
	req.Reasoning.Enabled = f.Optional("includeThoughts", rawjson.Bool).Bool()
	switch {
	case slices.Contains(chat.Efforts, level):
		req.Reasoning.Effort = level
	case level != "" && level != "thinking_level_unspecified":
		f.Fail(chat.Invalid("thinkingLevel", "must be MINIMAL, LOW, MEDIUM or HIGH, not %.40q", level))
	case !budget.IsSet():
	case budget.Int() == 0:
		req.Reasoning = chat.Reasoning{Effort: "none"}
	default: // With -1 the model decides.
		req.Reasoning = chat.Reasoning{Enabled: true, Budget: max(budget.Int(), 0)}
	}
	return f.Err
}

// decodeCount reads bare contents, or a whole request inside generateContentRequest.
func decodeCount(req *chat.Request, body rawjson.Value) *chat.Error {
	const wrapper = "generateContentRequest"
	if inner := body.Get(wrapper); inner.IsSet() {
		return decodeGenerate(req, inner).Within(wrapper)
	}
	return decodeGenerate(req, body)
}
