package test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

// claudeHosts are the ways to one Claude. A host's id for it is the format's, filled with Anthropic's.
var claudeHosts = []struct {
	name, settings, id, api string
	upstream                func(claude harness.Answer) harness.Answer
}{
	{"anthropic", "type: anthropic, base_url: '%s/v1'", "%s", "messages", func(claude harness.Answer) harness.Answer { return claude }},
	{"invoke", "type: bedrock, region: us-east-1, base_url: %q", "us.anthropic.%s", "messages", fake.BedrockOver},
	{"converse", "type: bedrock, region: us-east-1, base_url: %q", "us.anthropic.%s", "converse", fake.BedrockOver},
	{"vertex", "type: vertex, project: acme, base_url: %q", "%s", "messages", fake.VertexOver},
}

// serveClaudePool pools a model at every host, as "claude". Each request to a host passes through gate.
func serveClaudePool(t *testing.T, model string, claude harness.Answer, gate func(host int, answer harness.Answer) harness.Answer) *harness.Gateway {
	t.Helper()
	providers, deployments := "providers:\n", "models:\n  - name: claude\n    deployments:\n"
	for i, host := range claudeHosts {
		up := harness.NewUpstream(t, gate(i, host.upstream(claude)))
		providers += fmt.Sprintf("  - {name: %s, api_key: %s, %s}\n", host.name, fake.APIKey, fmt.Sprintf(host.settings, up.URL))
		deployments += fmt.Sprintf("      - {provider: %s, upstream_model: %q, api: %s}\n", host.name, fmt.Sprintf(host.id, model), host.api)
	}
	return harness.Start(t, "%s", providers+deployments)
}

func wantAllThoughts(t *testing.T, got string, want *fake.Conversation, turns []sdkTurn) {
	t.Helper()
	if got != told(want) {
		t.Errorf("the model had\n%swant\n%s", got, told(want))
	}
	for i, turn := range turns {
		if i > 0 && turn.header.Get("X-Gateway-Provider") == turns[i-1].header.Get("X-Gateway-Provider") {
			t.Errorf("turn %d did not move", i)
		}
		// The last turn follows a finished one, whose thinking is not remembered.
		if adjusted := turn.header.Get("X-Gateway-Adjusted"); i < len(turns)-1 && strings.Contains(adjusted, "thinking=d") {
			t.Errorf("turn %d was adjusted: %s", i, adjusted)
		}
	}
}

func TestSignedThinkingMovesBetweenAnyTwoOfClaudesHosts(t *testing.T) {
	t.Parallel()
	for model, claude := range map[string]harness.Answer{
		"claude-haiku-4-5": fake.Anthropic(errandRunner), "claude-sonnet-5-5": fake.AnthropicBinding(errandRunner),
	} {
		g := serveClaudePool(t, model, claude, func(_ int, answer harness.Answer) harness.Answer { return answer })
		for i, first := range claudeHosts {
			for _, second := range claudeHosts[i+1:] {
				pinned := []string{first.name + "/" + fmt.Sprintf(first.id, model), second.name + "/" + fmt.Sprintf(second.id, model)}
				eachClient(t, model+"/"+first.name+"/"+second.name, func(t *testing.T, dialect string, stream bool) {
					got, want, turns := runErrands(t, g, dialect, stream, func(turn int) string { return pinned[turn%2] })
					if model == "claude-sonnet-5-5" && first.api != second.api { // Converse rewrites the prompt that the thinking is bound to.
						wantAllButThoughts(t, got, want)
					} else {
						wantAllThoughts(t, got, want, turns)
					}
				})
			}
		}
	}
}

func TestAPoolOfCloudsKeepsSignedThinkingWhenItsHostsFail(t *testing.T) {
	t.Parallel()
	// Whichever host answered last is overloaded.
	var last atomic.Int64
	g := serveClaudePool(t, "claude-haiku-4-5", fake.Anthropic(errandRunner), func(host int, answer harness.Answer) harness.Answer {
		return func(w http.ResponseWriter, seen *harness.Seen) {
			if last.Swap(int64(host)) == int64(host) {
				isOverloaded(w, seen)
			} else {
				answer(w, seen)
			}
		}
	})
	eachClient(t, "claude", func(t *testing.T, dialect string, stream bool) {
		got, want, turns := runErrands(t, g, dialect, stream, func(int) string { return "claude" })
		wantAllThoughts(t, got, want, turns)
	})
}
