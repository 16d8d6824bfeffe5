package chat

import "drover/internal/rawjson"

// Operation says what a call asks of a model.
type Operation uint8

// The operations, and the part of a Request that each reads.
const (
	Generate    Operation = iota // Messages, and all that shapes a reply
	Embed                        // Inputs
	CountTokens                  // As Generate. The answer is the call's Usage.Prompt.
)

var operationNames = [...]string{Generate: "generate", Embed: "embed", CountTokens: "count_tokens"}

func (o Operation) String() string { return operationNames[o] }

// Free reports whether providers neither bill the operation nor count it toward a model's limits.
func (o Operation) Free() bool { return o == CountTokens }

// Input is one thing to embed: a text, or so many tokens that the client has made itself.
type Input struct {
	Text   rawjson.Text
	Tokens int
}
