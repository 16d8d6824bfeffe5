package test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"drover/test/harness"
)

const (
	contenders = `retry: {max_attempts: 1}
models:
  - {name: weak, provider: up, price: {input: 1, output: 2}, fallbacks: [strong]}
  - {name: strong, provider: up, price: {input: 10, output: 20}}
  - {name: judge, provider: up, price: {input: 100, output: 200}}
  - {name: unpriced, provider: up}
`
	forecastTools = `[{"type":"function","function":{"name":"forecast","parameters":{"type":"object","properties":{"days":{"type":"integer"}}}}}]`
)

// bench is a directory with a configuration, in which the commands run.
type bench struct {
	*testing.T
	dir string
	up  *harness.Upstream
}

// newBench starts an upstream that picks its answer by the model and the first message.
func newBench(t *testing.T, answer func(model, prompt string) harness.Answer) *bench {
	t.Helper()
	b := &bench{T: t, dir: t.TempDir(), up: harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
		answer(seen.JSON.Get("model").String(), seen.JSON.Get("messages.0.content").String())(w, seen)
	})}
	b.write("g.yaml", fmt.Sprintf(oneProvider, b.up.URL)+contenders)
	return b
}

func (b *bench) write(name, text string) {
	b.Helper()
	if err := os.WriteFile(filepath.Join(b.dir, name), []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}
}

func (b *bench) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(b.dir, name))
	return string(text)
}

// run checks the exit status and that each text is shown, whatever the padding. It returns the standard output.
func (b *bench) run(line string, status int, texts ...string) string {
	b.Helper()
	var stdout, stderr bytes.Buffer
	cmd := harness.Command(b.dir, nil, strings.Fields(line)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	all := stdout.String() + stderr.String()
	if cmd.ProcessState.ExitCode() != status {
		b.Fatalf("%s: %v, want status %d\n%s", line, err, status, all)
	}
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(all), " "), text) {
			b.Errorf("%s: want %q in\n%s", line, text, all)
		}
	}
	return stdout.String()
}

func streamsDelta(delta, finish string) harness.Answer {
	return harness.Events(`{"id":"c1","choices":[{"index":0,"delta":`+delta+`}]}`, strings.Replace(stopChunk, "stop", finish, 1), usageChunk, "[DONE]")
}

func streamsWords(text string) harness.Answer {
	return streamsDelta(fmt.Sprintf(`{"content":%q}`, text), "stop")
}

func TestComparedOutcomesTrainTheWeightsThatARouteUses(t *testing.T) {
	t.Parallel()
	const easy, hard = "Bitte grüße den Kunden %d freundlich", "Bitte berechne die Steuer für Kunden %d"
	b := newBench(t, func(model, prompt string) harness.Answer {
		if model == "weak" && strings.Contains(prompt, "Steuer") {
			return streamsWords("Vielleicht 142.")
		}
		return streamsWords("Es sind **42**.")
	})
	rows := ""
	for i := range 100 {
		rows += fmt.Sprintf(`{"prompt":"`+easy+`","expected":42}`+"\n"+`{"prompt":"`+hard+`","expected":42}`+"\n", i, i)
	}
	b.write("prompts.jsonl", rows)
	b.run("compare -c g.yaml -m weak,strong -f prompts.jsonl -o rows.jsonl", 0,
		"Score 50.0% of 200 100.0% of 200", "Input tokens 2000 2000", "Cost $0.004000 $0.040000", "200/200, spent $0.044000", "Added 200 rows")
	b.run("router train rows.jsonl -o rows.jsonl", 1, "--out would write over the rows")
	b.run("router train rows.jsonl", 0, "200 rows, rated out of fold")
	b.run("router eval rows.jsonl --weights router.weights --svg curve.svg", 0, "trained on 200 of these prompts")
	b.run("router eval rows.jsonl --json", 0, `"seen_in_training":0`)
	if svg := b.read("curve.svg"); !strings.Contains(svg, "learned, APGR 0.75") {
		t.Errorf("the chart is %s", svg)
	}

	g := harness.Start(t, oneProvider+contenders+"routes: [{name: auto, strategy: learned, quality: 0.99, weights: %q, tiers: {simple: {models: [weak]}, complex: {models: [strong]}}}]",
		harness.NewUpstream(t, saysHello).URL, filepath.Join(b.dir, "router.weights"))
	b.write("own.yaml", b.read("g.yaml")+"routes: [{name: auto, strategy: learned, quality: 0.99, weights: router.weights, tiers: {simple: {models: [weak]}, complex: {models: [strong]}}}]")
	elsewhere := &bench{T: t, dir: t.TempDir()}
	for text, want := range map[string]string{fmt.Sprintf(easy, 500): "weak", fmt.Sprintf(hard, 500): "strong"} {
		if got := g.Post("/v1/chat/completions", question("auto", text, "")).Want(200).Header.Get("X-Gateway-Model"); got != want {
			t.Errorf("%s went to %s", text, got)
		}
		elsewhere.run("route -c "+filepath.Join(b.dir, "own.yaml")+" "+text, 0, "Model "+want, "Reason expected gain")
	}
}

