package test

import (
	"fmt"
	"strings"
	"testing"
)

func TestToolsDoNotSwampTheLearnedRoutersViewOfTheQuestion(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, learnedRoutes, saysHello)
	tools := func(n int) string {
		list := make([]string, n)
		for i := range list {
			list[i] = fmt.Sprintf(`{"type":"function","function":{"name":"tool_%d","description":"Search the orders of a customer, and return up to 50.",
				"parameters":{"type":"object","properties":{"ids":{"type":"array","items":{"type":"number"}},"query":{"type":"string"}}}}}`, i)
		}
		return `,"tools":[` + strings.Join(list, ",") + "]"
	}
	for want, texts := range map[string][]string{
		"weak": {
			"Thanks!", "ok", "Hello there", "Yes, go ahead.", "Great, thank you very much!", "What is the capital of France?",
			"Danke schön, das war sehr hilfreich.", "Thank you so much for your help, have a nice day!", "Good morning, how are you today?",
		},
		"strong": {
			"Prove that there are infinitely many primes of the form 4k+3, and explain each step.",
			"Prove that for all positive reals a, b, c with abc = 1, 1/(a^3(b+c)) + 1/(b^3(a+c)) + 1/(c^3(a+b)) >= 3/2.",
			"Let G be a finite group of order p^2 q, where p and q are distinct primes. Prove that G is not simple.",
			"Show that the sum of 1/n^2 over all n >= 1 equals pi^2/6, justifying each exchange of limits.",
		},
	} {
		for _, text := range texts {
			t.Run(text, func(t *testing.T) {
				alone := g.Post("/v1/route", question("auto", text, ""))
				for _, n := range []int{1, 8, 100} {
					reply := g.Post("/v1/route", question("auto", text, tools(n)))
					if reply.Get("model").Str != want || reply.Get("score").Raw != alone.Get("score").Raw {
						t.Errorf("with %d tools: %s, want %s and the score %s", n, reply.Get("{model,score,reason}"), want, alone.Get("score"))
					}
				}
			})
		}
	}
	g.Chat(question("auto", "Thanks!", tools(8))).Want(200, servedBy, "weak")
}

func TestCommandCheckSaysWhoseQualityIsUnmeasured(t *testing.T) {
	t.Parallel()
	sh := shell{t: t, dir: t.TempDir()}
	const tiers = "tiers: {simple: {models: [cheap]}, complex: {models: [strong]}}"
	sh.write("gateway.yaml", "providers: [{name: up, type: demo}]"+cheapAndStrong+`routes:
  - {name: plain, `+tiers+`}
  - {name: watched, strategy: learned, control: 0.05, judge: {model: grader}, `+tiers+`}
  - {name: auto, strategy: adaptive, baseline: strong, models: [cheap, plain], judge: {model: grader, sample: 0.5, budget: {usd: 20, period: month}}}`)
	sh.configured(0, "check").says(
		`The tiers route "plain" has no control, so its quality is unmeasured`,
		`The learned route "watched" sends 5% of its runs to strong as a control. Its quality is unmeasured until runs have scores.`,
		"scores 20% of the runs, with no budget",
		`The adaptive route "auto" aims to keep 95% of the quality of strong with cheap, plain. At least 10% of its runs`,
		"Its judge, grader, scores 50% of the runs, with a budget of $20 (month). It is unchecked")
}
