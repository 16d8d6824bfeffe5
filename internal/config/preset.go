package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// DefaultFields lists the Chat fields that a model's defaults may set.
var DefaultFields = []string{
	"max_tokens", "max_completion_tokens", "temperature", "top_p", "top_k", "seed", "presence_penalty", "frequency_penalty",
	"stop", "n", "reasoning_effort", "thinking", "response_format", "parallel_tool_calls", "service_tier", "verbosity",
}

const (
	clientsToSend = "leave it to the client"
	maxChoices    = 128
)

// reservedFields are those that extra_body may not set, with what to do instead. They would change
// what is asked or how it is answered behind the back of the gateway, which admits and bills the call.
var reservedFields = map[string]string{
	"model": "use upstream_model", "models": "use the model's fallbacks", "fallbacks": "use the model's fallbacks",
	"messages": clientsToSend, "input": clientsToSend, "contents": clientsToSend, "prompt": clientsToSend,
	"system": "use a prompt", "instructions": "use a prompt", "systeminstruction": "use a prompt",
	"stream": clientsToSend, "streamoptions": clientsToSend, "background": clientsToSend, "tools": clientsToSend,
	"previousresponseid": clientsToSend, "conversation": clientsToSend,
	"n": "put n in defaults", "bestof": "put n in defaults", "candidatecount": "put n in defaults",
}

// capFields are the APIs' names for the output cap.
var capFields = []string{"maxtokens", "maxcompletiontokens", "maxoutputtokens"}

