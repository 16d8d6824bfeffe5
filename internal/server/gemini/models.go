package gemini

import "drover/internal/chat"

// Model is an entry in Gemini's list of models.
type Model struct {
	Name             string   `json:"name"`
	DisplayName      string   `json:"displayName"`
	InputTokenLimit  int      `json:"inputTokenLimit,omitempty"`
	OutputTokenLimit int      `json:"outputTokenLimit,omitempty"`
	Methods          []string `json:"supportedGenerationMethods"`
}

// Describe describes a model, or a route, of which no traits are known.
func Describe(name string, traits *chat.Traits, does func(chat.Operation) bool) Model {
	m := Model{Name: "models/" + name, DisplayName: name, InputTokenLimit: traits.InputLimit(), OutputTokenLimit: traits.MaxOutput, Methods: []string{}}
	if does(chat.Generate) {
		m.Methods = append(m.Methods, "generateContent", "streamGenerateContent", "countTokens")
	}
	if does(chat.Embed) {
		m.Methods = append(m.Methods, "embedContent", "batchEmbedContents")
	}
	return m
}
