package chat

// DefaultCap is the output cap sent where one is needed and the model's own is unknown.
const DefaultCap = 16384

// ThinkingStyle says how a model's reasoning is controlled.
type ThinkingStyle string

// The styles of thinking. The empty one means unknown.
const (
	NoThinking       ThinkingStyle = "none"     // The model does not reason.
	EffortThinking   ThinkingStyle = "effort"   // A named effort or level.
	BudgetThinking   ThinkingStyle = "budget"   // A number of tokens.
	AdaptiveThinking ThinkingStyle = "adaptive" // Anthropic's adaptive thinking, with an effort.
	ToggleThinking   ThinkingStyle = "toggle"   // DeepSeek's switch, with an effort.
)

// Traits is what a model can do and what it refuses. The zero value is a model
// of which nothing is known, which gets requests as the client sent them.
type Traits struct {
	// ContextWindow holds input and output; MaxInput is a smaller limit on input alone.
	ContextWindow, MaxInput, MaxOutput int

	Mode Mode

	NoTools, NoImages, NoDocuments bool
	// NoSampling: temperature, top_p and top_k are refused, at least while reasoning.
	NoSampling bool
	// NoStop: stop sequences are refused, so the gateway enforces them.
	NoStop bool
	// NoForcedChoice: a forced tool choice is refused. With ToggleThinking, only while thinking.
	NoForcedChoice bool
	// NoSchema: there is no native json_schema output.
	NoSchema bool
	// NoFormatWithTools: JSON output cannot be asked for beside tools.
	NoFormatWithTools bool
	// NoEmbeddings: it is known not to make embeddings.
	NoEmbeddings bool
	// PlainMessages: an assistant message may not have fields such as reasoning_content.
	PlainMessages bool
	// NoPrefill: the history may not end with an assistant turn.
	NoPrefill bool
	// NoDeveloperRole: the role "developer" is refused.
	NoDeveloperRole bool
	// NoStreamOptions: stream_options is refused.
	NoStreamOptions bool
	// LateSystem: a system message may follow a user turn (Anthropic).
	LateSystem bool
	// FirstSystemOnly: there may be one system message, in first place (Chat Completions).
	FirstSystemOnly bool
	// NoUserAfterTool: a user's message may not directly follow a tool's (Chat Completions).
	NoUserAfterTool bool
	// NineCharacterIDs: call ids must be exactly nine letters and digits.
	NineCharacterIDs bool
	// CapField is the Chat Completions field for the output cap, if only one works.
	CapField string

	// ResponsesOnly and ToolsNeedResponses choose OpenAI's Responses API, always or for requests with tools.
	ResponsesOnly, ToolsNeedResponses bool

	Thinking ThinkingStyle
	// Efforts lists the efforts that the model takes, in the order of the package's Efforts.
	Efforts []string
	// ThinksByDefault: it reasons unless told not to. AlwaysThinks: it cannot be told not to.
	ThinksByDefault, AlwaysThinks bool
	// ReplaysReasoning: beside tools, every earlier assistant message needs its reasoning_content.
	ReplaysReasoning bool
	// BoundThinking: a thinking block is valid only after the very prefix that produced it.
	BoundThinking bool
	// PortableThinking: its signatures hold at every provider of its maker's models.
	PortableThinking bool
	// SignedCalls: a call in the open turn needs a thought signature (Gemini).
	SignedCalls bool

	// AlwaysSearches: each call is billed a web search, which its usage does not show.
	// OneSearchFee: a call is billed one however many it makes.
	AlwaysSearches, OneSearchFee bool

	// MinCacheTokens is the shortest prefix that the provider caches.
	MinCacheTokens int
}

// InputLimit returns the most tokens that a prompt may have, or 0 if that is unknown.
func (t *Traits) InputLimit() int {
	if t.MaxInput > 0 && (t.MaxInput < t.ContextWindow || t.ContextWindow == 0) {
		return t.MaxInput
	}
	return t.ContextWindow
}
