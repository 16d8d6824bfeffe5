// Package chat is the vocabulary that every client dialect and every provider
// is written against: requests, reply events, usage and classified errors.
package chat

import (
	"cmp"
	"net/http"
	"slices"

	"drover/internal/rawjson"
)

// API names a wire format, as spoken by a client or by an upstream.
type API string

// The wire formats.
const (
	Completions API = "chat"
	Messages    API = "messages"
	Responses   API = "responses"
	Gemini      API = "gemini"
	Converse    API = "converse"
	Embeddings  API = "embeddings"

	TextCompletions API = "completions"
	Transcriptions  API = "transcriptions"
	Translations    API = "translations"
	Speech          API = "speech"
	Images          API = "images"
	ImageEdits      API = "image_edits"
	Moderations     API = "moderations"
	Reranking       API = "rerank"
)

// Request is a client's request in any dialect. Stages that change it work on a
// copy and never write into its slices, since a retry starts from the original.
//
// Each piece keeps its Source, the client's own JSON. An upstream that speaks
// the client's API gets those bytes; whatever has no Source is written afresh.
type Request struct {
	// ID is the gateway's own for the request. A reply that the gateway must name is named after it.
	ID        string
	API       API
	Operation Operation
	Source    rawjson.Value
	// Query and Header go along only to an upstream of the same API.
	Query  string
	Header http.Header

	Model  string
	Stream bool
	// User is the end user that the body names.
	User string

	Inputs []Input
	// Files is set for a form, whose other fields are the Source.
	Files []File
	// Expected is what an operation that is sent as it is will probably use. It is reserved, and billed for want of a count.
	Expected Usage

	Messages []Message
	Tools    []Tool
	Choice   ToolChoice
	// Parallel is true or false if the client allowed or forbade parallel calls.
	Parallel rawjson.Value
	Format   Format

	// MaxTokens caps each reply, reasoning included. Zero is no cap.
	MaxTokens int
	// CapLowered says that the gateway set the cap, to stay inside a budget.
	CapLowered bool
	// Choices is the number of replies asked for, if more than one.
	Choices int
	// The sampling settings stay raw, so that 0 differs from absent.
	Temperature, TopP, TopK, Seed, PresencePenalty, FrequencyPenalty rawjson.Value

	// Logprobs says that the client wants what only the upstream's own frames hold.
	Logprobs bool

	Stop      []rawjson.Text
	Reasoning Reasoning

	// Stateful says that the provider holds part of the conversation, so Messages is not all of it.
	Stateful bool
	// PreviousReply is the id of the stored reply that it goes on from. MayBeStored says that a later request may so name this one's.
	PreviousReply string
	MayBeStored   bool
	Holders       Holders
	// NoCallIDs says that the client may not return call ids, as with legacy functions and in Gemini's API.
	NoCallIDs bool

	CacheHint CacheHint

	// Native lists the client's fields that only its own API can carry.
	Native []NativeField
	// Added holds what a model's configuration merges into the upstream's body.
	Added rawjson.Value

	arena *arena
	// added holds the names that AddTool was given, once they are too many to search.
	added map[string]bool
}

// CacheHint asks for prompt caching where the client has arranged none.
type CacheHint struct {
	// Prefix marks the end of the tools and the system prompt, and History that of the messages.
	Prefix, History bool
	// Key steers a conversation's calls to one cache.
	Key string
}

// NativeField is a request field that has no translation.
type NativeField struct {
	Name string
	// Essential marks a field whose loss would change the request's meaning.
	// Another API refuses such a request, and drops any other field with a note.
	Essential bool
}

// Field returns a member of the body, as the configuration or else the client set it.
func (r *Request) Field(name string) rawjson.Value { return r.Added.Get(name).Or(r.Source.Get(name)) }

// NeedsOwnAPI marks a piece of the request that no other API can carry.
func (r *Request) NeedsOwnAPI(param string) {
	field := NativeField{Name: param, Essential: true}
	for _, known := range slices.Backward(r.Native) { // Each part of a history may say it again.
		if known == field {
			return
		}
	}
	r.Native = append(r.Native, field)
}

// Reasoning is what the client asked of the model's thinking.
type Reasoning struct {
	// Effort is one of Efforts, or empty if the client named none.
	Effort string
	// Budget is a number of thinking tokens, if the client gave one.
	Budget int
	// Enabled is set when the client turned thinking on, with or without an amount.
	Enabled bool
	// ByDefault says that the model's defaults asked, and so the client's own bytes do not.
	ByDefault bool
}

// Efforts lists the reasoning efforts, from least to most.
var Efforts = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}

// FormatKind says what a reply's text must be.
type FormatKind uint8

// The reply formats.
const (
	FormatText FormatKind = iota
	FormatJSON
	FormatSchema
)

// Format asks for structured output.
type Format struct {
	Kind        FormatKind
	Name        string
	Description rawjson.Text
	Schema      rawjson.Value
	Strict      rawjson.Value
	// Source is the client's own JSON.
	Source rawjson.Value
}

// WriteMembers writes a schema format's members, as both of OpenAI's APIs name them.
func (f *Format) WriteMembers(w *rawjson.Writer) {
	w.Key("name").String(cmp.Or(f.Name, "response"))
	if len(f.Description) > 0 {
		w.Key("description").Text(f.Description)
	}
	w.Optional("schema", f.Schema).Optional("strict", f.Strict)
}

// Replied reports whether the history holds an earlier reply.
func (r *Request) Replied() bool {
	return slices.ContainsFunc(r.Messages, func(m Message) bool { return m.Role == Assistant })
}

// HistoryField returns the client's name for its list of messages.
func (r *Request) HistoryField() string {
	if r.API == TextCompletions {
		return "prompt"
	}
	if r.API == Responses || r.API == Embeddings {
		return "input"
	}
	if r.API == Gemini {
		return "contents"
	}
	return "messages"
}

// Has reports whether any message holds a part of that kind, in a tool result too.
func (r *Request) Has(kind PartKind) bool {
	for i := range r.Messages {
		if hasPart(r.Messages[i].Parts, kind) {
			return true
		}
	}
	return false
}

func hasPart(parts []Part, kind PartKind) bool {
	for i := range parts {
		if p := &parts[i]; p.Kind == kind || p.Content != nil && hasPart(p.Content, kind) {
			return true
		}
	}
	return false
}
