package providers

import (
	"cmp"
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// Preset is what the configuration adds to each request that an endpoint gets.
type Preset struct {
	// Defaults is a Chat request with nothing but settings, which are in its Source too.
	Defaults chat.Request
	// ExtraBody is merged into the upstream's body. Its output cap is kept apart, as MostTokens, so that a budget can lower it.
	ExtraBody  rawjson.Value
	MostTokens int
	// Digest changes whenever the rest does.
	Digest string
}

// Choices is the number of replies that a preset, which may be nil, asks for.
func (p *Preset) Choices() int {
	if p == nil {
		return 0
	}
	return p.Defaults.Choices
}

// Cap is the output cap that a preset, which may be nil, gives to a request without one.
func (p *Preset) Cap() int {
	if p == nil {
		return 0
	}
	return cmp.Or(p.Defaults.MaxTokens, p.MostTokens)
}

// PresetDigest is empty for an endpoint without a preset.
func (e *Endpoint) PresetDigest() string {
	if e.Preset == nil {
		return ""
	}
	return e.Preset.Digest
}

// WithPreset returns a request as this endpoint is to get it, which is also what must be reserved.
// The notes name the defaults that its API cannot carry.
func (e *Endpoint) WithPreset(req *chat.Request) (*chat.Request, chat.Adjustments) {
	// The client left n to the models, and some candidate asks for several.
	modelsChoose := req.Choices > 1 && req.API == chat.Completions && req.Source.Exists() && !req.Source.Get("n").IsSet()
	if e.Preset == nil && !modelsChoose || req.Operation.Free() || !e.Serves(req.Operation) {
		return req, nil
	}
	preset := cmp.Or(e.Preset, &Preset{})
	f := filler{endpoint: e, req: new(*req), defaults: &preset.Defaults}
	f.added.Object()
	switch {
	case !req.Source.Exists(): // The gateway's own calls, such as summaries, take no defaults.
	case req.Operation == chat.Generate:
		f.fill(modelsChoose)
	case req.Operation == chat.Complete:
		f.fillCompletion()
	}
	if most := preset.MostTokens; most > 0 && req.Operation.Capped() {
		f.req.MaxTokens = min(cmp.Or(f.req.MaxTokens, most), most)
	}
	f.req.Added = preset.ExtraBody
	if added := f.added.EndObject().Bytes(); len(added) > len("{}") {
		var all rawjson.Writer
		merge(&all, rawjson.MustParse(string(added)), preset.ExtraBody)
		f.req.Added = rawjson.MustParse(string(all.Bytes()))
	}
	return f.req, f.notes
}

// filler puts defaults where a client left settings out.
type filler struct {
	endpoint      *Endpoint
	req, defaults *chat.Request
	// api is the upstream's.
	api chat.API
	// added holds the members that an encoder takes only from the client's own bytes.
	added rawjson.Writer
	notes chat.Adjustments
}

func (f *filler) fill(modelsChoose bool) {
	req, defaults := f.req, f.defaults
	f.api = f.endpoint.APIFor(req).Name()
	f.reasoning()
	f.api = f.endpoint.APIFor(req).Name() // That depends on the reasoning.
	f.thinkingSwitch()
	f.sampling()
	f.stop()
	f.openAIFields()
	req.MaxTokens = cmp.Or(req.MaxTokens, defaults.MaxTokens)
	if len(req.Tools) > 0 {
		req.Parallel = req.Parallel.Or(defaults.Parallel)
	}
	if req.Format.Kind == chat.FormatText && !req.Format.Source.IsSet() {
		req.Format = defaults.Format
	}
	if modelsChoose {
		req.Choices = 0
	}
	if defaults.Choices > 1 && f.wants("n") && f.add("n", modelsChoose && f.api == chat.Completions) {
		req.Choices = defaults.Choices
	}
}

// fillCompletion adds the defaults that a legacy completion shares with a chat.
func (f *filler) fillCompletion() {
	for key := range f.defaults.Source.Members() {
		field := key.String()
		if !f.wants(field) {
			continue
		}
		switch field {
		case "max_tokens", "max_completion_tokens":
			if !f.req.Source.Get("max_tokens").IsSet() {
				f.req.MaxTokens = f.defaults.MaxTokens
			}
		case "temperature", "top_p", "seed", "presence_penalty", "frequency_penalty", "stop":
			f.add(field, true)
		default:
			f.add(field, field == "top_k" && !f.endpoint.Via().HostsOpenAI)
		}
	}
}

// wants reports whether a field has a default, and the client sent none.
func (f *filler) wants(field string) bool {
	return f.defaults.Source.Get(field).IsSet() && !f.req.Source.Get(field).IsSet()
}

// add sends a default as it was written if the upstream takes it, and otherwise notes its loss.
func (f *filler) add(field string, taken bool) bool {
	if taken {
		f.added.Optional(field, f.defaults.Source.Get(field))
	} else {
		f.notes.Note(field, "dropped")
	}
	return taken
}

func (f *filler) reasoning() {
	req, wanted, traits := f.req, f.defaults.Reasoning, &f.endpoint.Traits
	// In Messages an effort alone leaves open whether to think.
	effortAlone := req.API == chat.Messages && !req.Source.Get("thinking").IsSet() && wanted.On()
	if wanted == (chat.Reasoning{}) || req.Reasoning != (chat.Reasoning{}) && !effortAlone {
		return
	}
	// Thinking would cost the client its forced call, or the start that it gave the reply.
	claude := f.api == chat.Messages || f.api == chat.Converse && f.endpoint.Maker == "anthropic"
	barsChoice := claude && traits.Thinking == chat.BudgetThinking || traits.Thinking == chat.ToggleThinking
	prefills := claude && len(req.Messages) > 0 && req.Messages[len(req.Messages)-1].Role == chat.Assistant
	if wanted.On() && (barsChoice && req.Choice.Forced() || prefills) {
		f.notes.Note("thinking", "disabled")
		return
	}
	wanted.Effort, wanted.ByDefault = cmp.Or(req.Reasoning.Effort, wanted.Effort), true
	req.Reasoning = wanted
}

// thinkingSwitch passes "thinking" to a server that imitates Chat, as a client's own is passed.
func (f *filler) thinkingSwitch() {
	r := &f.req.Reasoning
	if !r.ByDefault || !f.wants("thinking") || f.api != chat.Completions || f.endpoint.Via().HostsOpenAI {
		return
	}
	f.add("thinking", true)
	if !r.Off() || f.endpoint.Traits.Thinking != chat.ToggleThinking {
		*r = chat.Reasoning{Enabled: r.Enabled, Effort: f.defaults.Source.Get("reasoning_effort").String(), ByDefault: true}
	}
}

func (f *filler) sampling() {
	req, defaults := f.req, f.defaults
	if f.api != chat.Messages || !req.TopP.IsSet() { // There a temperature would displace the client's top_p.
		req.Temperature = req.Temperature.Or(defaults.Temperature)
	}
	req.TopP = req.TopP.Or(defaults.TopP)
	for _, s := range []struct {
		field string
		value *rawjson.Value
	}{{"top_k", &req.TopK}, {"seed", &req.Seed}, {"presence_penalty", &req.PresencePenalty}, {"frequency_penalty", &req.FrequencyPenalty}} {
		switch {
		case !f.wants(s.field), s.value.IsSet():
		case f.api == chat.Completions:
			f.add(s.field, s.field != "top_k" || !f.endpoint.Via().HostsOpenAI)
		case f.api == chat.Responses, f.api == chat.Messages && s.field != "top_k":
			f.add(s.field, false)
		default:
			*s.value = defaults.Source.Get(s.field)
		}
	}
}

func (f *filler) stop() {
	req := f.req
	if !f.wants("stop") || len(req.Stop) > 0 || req.Source.Get("stop_sequences").IsSet() {
		return
	}
	req.Stop = f.defaults.Stop
	switch {
	case req.API != f.api, f.api == chat.Gemini: // It is translated like any other.
	case f.api == chat.Messages:
		f.added.Key("stop_sequences").Array()
		for _, stop := range slices.DeleteFunc(slices.Clone(req.Stop), rawjson.Text.IsBlank) {
			f.added.Text(stop)
		}
		f.added.EndArray()
	default:
		f.add("stop", f.api == chat.Completions)
	}
}

// openAIFields adds the settings that only OpenAI's two APIs have.
func (f *filler) openAIFields() {
	if f.wants("service_tier") {
		f.add("service_tier", f.api == chat.Completions || f.api == chat.Responses)
	}
	switch {
	case !f.wants("verbosity") || f.req.Source.Get("text").Get("verbosity").IsSet():
	case f.api == chat.Responses:
		f.added.Key("text").Object().Optional("verbosity", f.defaults.Source.Get("verbosity")).EndObject()
	default:
		f.add("verbosity", f.api == chat.Completions)
	}
}

// mergeAdded puts what a preset adds into the encoded body, if that is JSON.
func (c *Call) mergeAdded() {
	if !c.Request.Added.Exists() {
		return
	}
	body, err := rawjson.Parse(c.Body.Bytes())
	if err != nil {
		return
	}
	var merged rawjson.Writer
	merged.Grow(len(body.Raw()) + len(c.Request.Added.Raw()))
	merge(&merged, body, c.Request.Added)

	c.Body.Reset().Raw(merged.Bytes())
}

// merge writes over in the place of base, but joins two objects member by member.
func merge(w *rawjson.Writer, base, over rawjson.Value) {
	switch {
	case !over.Exists():
		w.Value(base)
	case base.Kind() != rawjson.Object || over.Kind() != rawjson.Object:
		w.Value(over)
	default:
		var names []string
		for key := range over.Members() {
			names = append(names, key.String())
		}
		w.Object().MembersOf(base, names...)
		for key, member := range over.Members() {
			merge(w.Key(string(key)), base.Get(key.String()), member)
		}
		w.EndObject()
	}
}
