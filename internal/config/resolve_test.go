package config

import (
	"fmt"
	"strings"
	"testing"

	"drover/internal/chat"
)

const named = `
providers:
  - {name: azure, type: azure, base_url: "https://east.example"}
  - {name: oa, type: openai}
  - {name: claude, type: anthropic}
  - {name: google, type: gemini}
  - {name: groq, type: compatible, base_url: "https://api.groq.com/openai/v1"}
  - {name: demo, type: demo}
models:
  - {name: claude-sonnet-4-0}
routes:
  - {name: auto, tiers: {complex: {models: [gpt-4o, oa/tuned]}}}
aliases:
  - {name: "claude-sonnet-4*", to: auto}
  - {name: fast, to: gpt-4o-mini}
`

func resolve(t *testing.T, c *Config, name string) Target {
	t.Helper()
	target, err := c.Resolve(name)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func TestResolve(t *testing.T) {
	c := parse(t, named)
	// The name, then for a model its place, whether it is known and whether it is priced.
	for name, want := range map[string]string{
		"auto":                           "auto",
		"claude-sonnet-4-5":              "auto",
		"claude-sonnet-4-0":              "claude-sonnet-4-0 claude claude-sonnet-4-0 true true",
		"fast":                           "gpt-4o-mini oa gpt-4o-mini true true",
		"o3":                             "o3 oa o3 true true",
		"oa/tuned":                       "oa/tuned oa tuned true false",
		"oa/ft:gpt-4o:org::id":           "oa/ft:gpt-4o:org::id oa ft:gpt-4o:org::id false false",
		"gpt-4.1-2025-04-14":             "gpt-4.1-2025-04-14 oa gpt-4.1-2025-04-14 false true",
		"claude-opus-9":                  "claude-opus-9 claude claude-opus-9 false false",
		"google/models/gemini-3.5-flash": "google/models/gemini-3.5-flash google gemini-3.5-flash true true",
		"groq/openai/gpt-oss-20b":        "groq/openai/gpt-oss-20b groq openai/gpt-oss-20b true true",
		"llama-3.1-8b-instant":           "llama-3.1-8b-instant groq llama-3.1-8b-instant true true",
	} {
		target := resolve(t, c, name)
		got := target.Name
		if m := target.Model; target.Route == nil {
			d := m.Deployments[0]
			got = fmt.Sprintf("%s %s %s %t %t", got, d.Provider.Name, d.UpstreamModel, m.Known, d.Price != nil)
		}
		equal(t, name, got, want)
	}
}

func TestResolveExplainsWhatItCannotFind(t *testing.T) {
	c := parse(t, named)
	for name, want := range map[string]string{
		"":                        "is not configured",
		"nonesuch":                `the model "nonesuch" is not configured`,
		"phi-4":                   "is not configured",
		"oa/":                     "is not configured",
		"demo/gpt-4o":             "is not configured",
		"google/x/../../files":    "is not configured",
		"gemini-9?key=x":          "is not configured",
		"deepseek-flash":          "has no provider; configure one of type deepseek",
		"gemini-2.0-flash":        `is retired; use gemini-3.8-flash, or configure aliases: [{name: "gemini-2.0-flash", to: gemini-3.8-flash}]`,
		"google/gemini-2.0-flash": "is retired",
		strings.Repeat("x", 999):  "longer than 200 bytes",
	} {
		_, err := c.Resolve(name)
		if e := chat.AsError(err); e.Status != 404 || e.Code != chat.CodeModelNotFound || !strings.Contains(e.Message, want) {
			t.Errorf("%q: got %v, want %q", name, err, want)
		}
	}
}

func TestNoSpellingEscapesAListedModelsLimits(t *testing.T) {
	c := parse(t, pooled)
	single, pool := c.Models[0], c.Models[1]
	for name, want := range map[string]*Deployment{
		"openai/gpt-4o": single.Deployments[0], "gpt-4o": single.Deployments[0],
		"gpt-5.5": pool.Deployments[0], "east/mine": pool.Deployments[1],
	} {
		target := resolve(t, c, name)
		if m := target.Model; len(m.Deployments) != 1 || m.Deployments[0] != want {
			t.Errorf("%s: got %+v", name, m.Deployments)
		}
		equal(t, name, []any{target.Name, target.Model.Limits, len(target.Model.Fallbacks)},
			[]any{want.Model.Name, want.Model.Limits, len(want.Model.Fallbacks)})
	}
}

func TestResolveAllocatesNothingForANameSeenBefore(t *testing.T) {
	c := parse(t, named)
	for _, name := range []string{"auto", "fast", "claude-sonnet-4-5", "oa/new"} {
		equal(t, name, testing.AllocsPerRun(10, func() { resolve(t, c, name) }), 0.0)
	}
}

func TestInventedNamesTakeBoundedMemory(t *testing.T) {
	c := parse(t, named)
	for i := range maxUnlisted + 10 {
		resolve(t, c, fmt.Sprint("oa/m", i))
	}
	if kept := len(c.unlisted.models); kept > maxUnlisted {
		t.Errorf("kept %d models", kept)
	}
}
