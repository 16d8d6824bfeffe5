package chat

import (
	"io"
	"slices"

	"drover/internal/rawjson"
)

// Operation says what a call asks of a model.
type Operation uint8

// The operations, and the part of a Request that each reads. Those from Complete on send its Source as it is.
const (
	Generate      Operation = iota // Messages, and all that shapes a reply
	Embed                          // Inputs
	CountTokens                    // As Generate. The answer is the call's Usage.Prompt.
	Complete                       // Inputs, MaxTokens
	Transcribe                     // Files
	Translate                      // Files
	Speak                          // Inputs
	GenerateImage                  // Inputs
	EditImage                      // Inputs, Files
	Moderate                       // Inputs
	Rerank                         // Inputs
)

// Mode says which operations a model does. The empty one means unknown.
type Mode string

// The modes.
const (
	AnyMode           Mode = "any"
	ChatMode          Mode = "chat"
	TranscriptionMode Mode = "transcription"
	SpeechMode        Mode = "speech"
	ImageMode         Mode = "image"
	ModerationMode    Mode = "moderation"
	RerankMode        Mode = "rerank"
)

// Modes lists the modes.
var Modes = []Mode{AnyMode, ChatMode, TranscriptionMode, SpeechMode, ImageMode, ModerationMode, RerankMode}

var operations = [...]struct {
	name string
	mode Mode
	lack string
}{
	Generate:      {"generate", ChatMode, "holds no conversations"},
	Embed:         {"embed", ChatMode, "makes no embeddings"},
	CountTokens:   {"count_tokens", ChatMode, "counts no tokens"},
	Complete:      {"text_completion", ChatMode, "completes no text"},
	Transcribe:    {"transcribe", TranscriptionMode, "transcribes no audio"},
	Translate:     {"translate", TranscriptionMode, "translates no audio"},
	Speak:         {"speak", SpeechMode, "makes no speech"},
	GenerateImage: {"generate_image", ImageMode, "makes no images"},
	EditImage:     {"edit_image", ImageMode, "edits no images"},
	Moderate:      {"moderate", ModerationMode, "moderates nothing"},
	Rerank:        {"rerank", RerankMode, "ranks no documents"},
}

func (o Operation) String() string { return operations[o].name }

// Lack ends a sentence about a model or a provider that cannot do the operation.
func (o Operation) Lack() string { return operations[o].lack }

// Free reports whether providers neither bill the operation nor count it toward a model's limits.
func (o Operation) Free() bool { return o == CountTokens }

// Capped reports whether MaxTokens bounds the operation's output.
func (o Operation) Capped() bool { return o == Generate || o == Complete }

// Converses reports whether the operation reads Messages.
func (o Operation) Converses() bool { return o == Generate || o == CountTokens }

// Cacheable reports whether the response cache may answer the operation.
func (o Operation) Cacheable() bool {
	return slices.Contains([]Operation{Generate, Embed, Moderate, Rerank}, o)
}

// Cannot reports whether the model is known not to do an operation.
func (t *Traits) Cannot(o Operation) bool {
	return o == Embed && t.NoEmbeddings || t.Mode != "" && t.Mode != AnyMode && t.Mode != operations[o].mode
}

// Input is one thing for a model to read: a text, or so many tokens that the client has made itself.
type Input struct {
	Text   rawjson.Text
	Tokens int
	// Options holds what a client of Gemini's says of the text, such as its taskType.
	Options rawjson.Value
}

// File is an uploaded file. It can be read any number of times until its request ends.
type File struct {
	Field, Name, ContentType string
	Content                  *io.SectionReader
}
