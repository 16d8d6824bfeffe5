// Package kinds is the table of provider types. Nothing else in the gateway
// tells them apart: a new type is a row here, and a folder beside this one for
// whatever no other row has.
package kinds

import (
	"maps"
	"net/http"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/anthropic"
	"drover/internal/providers/azure"
	"drover/internal/providers/demo"
	"drover/internal/providers/gemini"
	"drover/internal/providers/openai"
	"drover/internal/providers/responses"
)

// The kinds that the gateway picks by itself: for a server that it knows nothing of, and for want of any.
const (
	Compatible = "compatible"
	Demo       = "demo"
)

type codecs = map[chat.Operation]*providers.Codec

// openAIWith returns the codecs of OpenAI's operations, and more.
func openAIWith(more codecs) codecs {
	all := codecs{
		chat.Generate: openai.Codec, chat.Embed: openai.Embeddings, chat.Complete: openai.TextCompletions,
		chat.Transcribe: openai.Transcriptions, chat.Translate: openai.Translations, chat.Speak: openai.Speech,
		chat.GenerateImage: openai.Images, chat.EditImage: openai.ImageEdits, chat.Moderate: openai.Moderations,
	}
	maps.Copy(all, more)
	return all
}

var bearer = providers.KeyHeader{Name: "Authorization", Scheme: "Bearer "}

// All is never changed. Without a file, the route auto tries providers in this order.
var All = []*providers.Kind{
	{
		Name:        "openai",
		BaseURL:     "https://api.openai.com/v1",
		Credential:  bearer,
		KeyVariable: "OPENAI_API_KEY",
		Codecs:      openAIWith(nil),
		Responses:   responses.Codec,
		HostsOpenAI: true,
		Vendor:      "openai",
		TraceName:   "openai",
		ReservesCap: true,
	},
	{
		Name:            "anthropic",
		BaseURL:         "https://api.anthropic.com/v1",
		Credential:      providers.KeyHeader{Name: "X-Api-Key"},
		KeyVariable:     "ANTHROPIC_API_KEY",
		Codecs:          codecs{chat.Generate: anthropic.Codec, chat.CountTokens: anthropic.CountCodec},
		ListingHeader:   http.Header{"Anthropic-Version": {anthropic.Version}},
		Vendor:          "anthropic",
		TraceName:       "anthropic",
		FreeCacheReads:  true,
		NeedsCacheMarks: true,
	},
	{
		Name:          "gemini",
		BaseURL:       "https://generativelanguage.googleapis.com/v1beta",
		Credential:    providers.KeyHeader{Name: "X-Goog-Api-Key"},
		KeyVariable:   "GEMINI_API_KEY",
		Codecs:        codecs{chat.Generate: gemini.Codec, chat.Embed: gemini.Embeddings},
		MaxInputs:     gemini.MaxBatch,
		ListingPrefix: "models/",
		Vendor:        "google",
		TraceName:     "gcp.gemini",
	},
	{
		Name:        "deepseek",
		BaseURL:     "https://api.deepseek.com/v1",
		Credential:  bearer,
		KeyVariable: "DEEPSEEK_API_KEY",
		Codecs:      codecs{chat.Generate: openai.Codec, chat.Complete: openai.TextCompletions},
		Vendor:      "deepseek",
		TraceName:   "deepseek",
	},
	{
		Name:          "azure",
		NeedsBaseURL:  true,
		Credential:    providers.KeyHeader{Name: "Api-Key"},
		Codecs:        openAIWith(nil),
		Responses:     responses.Codec,
		Path:          azure.Path,
		HostsOpenAI:   true,
		ListingURL:    azure.ListingURL,
		Vendor:        "azure",
		TraceName:     "azure.ai.openai",
		ReservesCap:   true,
		VariedServers: true,
	},
	{
		Name:          Compatible,
		NeedsBaseURL:  true,
		Credential:    bearer,
		KeyOptional:   true,
		Codecs:        openAIWith(codecs{chat.Rerank: openai.Rerank}),
		VariedServers: true,
	},
	{
		Name:        Demo,
		Simulation:  demo.Server{},
		Credential:  bearer,
		KeyOptional: true,
		Codecs:      codecs{chat.Generate: openai.Codec},
	},
}
