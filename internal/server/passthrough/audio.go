package passthrough

import (
	"unicode/utf8"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
)

// The rates of estimates. Those of tokens follow from OpenAI's prices by the minute.
const (
	heardTokensPerSecond      = 10
	transcriptTokensPerSecond = 4
	spokenTokensPerSecond     = 21
	spokenCharactersPerSecond = 15
)

func readRecording(f *dialect.Fields, req *chat.Request) {
	req.Stream = flag(f, "stream")
	addText(req, f.Optional("prompt", rawjson.String).Text())
	if len(req.Files) > 1 {
		f.Fail(chat.Invalid("file", "appears twice"))
	}
	audio, use := req.Files[0].Content, &req.Expected
	use.AudioMillis = playingMillis(audio)
	seconds := (use.AudioMillis + 999) / 1000
	use.AudioInput, use.Completion = seconds*heardTokensPerSecond, seconds*transcriptTokensPerSecond
	use.Prompt += use.AudioInput
}

func readSpeech(f *dialect.Fields, req *chat.Request) {
	req.Stream = f.Optional("stream_format", rawjson.String).Is("sse")
	input, use := f.Required("input", rawjson.String).Text(), &req.Expected
	addText(req, input)
	addText(req, f.Optional("instructions", rawjson.String).Text())
	use.Characters = utf8.RuneCount(input.Bytes())
	use.AudioOutput = use.Characters * spokenTokensPerSecond / spokenCharactersPerSecond
	use.AudioMillis, use.Completion = use.Characters*1000/spokenCharactersPerSecond, use.AudioOutput
}
