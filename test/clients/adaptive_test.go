//go:build clients

package clients

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

// writesRegexes is right every time on the strong model. The cheap one cannot divide by three.
func writesRegexes(c *fake.Conversation) fake.Turn {
	cheap := strings.Contains(c.JSON.Get("model").Str, "luna")
	switch asked := c.Said[0]; {
	case strings.Contains(asked, "time"):
		return fake.Turn{Text: `([01]\d|2[0-3]):[0-5]\d`}
	case strings.Contains(asked, "colour"):
		return fake.Turn{Text: `#([0-9a-fA-F]{3}){1,2}`}
	case strings.Contains(asked, "whole number"):
		return fake.Turn{Text: `0|-?[1-9]\d*`}
	case cheap:
		return fake.Turn{Text: `[01]+`}
	}
	return fake.Turn{Text: `(0|1(01*0)*1)+`}
}

func TestARouteLearnsFromAnAgentsTests(t *testing.T) {
	t.Parallel()
	config, err := os.ReadFile(examplesDir + "/adaptive.yaml")
	if err != nil {
		t.Fatal(err)
	}
	chat, responses := fake.OpenAI(writesRegexes), fake.Responses(writesRegexes)
	up := harness.NewUpstream(t, func(w http.ResponseWriter, seen *harness.Seen) {
		if seen.URL.Path == "/v1/responses" {
			responses(w, seen)
		} else {
			chat(w, seen)
		}
	})
	upstream := fmt.Sprintf("base_url: %s/v1, api_key: %s", up.URL, fake.APIKey)
	before, after, found := strings.Cut(string(config), `api_key: "${OPENAI_API_KEY}"`)
	if !found {
		t.Fatal("the example's provider has changed, and would not be the fake")
	}
	g := harness.Start(t, "%s", before+upstream+after)

	// The script is quicker than the route's refresh, so it runs until the route has caught up.
	const batch, most = 200, 4000
	runs, printed := 0, ""
	for learnt := false; !learnt; {
		if runs += batch; runs > most {
			t.Fatalf("the cheap model never took most of the runs: %s", g.Admin("GET", "/admin/routes/auto", "").Get("tasks.0.models"))
		}
		latest := runExample(t, g, "python/tested_agent.py", fmt.Sprint(batch))
		printed += latest + "\n"
		learnt = strings.Count(latest, "gpt-6-luna") > batch/2
	}
	if !strings.HasPrefix(printed, "a 24-hour time, HH:MM: gpt-6.1-sol passed\n") || strings.Count(printed, "passed\n") != runs {
		t.Errorf("the first run should be the baseline's, and each should pass in the end:\n%s", printed)
	}
	if !strings.Contains(printed, "three: gpt-6-luna failed, gpt-6.1-sol passed") {
		t.Errorf("no failure was tried again on the baseline:\n%s", printed)
	}
	harness.Eventually(t, "the route has every run, and shows a saving", func() bool {
		task := g.Admin("GET", "/admin/routes/auto", "").Get("tasks.#(task==regex)")
		return task.Get("runs").Int() == int64(runs) && task.Get("saving.estimate").Num > 0
	})
}
