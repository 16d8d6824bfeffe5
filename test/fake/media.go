package fake

import (
	"cmp"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"drover/test/harness"
)

// Audio is what Media says, whatever it is asked to. It is not UTF-8.
const Audio = "ID3\x04\x00\xff\xfb\x90 spoken"

// mediaFields lists the fields of each API, and then those of them that it requires.
var mediaFields = map[string][2]string{
	"/audio/transcriptions": {"model file language prompt response_format temperature stream timestamp_granularities[] include[]", "model file"},
	"/audio/translations":   {"model file prompt response_format temperature", "model file"},
	"/audio/speech":         {"model input voice instructions response_format speed stream_format", "model input voice"},
	"/images/generations":   {"model prompt n size quality stream partial_images response_format user", "prompt"},
	"/images/edits":         {"model prompt image image[] mask n size quality stream partial_images user", "prompt"},
	"/moderations":          {"model input", "input"},
	"/rerank":               {"model query documents top_n", "model query documents"},
	"/completions":          {"model prompt suffix max_tokens n best_of temperature stop stream stream_options user", "model prompt"},
}

// Media is OpenAI's APIs beside chat, and Cohere's rerank. A transcript names the file that was heard, and its size.
func Media(w http.ResponseWriter, seen *harness.Seen) {
	path := strings.TrimPrefix(seen.URL.Path, "/v1")
	body, err := mediaBody(seen)
	fields, served := mediaFields[path]
	missing := slices.IndexFunc(strings.Fields(fields[1]), func(name string) bool { return !body.Get(name).Exists() })
	switch err = cmp.Or(err, onlyFields(body, fields[0])); {
	case !served:
		chatError(404, "unknown_url", "Invalid URL")(w, seen)
	case seen.Header.Get("Authorization") != "Bearer "+APIKey:
		chatError(401, "invalid_api_key", "Incorrect API key provided")(w, seen)
	case err != nil:
		chatError(400, "unknown_parameter", err.Error())(w, seen)
	case missing >= 0:
		chatError(400, "missing_required_parameter", strings.Fields(fields[1])[missing])(w, seen)
	default:
		mediaAnswer(path, body)(w, seen)
	}
}

// mediaBody reads a form as an object, in which a file is its name and size.
func mediaBody(seen *harness.Seen) (gjson.Result, error) {
	kind, params, _ := mime.ParseMediaType(seen.Header.Get("Content-Type"))
	if kind != "multipart/form-data" {
		return seen.JSON, nil
	}
	fields, parts := object{}, multipart.NewReader(strings.NewReader(seen.Text), params["boundary"])
	for {
		part, err := parts.NextPart()
		if err == io.EOF { // A form that is cut short wraps io.EOF.
			return gjson.Parse(encode(fields)), nil
		}
		if err != nil {
			return gjson.Result{}, err
		}
		name := part.FormName()
		if fields[name] != nil && !strings.HasSuffix(name, "[]") {
			return gjson.Result{}, fmt.Errorf("duplicate parameter: %s", name)
		}
		content, _ := io.ReadAll(part) // The next part fails too.
		fields[name] = string(content)
		if part.FileName() != "" {
			fields[name] = fmt.Sprint(part.FileName(), " of ", len(content))
		}
	}
}

func mediaAnswer(path string, body gjson.Result) harness.Answer {
	whole := func(reply object) harness.Answer { return harness.JSON(200, encode(reply)) }
	switch path {
	case "/audio/transcriptions":
		return transcription(body)
	case "/audio/translations":
		return whole(object{"text": body.Get("file").Str})
	case "/audio/speech":
		if body.Get("stream_format").Str == "sse" {
			return harness.Events(`{"type":"speech.audio.delta","audio":"AAAA"}`,
				`{"type":"speech.audio.done","usage":{"input_tokens":10,"output_tokens":100,"total_tokens":110}}`, "[DONE]")
		}
		return harness.JSON(200, Audio, "Content-Type", "audio/mpeg")
	case "/moderations":
		return whole(object{"id": "modr-1", "model": body.Get("model").Str, "results": []object{{"flagged": true}}})
	case "/rerank":
		return whole(object{"results": []object{{"index": 1, "relevance_score": 0.9}}, "meta": object{"billed_units": object{"search_units": 1}}})
	case "/completions":
		return textCompletion(body)
	}
	usage := object{"input_tokens": 50, "input_tokens_details": object{"text_tokens": 10, "image_tokens": 40}, "output_tokens": 1000}
	if body.Get("stream").Bool() {
		kind := map[string]string{"/images/generations": "image_generation", "/images/edits": "image_edit"}[path]
		return harness.Events(encode(object{"type": kind + ".partial_image", "b64_json": "AAAA", "partial_image_index": 0}),
			encode(object{"type": kind + ".completed", "b64_json": "BBBB", "usage": usage}))
	}
	reply := object{"created": 1, "data": slices.Repeat([]object{{"b64_json": "BBBB"}}, max(int(body.Get("n").Int()), 1))}
	if strings.HasPrefix(body.Get("model").Str, "gpt-image") {
		reply["usage"] = usage
	}
	return whole(reply)
}

func transcription(body gjson.Result) harness.Answer {
	text := body.Get("file").Str
	tokens := object{"type": "tokens", "input_tokens": 110, "input_token_details": object{"text_tokens": 10, "audio_tokens": 100}, "output_tokens": 20}
	switch {
	case slices.Contains([]string{"text", "srt", "vtt"}, body.Get("response_format").Str):
		return harness.JSON(200, text+"\n", "Content-Type", "text/plain; charset=utf-8")
	case body.Get("model").Str == "whisper-1": // It ignores stream.
		return harness.JSON(200, encode(object{"text": text, "usage": object{"type": "duration", "seconds": 30}}))
	case body.Get("stream").Bool():
		return harness.Events(encode(object{"type": "transcript.text.delta", "delta": text}),
			encode(object{"type": "transcript.text.done", "text": text, "usage": tokens}), "[DONE]")
	}
	return harness.JSON(200, encode(object{"text": text, "usage": tokens}))
}

// textCompletion answers with the prompt and the suffix, and a bar where the gap was.
func textCompletion(body gjson.Result) harness.Answer {
	text, usage := body.Get("prompt").Str+"|"+body.Get("suffix").Str, object{"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
	reply := func(text string, finish, usage any) string {
		choices := []object{{"index": 0, "text": text, "finish_reason": finish}}
		return encode(object{"id": "cmpl-1", "object": "text_completion", "choices": choices, "usage": usage})
	}
	if !body.Get("stream").Bool() {
		return harness.JSON(200, reply(text, "stop", usage))
	}
	var events []string
	for _, piece := range pieces(text) {
		events = append(events, reply(piece, nil, nil))
	}
	events = append(events, reply("", "stop", nil))
	if body.Get("stream_options.include_usage").Bool() {
		events = append(events, encode(object{"id": "cmpl-1", "choices": []object{}, "usage": usage}))
	}
	return harness.Events(append(events, "[DONE]")...)
}