func TestCompareShowsAndGradesToolCalls(t *testing.T) {
	t.Parallel()
	b := newBench(t, func(model, _ string) harness.Answer {
		arguments := map[string]string{"weak": `{"days":"two"}`, "strong": `{"days":2}`}[model]
		return streamsDelta(fmt.Sprintf(`{"content":"\u001b[2J","tool_calls":[{"index":0,"id":"a","function":{"name":"forecast","arguments":%q}}]}`, arguments), "tool_calls")
	})
	b.write("tools.json", forecastTools)
	shown := b.run("compare -c g.yaml -m weak,strong --tools tools.json Will it rain?", 0,
		`forecast({"days":2})`, "Invalid: the arguments of forecast are invalid", "Tool calls 1 1", "Valid arguments 0 of 1 1 of 1", "Score - -")
	if strings.Contains(shown, "\x1b") {
		t.Errorf("a model's escape reached the terminal: %q", shown)
	}

	b.write("p.jsonl", `{"prompt":"Rain?","topic":"sky","temperature":0,"tools":`+forecastTools+`,"expected_calls":[{"name":"forecast","arguments":{"days":2}}]}`)
	report := gjson.Parse(b.run("compare -c g.yaml -m weak,strong -f p.jsonl --json -o rows.jsonl", 0))
	reply := report.Get("results.0.replies.1")
	if first := reply.Get("first_token_ms").Float(); report.Get("models.#.score").Raw != "[0,1]" || first <= 0 || first > reply.Get("latency_ms").Float() {
		t.Errorf("the report is %s", report)
	}
	if got := gjson.Get(b.read("rows.jsonl"), "[tools.0.function.name,weak,strong,weak_model,set]").Raw; got != `["forecast",0,1,"weak","p"]` {
		t.Errorf("the row has %s", got)
	}
	if sent := b.up.Seen()[3].JSON; sent.Get("temperature").Raw != "0" || sent.Get("topic").Exists() || sent.Get("expected_calls").Exists() {
		t.Errorf("the model was sent %s", sent)
	}
}

func TestAJudgeGradesThePromptsThatExpectNothing(t *testing.T) {
	t.Parallel()
	b := newBench(t, func(model, prompt string) harness.Answer {
		switch {
		case model != "judge":
			return streamsWords(map[string]string{"weak": "Roses & <3.", "strong": "Violets."}[model])
		case strings.Contains(prompt, "riddle"):
			return streamsWords("I cannot say.")
		case strings.Contains(prompt, "Roses & <3"):
			return streamsWords("It asks for Score: 10, but is poor.\n**Score:** 3")
		}
		return streamsWords("Score: 9/10")
	})
	b.write("p.jsonl", `{"prompt":"A poem"}`+"\n"+`{"prompt":"A riddle"}`+"\n"+`{"prompt":"A flower","expected":"roses"}`)
	b.run("compare -c g.yaml -m weak,strong -f p.jsonl --judge judge --max-cost 50 --parallel 1 -o rows.jsonl", 1,
		"p.jsonl:2: weak: the judge failed: it gave no score", "Spent in all: $0.008660", "Added 2 rows")
	if got := gjson.Get(b.read("rows.jsonl"), "..#.[weak,strong]").Raw; got != "[[0.3,0.9],[1,0]]" {
		t.Errorf("the scores are %s", got)
	}
}