// foldField makes alike the spellings of a field that some server takes for one.
func foldField(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// CheckPreset returns the faults in a YAML mapping that holds a model's defaults and extra_body. Variables stay as they are.
func CheckPreset(text []byte) Faults {
	top, err := ParseFile("", text)
	if err == nil {
		doc := &document{}
		root := doc.root(top)
		readPreset(root.get("defaults"), root.get("extra_body"))
		err = doc.finish()
	}
	faults, _ := errors.AsType[Faults](err)
	return faults
}

// readPreset returns nil if there is neither.
func readPreset(defaults, extra *node) *providers.Preset {
	if !defaults.present() && !extra.present() {
		return nil
	}
	p := &providers.Preset{Defaults: readDefaults(defaults)}
	written := extra.object()
	if written.Exists() {
		var w rawjson.Writer
		p.MostTokens = readExtraBody(&w, extra, written)
		p.ExtraBody = rawjson.MustParse(string(w.Bytes()))
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%s\n%s", p.Defaults.Source.Raw(), written.Raw()))
	p.Digest = hex.EncodeToString(digest[:16])
	return p
}

// readExtraBody writes all of an object but its output cap, which it returns.
func readExtraBody(w *rawjson.Writer, n *node, written rawjson.Value) (mostTokens int) {
	w.Object()
	for key, member := range written.Members() {
		field, name := n.get(key.String()), foldField(key.String())
		switch {
		case reservedFields[name] != "":
			field.advise(reservedFields[name], "cannot be set in extra_body")
		case slices.Contains(capFields, name):
			mostTokens = max(mostTokens, readTokens(field.required("a number of tokens")))
		case (name == "generationconfig" || name == "inferenceconfig") && member.Kind() == rawjson.Object: // Gemini's and Converse's settings are one level down.
			mostTokens = max(mostTokens, readExtraBody(w.Key(string(key)), field, member))
		default:
			w.Member(key, member)
		}
	}
	w.EndObject()
	return mostTokens
}

func readTokens(n *node) int { return min(n.positive(0), math.MaxInt32) }

// readDefaults reads Chat fields. Its Source has each as the JSON type that it must be, though a variable gave it as text.
func readDefaults(n *node) chat.Request {
	var req chat.Request
	w := new(rawjson.Writer).Object()
	for _, field := range DefaultFields {
		if value := n.get(field); value.given() {
			readDefault(w.Key(field), &req, field, value)
		}
	}
	if n.get("max_tokens").given() && n.get("max_completion_tokens").given() {
		n.get("max_tokens").advise("keep one of them", "cannot go with max_completion_tokens")
	}
	for _, key := range n.keys() {
		if !slices.Contains(DefaultFields, key) {
			n.get(key).advise("a provider's own field goes in extra_body, and these go here: "+strings.Join(DefaultFields, ", "), "is not a field that has a default")
		}
	}
	req.Source = rawjson.MustParse(string(w.EndObject().Bytes()))
	req.Temperature, req.TopP, req.Parallel = req.Source.Get("temperature"), req.Source.Get("top_p"), req.Source.Get("parallel_tool_calls")
	return req
}

func readDefault(w *rawjson.Writer, req *chat.Request, field string, n *node) {
	switch field {
	case "max_tokens", "max_completion_tokens":
		req.MaxTokens = readTokens(n)
		w.Int(req.MaxTokens)
	case "n":
		if req.Choices = n.positive(1); req.Choices > maxChoices {
			n.fail("must be at most %d", maxChoices)
		}
		w.Int(req.Choices)
	case "temperature":
		writeBetween(w, n, 0, 2)
	case "top_p":
		writeBetween(w, n, 0, 1)
	case "presence_penalty", "frequency_penalty":
		writeBetween(w, n, -2, 2)
	case "top_k", "seed":
		if strings.ContainsAny(n.digits(), ".eE") {
			n.mustBe("a whole number")
		}
		writeBetween(w, n, math.MinInt64, math.MaxInt64)
	case "parallel_tool_calls":
		w.Bool(n.boolean(true))
	case "service_tier":
		w.String(n.text())
	case "verbosity":
		w.String(choice(n, "", "low", "medium", "high"))
	case "stop":
		w.Array()
		for _, item := range n.items() {
			item.text()
			if item.untrimmed == "" {
				item.fail("must be some text")
			}
			req.Stop = append(req.Stop, rawjson.Escape(item.untrimmed))
			w.String(item.untrimmed)
		}
		w.EndArray()
	case "reasoning_effort":
		req.Reasoning.Effort = choice(n, "", chat.Efforts...)
		w.String(req.Reasoning.Effort)
	case "thinking":
		readThinking(w, &req.Reasoning, n)
	case "response_format":
		written := n.object()
		req.Format = readFormat(n, written)
		w.Value(written)
	}
}

// writeBetween writes a number's own digits, so that a long one stays exact.
func writeBetween(w *rawjson.Writer, n *node, least, most float64) {
	v, _ := rawjson.Parse([]byte(n.digits()))
	switch {
	case v.Kind() != rawjson.Number:
		n.mustBe("a number such as 0.5 or 40")
	case v.Float() < least || v.Float() > most:
		n.mustBe(fmt.Sprintf("from %g to %g", least, most))
	}
	w.Value(v)
}

func readThinking(w *rawjson.Writer, r *chat.Reasoning, n *node) {
	kind := choice(n.get("type").required("enabled, adaptive or disabled"), "", "enabled", "adaptive", "disabled")
	r.Enabled, r.Budget = true, readTokens(n.get("budget_tokens"))
	if kind == "disabled" {
		*r = chat.Reasoning{Effort: "none"}
	}
	w.Object().Key("type").String(kind)
	if r.Budget > 0 {
		w.Key("budget_tokens").Int(r.Budget)
	}
	w.EndObject()
}

func readFormat(n *node, written rawjson.Value) chat.Format {
	switch choice(n.get("type").required("text, json_object or json_schema"), "", "text", "json_object", "json_schema") {
	case "json_object":
		return chat.Format{Kind: chat.FormatJSON}
	case "json_schema":
		spec, v := n.get("json_schema"), written.Get("json_schema")
		spec.get("schema").required("a JSON Schema").open()
		format := chat.Format{Kind: chat.FormatSchema, Name: spec.get("name").text(), Description: v.Get("description").Text(), Schema: v.Get("schema")}
		if strict := spec.get("strict"); strict.given() {
			format.Strict = rawjson.MustParse(fmt.Sprint(strict.boolean(false)))
		}
		return format
	}
	return chat.Format{}
}
