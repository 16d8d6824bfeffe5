// Package kinds is the table of provider types. Nothing else in the gateway
// tells them apart: a new type is a row here, and a folder beside this one for
// whatever no other row has.
package kinds

import (
	"maps"
	"net/http"
	"strings"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/anthropic"
	"drover/internal/providers/azure"
	"drover/internal/providers/bedrock"
	"drover/internal/providers/demo"
	"drover/internal/providers/gemini"
	"drover/internal/providers/openai"
	"drover/internal/providers/responses"
	"drover/internal/providers/vertex"
)

// The kinds that the gateway picks by itself: for a server that it knows nothing of, and for want of any.
const (
	Compatible = "compatible"
	Demo       = "demo"
)

type (
	apis   = []*providers.API
	codecs = map[chat.Operation]*providers.Codec
)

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

// openAIAPIs returns Chat Completions and Responses as OpenAI's own service has them, each with what is shared.
func openAIAPIs(shared providers.API) apis {
	shared.HostsOpenAI, shared.ReservesCap = true, true
	first, second := shared, shared
	first.Codecs = openAIWith(nil)
	second.Codecs, second.Suits = openAIWith(codecs{chat.Generate: responses.Codec}), responses.Suits
	return apis{&first, &second}
}

var bearer = providers.KeyHeader{Name: "Authorization", Scheme: "Bearer "}

// All is never changed. Without a file, the route auto tries providers in this order.
var All = []*providers.Kind{
	{
		Name:        "openai",
		BaseURL:     "https://api.openai.com/v1",
		Credential:  bearer,
		KeyVariable: "OPENAI_API_KEY",
		APIs:        openAIAPIs(providers.API{TraceName: "openai"}),
		Vendor:      "openai",
	},
	{
		Name:        "anthropic",
		BaseURL:     "https://api.anthropic.com/v1",
		Credential:  providers.KeyHeader{Name: "X-Api-Key"},
		KeyVariable: "ANTHROPIC_API_KEY",
		APIs: apis{{
			Codecs:    codecs{chat.Generate: anthropic.Codec, chat.CountTokens: anthropic.CountCodec},
			TraceName: "anthropic", FreeCacheReads: true, NeedsCacheMarks: true,
		}},
		ListingHeader: http.Header{"Anthropic-Version": {anthropic.Version}},
		Vendor:        "anthropic",
	},
	{
		Name:        "gemini",
		BaseURL:     "https://generativelanguage.googleapis.com/v1beta",
		Credential:  providers.KeyHeader{Name: "X-Goog-Api-Key"},
		KeyVariable: "GEMINI_API_KEY",
		APIs: apis{{
			Codecs:    codecs{chat.Generate: gemini.Codec, chat.CountTokens: gemini.CountCodec, chat.Embed: gemini.Embeddings},
			MaxInputs: gemini.MaxBatch, TraceName: "gcp.gemini",
		}},
		ModelID: func(name string) string { return strings.TrimPrefix(name, "models/") },
		Vendor:  "google",
	},
	{
		Name:        "deepseek",
		BaseURL:     "https://api.deepseek.com/v1",
		Credential:  bearer,
		KeyVariable: "DEEPSEEK_API_KEY",
		APIs:        apis{{Codecs: codecs{chat.Generate: openai.Codec, chat.Complete: openai.TextCompletions}, TraceName: "deepseek"}},
		Vendor:      "deepseek",
	},
	{
		Name:         "azure",
		NeedsBaseURL: true,
		Credential:   azure.Key{},
		Cloud:        providers.Azure,
		APIs: append(openAIAPIs(providers.API{Path: azure.Path, TraceName: "azure.ai.openai", VariedServers: true}), &providers.API{
			Maker:     "anthropic",
			Codecs:    codecs{chat.Generate: azure.Claude.Codec(), chat.CountTokens: azure.Claude.CountCodec()},
			TraceName: "azure.ai.inference", FreeCacheReads: true, NeedsCacheMarks: true,
		}),
		ListingURL: azure.ListingURL,
		Vendor:     "azure",
	},
	{
		Name:      "bedrock",
		RegionURL: bedrock.RegionURL,
		Cloud:     providers.AWS,
		CloudVariables: []providers.Variable{
			{Name: "AWS_BEARER_TOKEN_BEDROCK", Setting: "api_key"}, {Name: "AWS_REGION", Setting: "region"},
		},
		Credential: bearer,
		APIs: apis{{
			Codecs:    codecs{chat.Generate: bedrock.Converse, chat.Embed: bedrock.Embeddings},
			MaxInputs: bedrock.MaxInputs, TraceName: "aws.bedrock", ReservesCap: true, FreeCacheReads: true, NeedsCacheMarks: true,
		}, {
			Maker:     "anthropic",
			Codecs:    codecs{chat.Generate: bedrock.Messages, chat.CountTokens: bedrock.CountTokens},
			TraceName: "aws.bedrock", ReservesCap: true, FreeCacheReads: true, NeedsCacheMarks: true,
		}},
		ListingURL:   bedrock.ListingURL,
		CheckListing: bedrock.CheckListing,
		Vendor:       "amazon-bedrock",
	},
	{
		Name:          "vertex",
		RegionURL:     vertex.RegionURL,
		DefaultRegion: vertex.Global,
		TakesProject:  true,
		Cloud:         providers.Google,
		CloudVariables: []providers.Variable{
			{Name: "GOOGLE_CLOUD_PROJECT", Setting: "project"}, {Name: "GOOGLE_APPLICATION_CREDENTIALS", Setting: "credentials_file"},
			{Name: "GOOGLE_CLOUD_LOCATION", Setting: "region", Optional: true},
		},
		Credential: providers.KeyHeader{Name: "X-Goog-Api-Key"},
		APIs: apis{{
			Codecs: codecs{chat.Generate: gemini.Codec, chat.CountTokens: vertex.CountCodec, chat.Embed: vertex.Embeddings},
			Path:   vertex.GooglePath, MaxInputs: vertex.MaxInputs, MaxInputTokens: vertex.MaxInputTokens,
			TraceName: "gcp.vertex_ai", NeedsMediaTypes: true,
		}, {
			Maker:     "anthropic",
			Codecs:    codecs{chat.Generate: vertex.Claude.Codec(), chat.CountTokens: vertex.Claude.CountCodec()},
			TraceName: "gcp.vertex_ai", NeedsCacheMarks: true,
		}},
		ListingURL: vertex.ListingURL,
		ModelID:    vertex.ModelID,
		Vendor:     "google-vertex",
	},
	{
		Name:         Compatible,
		NeedsBaseURL: true,
		Credential:   bearer,
		KeyOptional:  true,
		APIs:         apis{{Codecs: openAIWith(codecs{chat.Rerank: openai.Rerank}), VariedServers: true}},
	},
	{
		Name:        Demo,
		Simulation:  demo.Server{},
		Credential:  bearer,
		KeyOptional: true,
		APIs:        apis{{Codecs: codecs{chat.Generate: openai.Codec}}},
	},
}