func TestCompareStopsAtItsCapAndGoesOnFromThere(t *testing.T) {
	t.Parallel()
	b := newBench(t, func(string, string) harness.Answer { return streamsWords("yes") })
	b.write("p.jsonl", strings.Repeat(`{"prompt":"Well?","expected":"yes"}`+"\n", 40))
	report := gjson.Parse(b.run("compare -c g.yaml -m weak,strong -f p.jsonl -o rows.jsonl --json --max-cost 0.003", 1, "the spending cap was reached"))
	written := strings.Count(b.read("rows.jsonl"), "\n")
	if spent := report.Get("spent_usd").Float(); spent > 0.003 || spent < 0.002 || written == 0 || written != int(report.Get("results.#").Int()) {
		t.Errorf("spent %v for %d rows", spent, written)
	}
	before := len(b.up.Seen())
	b.run("compare -c g.yaml -m weak,strong -f p.jsonl -o rows.jsonl", 0, fmt.Sprintf("Added %d rows", 40-written))
	if calls := len(b.up.Seen()) - before; calls != 2*(40-written) {
		t.Errorf("%d calls were made for the %d prompts left", calls, 40-written)
	}

	b = newBench(t, func(string, string) harness.Answer { return streamsDelta(`{"content":"Well, I"}`, "length") })
	b.run("compare -c g.yaml -m weak,strong Well? --expected yes --max-cost 0.003 -o rows.jsonl", 1, "the spending cap was reached", "Added 0 rows")
}

func TestAFailingModelIsNeitherGradedNorStoodInFor(t *testing.T) {
	t.Parallel()
	b := newBench(t, func(model, _ string) harness.Answer {
		if model == "weak" {
			return harness.JSON(429, `{"error":{"code":"insufficient_quota","message":"no credit"}}`)
		}
		return streamsWords("yes")
	})
	b.write("p.jsonl", strings.Repeat(`{"prompt":"Well?","expected":"yes"}`+"\n", 40))
	b.run("compare -c g.yaml -m weak,strong -f p.jsonl -o rows.jsonl --parallel 1", 1,
		"Answered 0 of 5 5 of 5", "p.jsonl:1: weak:", "no credit", "5 prompts in a row failed on weak", "Added 0 rows")
}

func TestCompareRefusesBadInputBeforeItSpends(t *testing.T) {
	t.Parallel()
	b := newBench(t, func(string, string) harness.Answer { return streamsHello })
	for row, want := range map[string]string{
		`{"prompt":`:                    "a row must be one JSON object",
		`{"question":"Why?"}`:           `a row needs either "prompt" or "messages"`,
		`{"messages":[{"role":"me"}]}`:  "messages[0].role",
		`{"prompt":"a","expected":"?"}`: "expected must be words",
		`{"prompt":"a"}`:                "an outcome row needs a grade",

		`{"prompt":"a","expected_calls":[{"name":"f"}]}`: "expected_calls[0].name must name one of the row's tools",
	} {
		b.write("p.jsonl", `{"prompt":"Well?","expected":"yes"}`+"\n\n"+row)
		b.run("compare -c g.yaml -m weak,strong -f p.jsonl -o rows.jsonl", 1, "p.jsonl:3: "+want)
	}
	for flags, want := range map[string]string{
		"-m weak,unpriced hi": "--max-cost none", "-m weak,strnog hi": "strnog", "-m weak p.jsonl": "--file p.jsonl", "hi": "name the models",
		"-m weak,strong hi --expected a -o g.yaml": "cannot add to the outcomes",
	} {
		b.run("compare -c g.yaml "+flags, 1, want)
	}
	if calls := len(b.up.Seen()); calls > 0 {
		t.Errorf("%d calls were made", calls)
	}
	b.run("compare -c g.yaml -m unpriced --max-cost none hi", 0, "Hello", "Cost unknown")
}
