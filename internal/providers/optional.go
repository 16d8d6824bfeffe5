package providers

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// optional lists the parameters that a call can do without, by their place in an upstream's body, with their
// names for x-gateway-adjusted. Whatever is not here may change the meaning or the bill, and is never left out.
var optional = []struct{ path, name string }{
	{"temperature", "temperature"}, {"generationConfig.temperature", "temperature"}, {"inferenceConfig.temperature", "temperature"},
	{"top_p", "top_p"}, {"generationConfig.topP", "top_p"}, {"inferenceConfig.topP", "top_p"},
	{"top_k", "top_k"}, {"generationConfig.topK", "top_k"},
	{"seed", "seed"}, {"generationConfig.seed", "seed"},
	{"presence_penalty", "presence_penalty"}, {"generationConfig.presencePenalty", "presence_penalty"},
	{"frequency_penalty", "frequency_penalty"}, {"generationConfig.frequencyPenalty", "frequency_penalty"},
	{"stop", "stop"}, {"stop_sequences", "stop"}, {"generationConfig.stopSequences", "stop"}, {"inferenceConfig.stopSequences", "stop"},
	{"verbosity", "verbosity"}, {"text.verbosity", "verbosity"},
	{"reasoning_effort", "reasoning_effort"}, {"reasoning.effort", "reasoning_effort"}, {"reasoning.summary", "reasoning.summary"},
	{"min_p", "min_p"}, {"repetition_penalty", "repetition_penalty"}, {"logit_bias", "logit_bias"},
	{"parallel_tool_calls", "parallel_tool_calls"}, {"stream_options", "stream_options"},
	{"prompt_cache_key", "prompt_cache_key"}, {"prompt_cache_retention", "prompt_cache_retention"},
	{"user", "user"}, {"safety_identifier", "safety_identifier"}, {"metadata", "metadata"},
}

// Patterns for the ways that servers say that they lack a parameter. Each captures one name, or a list.
const (
	quotedName = "[`'\"]?[\\w.]+[`'\"]?"
	nameList   = `\[?(` + quotedName + `(?:, ?` + quotedName + `)*)\]?`
)

var (
	lacksParameter = anyOf(
		`(?:unsupported|unknown|unrecognized|unexpected) (?:request |keyword )?(?:parameter|argument|field|name|key)s?(?: supplied)?:? `+nameList,
		`argument not supported on this model: `+nameList,
		`(?:does not|doesn't) support (?:the )?(?:parameters?:? )?`+nameList+`(?: parameter| field)?(?:$|[.,]| for | with | when )`,
		`extra parameters `+nameList+` are not allowed`,
		nameList+`(?: parameter| field)? (?:is|are) (?:not supported|unsupported|not enabled|no longer supported|deprecated for this model)`,
		nameList+`: Extra inputs are not permitted`,
		`extra_forbidden['"], ?['"]loc['"]: ?[(\[]['"]body['"], ?['"](\w+)['"][)\]]`,
	)
	// Another value might pass, or the same one in another request.
	aboutValue     = regexp.MustCompile(`(?i)\b(values?|range|between|above|below|negative|at (most|least)|(more|less|greater) than|must be|too (long|many|large))\b|\bonly\b.*\bsupported`)
	aboutCondition = regexp.MustCompile(`(?i)\b(when|while|unless|if|with|without|together|alongside|combination|mode|requests|streaming|streamed|tools|use|choose|one of)\b|^Provider returned error`)
	noCondition    = regexp.MustCompile(`(?i)with (this|the( current| selected)?) model|when extra-parameters is not set.*`)
	valueCodes     = regexp.MustCompile(`value|invalid_type|_(above|below)_`)
	phrase         = regexp.MustCompile(`[\w.:]+(?: [\w.:]+)+`)
	word           = regexp.MustCompile(`-?\w+(?:[.-]\w+)*`)
)

// inertFields are not optional, and have no bearing on which parameters a model takes.
var inertFields = []string{"store", "include", "truncation", "client_metadata", "context_management", "prompt_cache_options"}

// findRefused records in e which of the optional parameters that were sent it says that the target lacks.
func (c *Call) findRefused(e *chat.Error) {
	if e.Class != chat.Final || e.NoRetry || e.Code == chat.CodeContextLength || e.Status != 400 && e.Status != 422 {
		return
	}
	names := lackedNames(e)
	// The gateway adds this one itself, so any word of it will do.
	mentionsOptions := c.Endpoint.Via().VariedServers && strings.Contains(e.Param+" "+e.Message, "stream_options")
	if mentionsOptions {
		names = append(names, "streamoptions")
	}
	if len(names) == 0 {
		return
	}
	again, err := Prepare(c.codec, c.asked, c.Endpoint) // The bytes that were sent are gone.
	if err != nil {
		return
	}
	defer again.releaseBody()
	sent, _ := rawjson.Parse(again.Body.Bytes())
	e.RefusedForAll = !aboutCondition.MatchString(noCondition.ReplaceAllString(e.Message, "")) && !c.mayHaveProvoked(sent) && !echoes(e.Message, sent)
	for _, p := range optional {
		named := slices.Contains(names, fold(p.path)) || slices.Contains(names, fold(p.name)) ||
			slices.Contains(names, fold(p.path[strings.IndexByte(p.path, '.')+1:])) ||
			slices.Contains(names, "penalty") && strings.HasSuffix(p.name, "_penalty") // Gemini does not say which.
		value := member(sent, p.path)
		if named && value.Exists() && !quotes(e.Message, value) && (p.name != "stop" || canEnforceStops(c.Request)) {
			e.Refused = append(e.Refused, chat.Parameter{API: c.codec.API, Path: p.path})
			// A server may refuse a null or an empty list, and take any other value.
			e.RefusedForAll = e.RefusedForAll && !slices.Contains([]string{"null", "[]", "{}", `""`}, string(value.Raw()))
		}
	}
}

