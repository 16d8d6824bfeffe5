package chat

import (
	"bytes"
	"iter"

	"drover/internal/rawjson"
)

// MaxMessages bounds the history of one request.
const MaxMessages = 100_000

// Role says who wrote a message. Tool results are parts of a user's message.
type Role uint8

// The roles.
const (
	System Role = iota + 1
	User
	Assistant
)

// Message is one of the client's messages or input items, or one that the gateway added.
type Message struct {
	Role Role
	// Index is the message's place in the client's list, for error messages.
	Index int
	Parts []Part
	// Source is the client's own JSON.
	Source rawjson.Value
}

// PartKind says what a part holds.
type PartKind uint8

// The kinds of part, and the fields that each uses.
const (
	TextPart     PartKind = iota + 1 // Text; Seal if it has a phase
	ImagePart                        // Media
	DocumentPart                     // Media
	CallPart                         // ID, Name, Text or Object; Seal if the provider signed it
	ResultPart                       // ID, Text or Content, IsError
	ThinkingPart                     // Text, Seal
	OpaquePart                       // Name (its type) and Seal: a block that only its own API knows
)

// Part is a piece of a message or a reply.
type Part struct {
	Kind    PartKind
	IsError bool
	ID      string
	Name    string
	Text    rawjson.Text
	// Object holds a call's arguments where they came as an object, not as Text.
	Object rawjson.Value
	// Content holds a result that is more than one Text.
	Content []Part
	Media   *Media
	Seal    *Seal
	// Source is the client's own block, which may carry more, such as cache_control.
	Source rawjson.Value
	// CacheMark is the cache_control of a Source that an edit has let go.
	CacheMark rawjson.Value
}

// Media is an image or a document: inline, at a URL, or uploaded to the client's own provider.
type Media struct {
	MIME     string
	Base64   rawjson.Text
	URL      rawjson.Text
	FileID   rawjson.Text
	Filename rawjson.Text
	Detail   string
}

// Seal is a provider's own state, such as a signature, which it wants back on
// later turns. Only an upstream of the API that issued it may be given it.
type Seal struct {
	API API
	// Provider names the provider that issued it. It is empty if the seal came from the client.
	Provider string
	// Maker is set if every provider of that maker's models honours it.
	Maker string
	// Data is JSON whose shape the issuing API's packages decide.
	Data rawjson.Value
}

// For returns the seal's data if that API issued it. s may be nil.
func (s *Seal) For(api API) rawjson.Value {
	if s == nil || s.API != api {
		return rawjson.Value{}
	}
	return s.Data
}

// NewText makes a message of plain text.
func NewText(role Role, text string) Message {
	return Message{Role: role, Parts: []Part{{Kind: TextPart, Text: rawjson.Escape(text)}}}
}

// Arguments returns a call's arguments as the contents of a string.
func (p *Part) Arguments() rawjson.Text {
	if p.Object.Exists() {
		return rawjson.Escape(p.Object.Raw())
	}
	if p.Text.IsBlank() {
		return rawjson.Text("{}")
	}
	return p.Text
}

// ArgumentsObject returns a call's arguments, and false if they are not a JSON object.
func (p *Part) ArgumentsObject() (rawjson.Value, bool) {
	object := p.Object
	if !object.Exists() {
		object, _ = rawjson.Parse(p.Arguments().Bytes()) // Broken JSON gives an absent value.
	}
	return object, object.Kind() == rawjson.Object
}

// ArgumentsJSON is ArgumentsObject for those who only pass the arguments on, and need no index of them.
func (p *Part) ArgumentsJSON() ([]byte, bool) {
	if p.Object.Exists() {
		return p.Object.Raw(), p.Object.Kind() == rawjson.Object
	}
	text := p.Arguments().Bytes()
	return bytes.TrimSpace(text), rawjson.KindOf(text) == rawjson.Object
}

// ResultText returns all the text of a result, one block a line.
func (p *Part) ResultText() rawjson.Text {
	if p.Content == nil {
		return p.Text
	}
	return JoinText(p.Content, TextPart, `\n`)
}

// JoinText joins the texts of all parts of one kind. The separator is escaped text.
func JoinText(parts []Part, kind PartKind, separator string) (joined rawjson.Text) {
	for i := range parts {
		switch p := &parts[i]; {
		case p.Kind != kind || len(p.Text) == 0:
		case joined == nil:
			joined = p.Text[:len(p.Text):len(p.Text)] // The cap makes append copy.
		default:
			joined = append(append(joined, separator...), p.Text...)
		}
	}
	return joined
}

// Has reports whether m holds a part of that kind.
func (m *Message) Has(kind PartKind) bool { return hasPart(m.Parts, kind) }

// LeadingSystem counts the system messages at the start.
func LeadingSystem(messages []Message) (n int) {
	for n < len(messages) && messages[n].Role == System {
		n++
	}
	return n
}

// Turns yields each run of neighbouring messages that share a role, with its offset.
func Turns(messages []Message) iter.Seq2[int, []Message] {
	return func(yield func(int, []Message) bool) {
		for start, end := 0, 0; start < len(messages); start = end {
			for end < len(messages) && messages[end].Role == messages[start].Role {
				end++
			}
			if !yield(start, messages[start:end:end]) {
				return
			}
		}
	}
}

// PartsOf yields the parts of some messages in order.
func PartsOf(messages []Message) iter.Seq[*Part] {
	return func(yield func(*Part) bool) {
		for i := range messages {
			for j := range messages[i].Parts {
				if !yield(&messages[i].Parts[j]) {
					return
				}
			}
		}
	}
}

// AllParts returns the parts of some messages as one list, which must not be changed.
func AllParts(messages []Message) []Part {
	if len(messages) == 1 {
		return messages[0].Parts
	}
	count := 0
	for i := range messages {
		count += len(messages[i].Parts)
	}
	parts := make([]Part, 0, count)
	for i := range messages {
		parts = append(parts, messages[i].Parts...)
	}
	return parts
}
