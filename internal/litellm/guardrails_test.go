package litellm

import (
	"fmt"
	"strings"
	"testing"
)

func TestGuardrailsWithAnEqualAreCarried(t *testing.T) {
	result, err := Convert("litellm.yaml", []byte(`
model_list: [{model_name: chat, litellm_params: {model: openai/gpt-4o}}]
guardrails:
  - guardrail_name: PII filter
    litellm_params:
      guardrail: litellm_content_filter
      mode: [pre_call, post_call]
      default_on: true
      patterns:
        - {pattern_type: prebuilt, pattern_name: email, action: MASK}
        - {pattern_type: prebuilt, pattern_name: visa, action: BLOCK}
        - {pattern_type: regex, name: staff, pattern: 'E\d{6}', action: MASK}
        - {pattern_type: regex, pattern: '(?<=a)b', action: MASK}
      blocked_words: [{keyword: a.b, action: BLOCK}]
  - {guardrail_name: abuse, litellm_params: {guardrail: openai_moderation, mode: during_call, default_on: true}}
  - {guardrail_name: people, litellm_params: {guardrail: presidio, mode: pre_call, pii_entities_config: {IBAN_CODE: MASK, PERSON: MASK}}}
  - {guardrail_name: late, litellm_params: {guardrail: hide-secrets, mode: post_call}}
  - {guardrail_name: vendor, litellm_params: {guardrail: aporia, mode: pre_call}}
`))
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(fmt.Sprint(result.Config, result.Notes)), " ")
	for _, want := range []string{
		`name: PII-filter-mask detect: [email] patterns: - name: staff regex: (?i)E\d{6} action: mask`,
		`name: PII-filter-block detect: [card] patterns: - name: keyword regex: (?i)a\.b action: block`,
		"name: abuse model: openai/omni-moderation-latest action: block", "name: people detect: [iban] action: mask",
		"policy: guards: [PII-filter-mask, PII-filter-block, abuse]",
		"mode[1] is not carried", "patterns[3] is not carried", "PERSON is not carried", `"people", which is off`,
		"guardrails[3] is not carried", `no equal of "aporia"`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("lacks %s: %s", want, got)
		}
	}
}