// quotes reports whether a message repeats a value, and so is about that.
func quotes(message string, value rawjson.Value) bool {
	text := cmp.Or(value.String(), string(value.Raw()))
	number, notNumber := strconv.ParseFloat(text, 64)
	return !listsExtraFields(message) && slices.ContainsFunc(word.FindAllString(message, -1), func(said string) bool {
		respelt, err := strconv.ParseFloat(said, 64) // Python writes 2 as 2.0.
		return said == text || notNumber == nil && err == nil && respelt == number
	})
}

// echoes reports whether the words of a refusal are the client's own. Some servers quote the whole request in any error.
func echoes(message string, sent rawjson.Value) bool {
	text := rawjson.Text(sent.Raw()).String()
	refusals := strings.Join(lacksParameter().FindAllString(message, len(optional)), ",")
	// An echo has quotes and commas of its own, so only the phrases between them are compared.
	return slices.ContainsFunc(phrase.FindAllString(refusals, -1), func(said string) bool { return strings.Contains(text, said) })
}

// listsExtraFields knows Pydantic's report, which repeats each field's value whatever it is.
func listsExtraFields(message string) bool { return strings.Contains(message, "extra_forbidden") }

// lackedNames returns the folded names of the parameters that an error says are not supported.
func lackedNames(e *chat.Error) (names []string) {
	if valueCodes.MatchString(e.Code) || aboutValue.MatchString(e.Message) && !listsExtraFields(e.Message) {
		return nil
	}
	if e.Param != "" && (e.Code == chat.CodeUnsupported || e.Code == "unknown_parameter") {
		return []string{fold(e.Param)}
	}
	for _, match := range lacksParameter().FindAllStringSubmatch(e.Message, len(optional)) {
		for _, name := range word.FindAllString(strings.Join(match[1:], " "), len(optional)) {
			names = append(names, fold(name))
		}
	}
	return names
}

// fold makes presencePenalty and presence_penalty alike.
func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// mayHaveProvoked reports whether the client sent something that could make a target seem to lack a parameter: a
// field of unknown effect, such as one that picks the provider behind a router, or a value that reads like a refusal when quoted.
func (c *Call) mayHaveProvoked(sent rawjson.Value) bool {
	known := slices.Clone(inertFields)
	for _, p := range optional {
		known = append(known, p.path)
		value := rawjson.Text(member(sent, p.path).Raw()).String()
		if lacksParameter().MatchString(value) {
			return true
		}
	}
	for option := range sent.Get("stream_options").Members() {
		if !option.Is("include_usage") {
			return true
		}
	}
	return c.Native && slices.ContainsFunc(c.Request.Native, func(f chat.NativeField) bool { return !slices.Contains(known, f.Name) })
}

func member(body rawjson.Value, path string) rawjson.Value {
	for name := range strings.SplitSeq(path, ".") {
		body = body.Get(name)
	}
	return body
}

// omitRefused takes out of the encoded body what the endpoint is known to refuse.
func (c *Call) omitRefused() {
	lacksStop := c.Endpoint.Traits.NoStop && len(c.Request.Stop) > 0
	if len(c.Endpoint.Refuses) == 0 && !lacksStop {
		return
	}
	body, _ := rawjson.Parse(c.Body.Bytes()) // One that is nested too deep goes as it is.
	var paths []string
	for _, p := range optional {
		refused := slices.Contains(c.Endpoint.Refuses, chat.Parameter{API: c.codec.API, Path: p.path}) || p.name == "stop" && lacksStop
		if !refused || !member(body, p.path).Exists() || p.name == "stop" && !canEnforceStops(c.Request) {
			continue
		}
		paths = append(paths, p.path)
		c.Notes = slices.DeleteFunc(c.Notes, func(note string) bool { return strings.HasPrefix(note, p.name+"=") })
		c.Notes.Note(p.name, "dropped")
		if p.name == "stop" {
			c.EnforceStops()
		}
	}
	if len(paths) > 0 {
		var rest rawjson.Writer
		rest.Grow(len(body.Raw()))
		writeWithout(&rest, body, "", paths)
		c.Body = rest
	}
}

func writeWithout(w *rawjson.Writer, object rawjson.Value, prefix string, paths []string) {
	w.Object()
	for key, v := range object.Members() {
		path := prefix + key.String()
		switch {
		case slices.Contains(paths, path):
		case slices.ContainsFunc(paths, func(p string) bool { return strings.HasPrefix(p, path+".") }):
			writeWithout(w.Key(string(key)), v, path+".", paths)
		default:
			w.Member(key, v)
		}
	}
	w.EndObject()
}
