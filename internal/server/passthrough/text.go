package passthrough

import (
	"math"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
)

const (
	// maxChoices and maxPrompts are OpenAI's bounds, and maxDocuments is Cohere's.
	maxChoices, maxPrompts, maxDocuments = 128, 2048, 10_000
	// documentsPerSearch is how many documents Cohere bills as one search.
	documentsPerSearch = 100
)

func readCompletion(f *dialect.Fields, req *chat.Request) {
	req.Stream, req.MaxTokens = flag(f, "stream"), count(f, "max_tokens", 0, math.MaxInt32)
	f.Optional("stream_options", rawjson.Object)
	suffix := chat.EstimateTokens(len(f.Optional("suffix", rawjson.String).Text()))
	prompts := oneOrMany(f, "prompt", maxPrompts)
	for _, prompt := range prompts {
		input := chat.Input{Text: prompt.Text(), Tokens: suffix}
		if prompt.Kind() == rawjson.Array {
			input.Tokens += prompt.Len()
		}
		req.Inputs = append(req.Inputs, input)
		req.Expected.Prompt += input.Estimate()
	}
	// Each of best_of is billed, though only n come back.
	req.Choices = len(prompts) * max(count(f, "n", 1, maxChoices), count(f, "best_of", 1, maxChoices))
}

func readModeration(f *dialect.Fields, req *chat.Request) {
	for _, input := range oneOrMany(f, "input", maxPrompts) {
		addText(req, input.Get("text").Or(input).Text())
		if input.Get("image_url").IsSet() {
			req.Expected.Prompt += tokensPerInputImage
		}
	}
}

func readRerank(f *dialect.Fields, req *chat.Request) {
	query := f.Required("query", rawjson.String, rawjson.Object)
	addText(req, query.Text())
	f.Required("documents", rawjson.Array)
	documents := oneOrMany(f, "documents", maxDocuments)
	req.Expected.Prompt *= len(documents) // The model reads the query beside each document.
	for _, document := range documents {
		req.Expected.Prompt += chat.EstimateTokens(len(document.Raw()))
	}
	req.Expected.Searches = (len(documents) + documentsPerSearch - 1) / documentsPerSearch
}

// oneOrMany reads a field that holds one input or a list of them. A list of tokens is one.
func oneOrMany(f *dialect.Fields, name string, most int) (inputs []rawjson.Value) {
	v := f.Required(name, rawjson.String, rawjson.Array)
	if v.Kind() != rawjson.Array || v.Index(0).Kind() == rawjson.Number {
		return []rawjson.Value{v}
	}
	if n := v.Len(); n == 0 || n > most {
		f.Fail(chat.Invalid(name, "must hold from 1 to %d items", most))
		return nil
	}
	for _, item := range v.Items() {
		inputs = append(inputs, item)
	}
	return inputs
}
