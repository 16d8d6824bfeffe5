package providers

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// The ways that servers say "too long". They concern only the request that met them, so its own words may match.
var (
	overflowCodes = []string{
		chat.CodeContextLength, "context_window_exceeded", "model_context_window_exceeded", "exceed_context_size_error",
		"model_max_prompt_tokens_exceeded", "tokens_limit_reached", "prompt_too_long", "input_too_long",
	}
	overflowWords = anyOf(
		`(prompt|input|conversation|context) (is |was )?too long`,                              // Anthropic, Bedrock, Ollama
		`context.(length|size|window|limit).*(exceed|overflow)`,                                // llama.cpp, MiniMax
		`(exceed|longer than|greater than|larger than).*context.(length|size|window|limit)`,    // OpenAI, Together, SGLang, LM Studio
		`maximum (context|prompt|input) length`,                                                // OpenAI, DeepSeek, OpenRouter, xAI
		`(input|prompt) (tokens?|length).*exceed`,                                              // Gemini, Copilot
		`(input|prompt|messages?) exceeds? (the )?(model's )?max(imum)? (\w+ )?(length|token)`, // Z.ai
		`exceed(s|ed)? (the )?(model('s)? (token )?limit|max message tokens)`,                  // Moonshot, Volcengine
		`too large for model`,                                                         // Mistral
		`longer than the maximum model length`,                                        // vLLM
		`reduce the length of (the|your) (messages|prompt|input)`,                     // Groq, Cerebras
		`range of input length should be`,                                             // Alibaba
		`too many (input |prompt )?tokens($|[:.])`,                                    // Cohere, Bedrock
		`inputs. (tokens \+ .max_new_tokens. must be|must have less than \d+ tokens)`, // Text Generation Inference
	)
	// overflowSizes name the prompt's tokens and the window, for the servers that give them.
	overflowSizes = []*regexp.Regexp{
		regexp.MustCompile(`(?P<tokens>\d+) tokens > (?P<window>\d+) maximum`),
		regexp.MustCompile(`token limit: (?P<window>\d+) \(requested: (?P<tokens>\d+)\)`),
		regexp.MustCompile(`length is (?P<window>\d+)\D+(?:resulted in|request contains) (?P<tokens>\d+) tokens`),
		regexp.MustCompile(`token count (?:of |\()(?P<tokens>\d+)\)? exceeds\D+(?P<window>\d+)`),
		regexp.MustCompile(`\((?P<tokens>\d+) tokens\) (?:is longer than|exceeds)\D+\((?P<window>\d+) tokens\)`),
	}
)

// anyOf matches any of the patterns, in either case. It compiles on first use, to spare an idle gateway the memory.
func anyOf(patterns ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + strings.Join(patterns, "|")) })
}

func saysTooLong(e *chat.Error, detail rawjson.Value) bool {
	return hasCode(detail, overflowCodes) || overflowWords().MatchString(e.Message)
}

// readOverflowSizes returns zeros for a message that gives none.
func readOverflowSizes(message string) (tokens, window int) {
	for _, sizes := range overflowSizes {
		if match := sizes.FindStringSubmatch(message); match != nil {
			tokens, _ = strconv.Atoi(match[sizes.SubexpIndex("tokens")])
			window, _ = strconv.Atoi(match[sizes.SubexpIndex("window")])
			break
		}
	}
	return tokens, window
}

var (
	aboveRateLimit = regexp.MustCompile(`^Request too large for .* per (min|hour|day)`)
	limitAndDemand = regexp.MustCompile(`Limit:? (\d+), (?:Used:? \d+, )?Requested:? ~?(\d+)`)
)

// exceedsWholeLimit reports whether one request is larger than all that an account's rate limit ever holds.
func exceedsWholeLimit(message string) bool {
	match := limitAndDemand.FindStringSubmatch(message)
	if match == nil {
		return aboveRateLimit.MatchString(message)
	}
	limit, _ := strconv.Atoi(match[1])
	requested, _ := strconv.Atoi(match[2])
	return requested > limit
}
