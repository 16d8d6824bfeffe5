// Package passthrough is the client's side of the APIs that are not translated: audio, images,
// moderations, rerank and legacy completions. It reads only what limits and prices depend on.
package passthrough

import (
	"slices"
	"strconv"
	"strings"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
	"drover/internal/server/respond"
)

// Dialects holds each dialect by its path under /v1.
var Dialects = map[string]*dialect.Dialect{
	"/completions":          endpoint{api: chat.TextCompletions, operation: chat.Complete, read: readCompletion}.dialect(),
	"/audio/transcriptions": endpoint{api: chat.Transcriptions, operation: chat.Transcribe, read: readRecording, files: []string{"file"}, formOnly: true}.dialect(),
	"/audio/translations":   endpoint{api: chat.Translations, operation: chat.Translate, read: readRecording, files: []string{"file"}, formOnly: true}.dialect(),
	"/audio/speech":         endpoint{api: chat.Speech, operation: chat.Speak, read: readSpeech}.dialect(),
	"/images/generations":   endpoint{api: chat.Images, operation: chat.GenerateImage, read: readImage, model: "dall-e-2"}.dialect(),
	"/images/edits":         endpoint{api: chat.ImageEdits, operation: chat.EditImage, read: readImageEdit, files: []string{"image", "mask"}, model: "dall-e-2"}.dialect(),
	"/moderations":          endpoint{api: chat.Moderations, operation: chat.Moderate, read: readModeration, model: "omni-moderation-latest"}.dialect(),
	"/rerank":               endpoint{api: chat.Reranking, operation: chat.Rerank, read: readRerank}.dialect(),
}

// known lists the fields that choose a model or a price in any of the APIs. None may come in a second spelling.
var known = []string{
	"model", "models", "fallbacks", "user", "gateway", "stream", "stream_format", "stream_options", "n", "best_of", "max_tokens",
	"prompt", "suffix", "input", "instructions", "query", "documents", "quality", "size", "partial_images",
}

type endpoint struct {
	api       chat.API
	operation chat.Operation
	read      func(*dialect.Fields, *chat.Request)
	// model is OpenAI's default, where it has one.
	model string
	// files names the fields that may hold files. formOnly says that there is no JSON form of the request.
	files    []string
	formOnly bool
}

func (e endpoint) dialect() *dialect.Dialect {
	d := &dialect.Dialect{API: e.api, Operation: e.operation, WriteReply: writeReply, NewStream: newStream, WriteError: respond.WriteError}
	if !e.formOnly {
		d.Decode = func(body rawjson.Value) (*chat.Request, *chat.Error) { return e.decode(body, nil) }
	}
	if e.files != nil {
		d.DecodeForm = e.decodeForm
	}
	return d
}

func (e endpoint) decodeForm(texts rawjson.Value, files []chat.File) (*chat.Request, *chat.Error) {
	for key := range texts.Members() {
		name, _, indexed := strings.Cut(key.String(), "[")
		if indexed && slices.Contains(known, strings.ToLower(name)) { // Some parsers read model[] as model.
			return nil, chat.Invalid(key.String(), "must be written %s", strings.ToLower(name))
		}
	}
	for _, file := range files {
		if name, _, _ := strings.Cut(file.Field, "["); !slices.Contains(e.files, name) {
			return nil, chat.Invalid(file.Field, "cannot be a file")
		}
	}
	if len(files) == 0 {
		return nil, chat.Invalid(e.files[0], "is required, as a file with a filename")
	}
	return e.decode(texts, files)
}

func (e endpoint) decode(body rawjson.Value, files []chat.File) (*chat.Request, *chat.Error) {
	f := dialect.Open(body)
	req := &chat.Request{
		API: e.api, Operation: e.operation, Source: body, Files: files,
		Native: f.Sort(known), Model: e.model, User: f.Optional("user", rawjson.String).String(),
	}
	if e.model == "" || body.Get("model").IsSet() {
		req.Model = f.Name("model")
	}
	for _, option := range []string{"prompt", "tools"} {
		if body.Get("gateway").Get(option).IsSet() {
			f.Fail(chat.Invalid("gateway."+option, "can be used only in a chat"))
		}
	}
	e.read(&f, req)
	return req, f.Err
}

// flag reads a boolean, which a form gives as text.
func flag(f *dialect.Fields, name string) bool {
	v := f.Optional(name, rawjson.Bool, rawjson.String)
	if v.Kind() != rawjson.String {
		return v.Bool()
	}
	on, err := strconv.ParseBool(v.String())
	if err != nil {
		f.Fail(chat.Invalid(name, "must be true or false"))
	}
	return on
}

// count reads a whole number, which a form gives as text. One that is left out is the least.
func count(f *dialect.Fields, name string, least, most int) int {
	v := f.Optional(name, rawjson.Number, rawjson.String)
	if !v.IsSet() {
		return least
	}
	n, err := strconv.Atoi(strings.Trim(string(v.Raw()), `"`))
	if err != nil || n < least || n > most {
		f.Fail(chat.Invalid(name, "must be a whole number from %d to %d", least, most))
		return least
	}
	return n
}

// addText adds an input, and its tokens to what the request is expected to use.
func addText(req *chat.Request, text rawjson.Text) {
	req.Inputs = append(req.Inputs, chat.Input{Text: text})
	req.Expected.Prompt += chat.EstimateTokens(len(text))
}
