// Package fake stands in for the paid providers. Each fake speaks one wire API,
// refuses what the real one refuses, and leaves the answer to a Model, so that
// one conversation can be played against all of them.
package fake

import (
	"drover/test/harness"
)

// APIKey is the only provider key that the fakes accept.
const APIKey = "fake-provider-key"

// Conversation is a request as any API could have carried it.
type Conversation struct {
	*harness.Seen
	System string
	// Said holds the user's texts, and Results the tools' results, in order.
	Said, Results []string
	// Calls holds the history's tool calls.
	Calls []Call
	// Tools names the functions on offer.
	Tools []string
	// Thoughts holds the thinking that came back intact with the history.
	Thoughts []string
	// Media counts the images and documents.
	Media int
}

// Call is a tool call. The fake makes up an id in its provider's style.
type Call struct {
	Name, Arguments string
}

// Turn is a model's reply. A fake signs Thinking, and demands it back, as its provider would.
type Turn struct {
	Thinking, Text string
	Calls          []Call
	// Usage is reported in the provider's own way. Left out, it is DefaultUsage.
	Usage Usage
}

// Usage counts tokens as the ledger does: Prompt includes Cached, and Completion includes Reasoning.
type Usage struct {
	Prompt, Cached, Completion, Reasoning int
	// CacheWrite is also part of Prompt. Only Anthropic reports it.
	CacheWrite int
}

// DefaultUsage is the usage of a turn that gives none.
var DefaultUsage = Usage{Prompt: 100, Cached: 40, Completion: 20, Reasoning: 5}

// Model decides a reply.
type Model func(*Conversation) Turn

// Says is a model that always gives the same text.
func Says(text string) Model { return func(*Conversation) Turn { return Turn{Text: text} } }

// pieces cuts a text into the fragments of a stream.
func pieces(text string) (fragments []string) {
	const size = 7
	for runes := []rune(text); len(runes) > 0; runes = runes[min(size, len(runes)):] {
		fragments = append(fragments, string(runes[:min(size, len(runes))]))
	}
	return fragments
}
