//go:build console

package console

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"drover/internal/billing"
	"drover/internal/billing/ledger"
	"drover/internal/database"
	"drover/test/fake"
	"drover/test/harness"
)

const threeTiers = `providers:
  - {name: deepseek, type: deepseek, base_url: "%s/v1", api_key: ` + fake.APIKey + `}
  - {name: gemini, type: gemini, base_url: "%s/v1beta", api_key: ` + fake.APIKey + `}
  - {name: anthropic, type: anthropic, base_url: "%s/v1", api_key: ` + fake.APIKey + `}
routes:
  - name: auto
    tiers: {simple: {models: [deepseek-flash]}, moderate: {models: [gemini-3.1-flash-lite]}, complex: {models: [claude-sonnet-5-5]}}
keys: [{name: shop, key: any-key}]
`

const dayRequests = 600

func TestADayIsChartedAndReadByKeyboard(t *testing.T) {
	b := signedIn(t, startDay(t))
	b.sees(".stats .card", "Requests", fmt.Sprint(dayRequests))
	for _, title := range []string{"Spend", "Savings", "Requests", "Errors", "Mean latency"} {
		b.sees(".charts .card", title, "deepseek-flash", "claude-sonnet-5-5")
	}
	b.shoot("overview")
	b.do(chromedp.Focus(chromedp.CSS(".chart")))
	b.sees(".tooltip", "deepseek-flash", "$")
	latest := b.text(".tooltip b")
	b.do(chromedp.KeyEvent(kb.ArrowLeft))
	if b.text(".tooltip b") == latest {
		t.Errorf("the left arrow stayed at %s", latest)
	}

	// Nine end users are more than a chart names, so the bars add up only with the rest.
	b.visit("overview?by=user&range=7d")
	b.sees(".legend", "Other")
	b.until(script(`[...Array(7).keys()].reduce((sum, i) => {
		const chart = document.querySelectorAll(".chart")[3];
		chart.dispatchEvent(new KeyboardEvent("keydown", {key: i ? "ArrowRight" : "Home"}));
		return [...chart.querySelectorAll(".tooltip p")].reduce((n, p) => n + Number(p.lastChild.data), sum);
	}, 0) === %s`, dayRequests))
	b.shoot("overview-users")
	b.click("Theme")
	b.until(`getComputedStyle(document.documentElement).colorScheme === "dark"`)
}

// startDay sends traffic through a gateway, and restarts it with those records spread over the last day.
func startDay(t *testing.T) *harness.Gateway {
	g := harness.Start(t, threeTiers, harness.NewUpstream(t, fake.DeepSeek(writer)).URL,
		harness.NewUpstream(t, fake.Gemini(writer)).URL, harness.NewUpstream(t, fake.Anthropic(writer)).URL)
	var clients sync.WaitGroup
	for client := range dayRequests / 6 {
		clients.Go(func() {
			for i := range 6 {
				n := client*6 + i
				words, content := []int{20, 150, 30, 400, 10, 120, 40}[n%7], `[{"type":"text","text":"%s"}]`
				if n%53 == 0 {
					content = `[{"type":"text","text":"%s"}]},{"role":"tool","tool_call_id":"lost","content":"A result without a call"`
				}
				g.Chat(fmt.Sprintf(`{"model":"auto","stream":%t,"user":"user-%d","messages":[{"role":"user","content":`+content+`}]}`,
					words < 100, n%9, strings.Repeat("word ", words)))
			}
		})
	}
	clients.Wait()
	var page struct{ Data []*billing.Record }
	harness.Eventually(t, "the ledger has the traffic", func() bool {
		return json.Unmarshal([]byte(g.Admin("GET", "/admin/requests?limit=1000", "").Body), &page) == nil && len(page.Data) == dayRequests
	})
	g.Kill()
	spreadOverADay(page.Data)
	replaceLedger(t, filepath.Join(g.Dir, "data"), page.Data)
	g.Run()
	return g
}

// writer bills a long, partly cached history, and takes longer over a harder question.
func writer(c *fake.Conversation) fake.Turn {
	length := 200 + len(c.Said[0])/3 + c.Number*37%150
	time.Sleep(time.Duration(length) * time.Millisecond)
	return fake.Turn{Text: "Here you are.", Usage: fake.Usage{Prompt: 40_000 + 20*length, Cached: 24_000, Completion: 2 * length}}
}

// spreadOverADay dates the records so that the traffic has a quiet night and a peak.
func spreadOverADay(records []*billing.Record) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // The same day every time.
	random.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	for i, r := range records {
		share := float64(i) / float64(len(records))
		age := 23 * (share - math.Sin(2*math.Pi*(share-0.3))/11 - math.Sin(2*math.Pi*0.3)/11)
		r.Time = time.Now().Add(-time.Duration(age * 0.99 * float64(time.Hour)))
	}
}

func replaceLedger(t *testing.T, dir string, records []*billing.Record) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.RemoveAll(dir))
	must(os.Mkdir(dir, 0o700))
	db, err := database.Open(t.Context(), dir, "")
	must(err)
	defer db.Close()
	book, err := ledger.Open(dir, db, slog.Default())
	must(err)
	for _, r := range records {
		must(book.Append(r))
	}
	must(book.Close(t.Context()))
}
