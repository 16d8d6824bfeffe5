package config

import (
	"strings"
	"testing"
)

func TestABadGuardIsNamedWithItsPlace(t *testing.T) {
	const base = "providers: [{name: up, type: openai, api_key: k}]\n"
	for text, want := range map[string]string{
		"guards: [{name: g}]":                                     "guards[0] needs detect",
		"guards: [{name: g, detect: [mail]}]":                     "guards[0].detect[0]",
		"guards: [{name: g, patterns: [{name: p, regex: '('}]}]":  "guards[0].patterns[0].regex",
		"guards: [{name: g, patterns: [{name: p, regex: 'a*'}]}]": "empty text",
		"guards: [{name: g, detect: [ip], model: gpt-4o}]":        "only one of",
		"guards: [{name: g, model: gpt-4o, action: mask}]":        "guards[0].action",
		"guards: [{name: g, http: {timeout: 1s}}]":                "guards[0].http",
		"keys: [{name: k, key: a-secret, policy: {guards: [g]}}]": "keys[0].policy.guards[0]",
	} {
		if _, err := Parse("gateway.yaml", []byte(base+text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
