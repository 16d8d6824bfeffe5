package learned

import (
	"math"
	"strings"
	"testing"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/router/weights"
)

func shippedModel(t testing.TB) Model {
	t.Helper()
	file, err := weights.Shipped()
	if err != nil {
		t.Fatal(err)
	}
	return Model{file}
}

func asking(text string) Prompt { return Prompt{Question: chat.NewText(chat.User, text).Parts} }

func TestOnlyOtherLanguagesAreForeign(t *testing.T) {
	for want, texts := range map[bool][]string{
		false: {
			"", "hi", "thanks!", "lol ok thx", "yo, wassup?", "What is the capital of France?", "Who was Søren Kierkegaard?",
			"install nginx on ubuntu", "kubectl get pods keeps showing CrashLoopBackOff, pls help", "git rebase vs git merge",
			"func main() {\n\tctx, cancel := context.WithTimeout(ctx, ttl)\n\tdefer cancel()\n}",
			"import numpy as np\nimport pandas as pd\ndf = pd.read_csv(path)", "SELECT id FROM usr WHERE ts > now();",
			`{"sku": "xk-12", "qty": 3}`, "Solve α + β = γ for β 🙂", "Translate 你好 into English, please.",
		},
		true: {
			"Erkläre mir bitte, wie ein Kühlschrank funktioniert.", "Was ist die Hauptstadt von Frankreich?",
			"Quelle est la capitale de la France ?", "¿Cuál es la capital de Francia?", "Puoi spiegarmi come funziona un motore?",
			"Bagaimana cara membuat nasi goreng yang enak?", "Kun je mij uitleggen hoe een koelkast werkt?",
			"法国的首都是哪里？", "フランスの首都はどこですか", "Какая столица Франции?", "ما هي عاصمة فرنسا؟", "เมืองหลวงของฝรั่งเศสคืออะไร",
		},
	} {
		for _, text := range texts {
			if got := shippedModel(t).Rate(asking(text)).Foreign; got != want {
				t.Errorf("%q: foreign is %v", text, got)
			}
		}
	}
}

func TestTheFallbackRisesWithTheTiersScore(t *testing.T) {
	last := math.Inf(-1)
	for _, score := range []float64{0, 1.3, 6.5, 20, 100, 300} {
		gain := shippedModel(t).FromTiers(Rating{}, score).Gain
		if gain <= last {
			t.Errorf("the score %v maps to %v, after %v", score, gain, last)
		}
		last = gain
	}
}

func TestEscapesAndIndentationChangeNoRating(t *testing.T) {
	rate := func(text, schema string) Rating {
		return shippedModel(t).Rate(Prompt{
			Question: []chat.Part{{Kind: chat.TextPart, Text: rawjson.Text(text)}},
			Tools:    []chat.Tool{{Name: "area", Parameters: rawjson.MustParse(schema)}},
		})
	}
	if a, b := rate(`Is x² < 4?`, `{"a":{"type":"array"}}`), rate(`Is x\u00b2 \u003c 4?`, `{ "a": { "type": "array" } }`); a != b {
		t.Errorf("%+v differs from %+v", a, b)
	}
}

func TestALongPromptIsReadAtBothEnds(t *testing.T) {
	filler := strings.Repeat("so \"ü\\\n", 5000)
	gain := func(head, middle, tail string) float64 {
		return shippedModel(t).Rate(asking(head + filler + middle + filler + tail)).Gain
	}
	plain := gain("tell", "tell", "tell")
	if gain("12+5", "tell", "tell") == plain || gain("tell", "tell", "12+5") == plain || gain("tell", "12+5", "tell") != plain {
		t.Error("the head and the tail should count, and the middle not")
	}
}

func BenchmarkRate(b *testing.B) {
	const question = "A train leaves at 9:40 and covers 212 km, stopping twice for repairs.\nWhen does it arrive, and why?\n"
	long, tooled := asking(strings.Repeat(question, 10_000)), asking(strings.Repeat(question, 10_000))
	tooled.System = long.Question
	for range 100 {
		schema := rawjson.MustParse(`{"type":"object","properties":{"city":{"type":"string","description":"Where to look"}}}`)
		tooled.Tools = append(tooled.Tools, chat.Tool{Name: "find", Description: rawjson.Escape(question), Parameters: schema})
	}
	m := shippedModel(b)
	for name, p := range map[string]Prompt{"short": asking(question), "1MB": long, "1MB,system,100tools": tooled} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				m.Rate(p)
			}
		})
	}
}
