package openai

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/rawjson"
)

// recognition reads a transcription or a translation.
type recognition struct{ req *chat.Request }

func newRecognition(req *chat.Request) providers.Decoder { return recognition{req} }

func (recognition) Whole(body rawjson.Value, out *providers.Output) *chat.Error {
	if isFailure(body) {
		return providers.Failure(body)
	}
	if !body.Get("text").Or(body.Get("segments")).IsSet() {
		return chat.Broken("the upstream's reply has no transcript")
	}
	out.Add(chat.Event{Kind: chat.TextEvent, Text: body.Get("text").Text()})
	readHeard(body, out)
	return nil
}

func (t recognition) Frame(data rawjson.Value, out *providers.Output) *chat.Error {
	if err := checkFrame(t.req, data); err != nil {
		return err
	}
	choice := data.Get("choices").Index(0) // vLLM streams a transcript as it does a chat.
	if bytes.HasSuffix(data.Get("type").Text(), []byte(".done")) || choice.Get("finish_reason").IsSet() || data.Get("usage").IsSet() {
		readHeard(data, out)
	}
	out.Add(chat.Event{Kind: chat.TextEvent, Text: data.Get("delta").Or(choice.Get("delta").Get("content")).Text()})
	out.Opaque = data.Get("text").IsSet()
	return nil
}

// TakesBytes goes by the request too, since some servers label a plain transcript as JSON.
func (t recognition) TakesBytes(contentType string) bool {
	format := t.req.Source.Get("response_format")
	return (format.Is("text") || format.Is("srt") || format.Is("vtt")) && !strings.HasPrefix(contentType, "text/html")
}

func (recognition) BytesEnded(out *providers.Output) { out.Finished = true }

func readHeard(body rawjson.Value, out *providers.Output) {
	usage, u := body.Get("usage"), &out.Usage
	readTokens(usage, u)
	u.AudioInput = u.Prompt
	if audio := usage.Get("input_token_details").Get("audio_tokens"); audio.IsSet() {
		u.AudioInput = count(audio)
	}
	duration := usage.Get("seconds").Or(usage.Get("prompt_audio_seconds")).Or(body.Get("duration"))
	seconds, _ := strconv.ParseFloat(strings.Trim(string(duration.Raw()), `"`), 64) // vLLM quotes it. None is zero.
	if seconds > 0 {
		u.AudioMillis = int(min(math.Round(seconds*1000), math.MaxInt32))
	}
	finish(usage, out)
}

// speech reads audio: as bytes, as events, or as Mistral's JSON.
type speech struct{ req *chat.Request }

func newSpeech(req *chat.Request) providers.Decoder { return speech{req} }

func (s speech) Whole(body rawjson.Value, out *providers.Output) *chat.Error {
	if isFailure(body) {
		return providers.Failure(body)
	}
	if body.Kind() != rawjson.Object {
		return chat.Broken("the upstream's reply has no audio")
	}
	s.end(body.Get("usage"), out)
	return nil
}

func (s speech) Frame(data rawjson.Value, out *providers.Output) *chat.Error {
	if err := checkFrame(s.req, data); err != nil {
		return err
	}
	out.Opaque = true
	if data.Get("type").Is("speech.audio.done") {
		s.end(data.Get("usage"), out)
	}
	return nil
}

func (speech) TakesBytes(contentType string) bool {
	return !strings.Contains(contentType, "json") && !strings.HasPrefix(contentType, "text/")
}

func (s speech) BytesEnded(out *providers.Output) { s.end(rawjson.Value{}, out) }

func (s speech) end(usage rawjson.Value, out *providers.Output) {
	readTokens(usage, &out.Usage)
	out.Usage.AudioOutput, out.Usage.Characters = out.Usage.Completion, s.req.Expected.Characters
	finish(usage, out)
}
