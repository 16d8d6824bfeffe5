package admin

import (
	"encoding/csv"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
)

func at(day, hour int) time.Time { return time.Date(2026, 3, day, hour, 30, 0, 0, time.UTC) }

func usd(n billing.Money) billing.Cost { return billing.Known(n * billing.Dollar) }

var traffic = []billing.Record{
	{Time: at(10, 9), Model: "a", Key: "shop", Team: "retail", User: "ann", Tags: []string{"x", "y", "x"}, Tier: "simple", Status: 200, Cost: usd(1)},
	{Time: at(10, 23), Model: "a", Key: "shop", Team: "retail", User: "anna", Tags: []string{"y"}, Prompt: "help@1", Status: 200, Cost: usd(2)},
	{Time: at(11, 0), Model: "b", Key: "lab", User: "ann", Provider: "local", Status: 502, Cost: usd(4)},
	{Time: at(12, 0), Model: "new", Key: "lab", Status: 200},
}

func TestUsageGroupsAndFilters(t *testing.T) {
	f := start(t, traffic...)
	for query, want := range map[string]string{
		"":                                  "a:2:3 b:1:4 new:1:null",
		"by=key":                            "lab:2:4 shop:2:3",
		"by=team":                           ":2:4 retail:2:3",
		"by=user":                           ":1:null ann:2:5 anna:1:2",
		"by=tag":                            ":2:4 x:1:1 y:2:3",
		"by=prompt,tier,provider":           ",,:1:null ,,local:1:4 ,simple,:1:1 help@1,,:1:2",
		"by=day":                            "2026-03-10:2:3 2026-03-11:1:4 2026-03-12:1:null",
		"by=day,user&key=shop":              "2026-03-10,ann:1:1 2026-03-10,anna:1:2",
		"by=hour&user=ann":                  "2026-03-10T09:00:00Z:1:1 2026-03-11T00:00:00Z:1:4",
		"by=user&tag=y":                     "ann:1:1 anna:1:2",
		"tag=x":                             "a:1:1",
		"day=2026-03-11":                    "b:1:4",
		"hour=2026-03-10T23:00:00Z":         "a:1:2",
		"from=2026-03-11":                   "b:1:4 new:1:null",
		"to=2026-03-11":                     "a:2:3 b:1:4",
		"to=2026-03-11T00:00:00Z":           "a:2:3",
		"to=2026-03-10T09:45:00Z":           "a:1:1",
		"from=2026-03-11T01:10:00+02:00":    "a:1:2 b:1:4 new:1:null",
		"key=" + url.QueryEscape("' OR ''"): "",
	} {
		if got := pick(f.get("/usage?"+query), "group", "requests", "cost_usd"); got != want {
			t.Errorf("%s\n got %s\nwant %s", query, got, want)
		}
	}
}

func TestUsageSumsEveryFigureExactly(t *testing.T) {
	r := billing.Record{
		Time: at(10, 9), Model: "a", Key: "shop", Status: 499,
		Usage: chat.Usage{Prompt: 100, Cached: 30, CacheWrite: 20, Completion: 7, Reasoning: 3, Estimated: true},
		Cost:  billing.Known(100_000_001), Baseline: usd(1), Savings: billing.Savings{Routing: -1, PromptCache: 2, ResponseCache: 3},
		Latency: billing.Millis(1250 * time.Microsecond), FirstToken: billing.Millis(time.Millisecond),
	}
	f := start(t, r, r, billing.Record{Time: r.Time, Model: "a", Key: "shop", Status: 200})
	want := `{"data":[{"group":"a,shop","model":"a","key":"shop","requests":3,"prompt_tokens":200,"cached_tokens":60,` +
		`"completion_tokens":14,"reasoning_tokens":6,"cost_usd":0.200000002,"baseline_cost_usd":2,"cache_write_tokens":40,` +
		`"errors":2,"estimated_requests":2,"unpriced_requests":1,"routing_savings_usd":-0.000000002,` +
		`"prompt_cache_savings_usd":0.000000004,"response_cache_savings_usd":0.000000006,` +
		`"latency_ms_sum":2.5,"first_token_ms_sum":2,"first_token_requests":2,"feedback_count":0,"feedback_mean":null}]}`
	if got := f.call("GET /usage?by=model,key", "", http.StatusOK); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCSVKeepsClientsTextAsText(t *testing.T) {
	for user, want := range map[string]string{
		"=1+1": "'=1+1", "  @SUM(A1)": "'  @SUM(A1)", "-2": "'-2", `a,"b"`: `a,"b"`,
		"a\nkey=b\x00\xff": "a\uFFFDkey=b\uFFFD\uFFFD", strings.Repeat("語", 999): strings.Repeat("語", 85),
	} {
		f := start(t, billing.Record{Time: at(10, 9), User: user})
		body := f.call("GET /usage?by=user&format=csv&user="+url.QueryEscape(user), "", http.StatusOK)
		rows, err := csv.NewReader(strings.NewReader(body)).ReadAll()
		f.succeed(err)
		if len(rows) != 2 || rows[1][0] != want || rows[1][len(rows[1])-1] != want || rows[0][6] != "cost_usd" || rows[1][6] != "" {
			t.Errorf("%q became %q", user, rows)
		}
	}
}

func TestRequestsAreFilteredNewestFirst(t *testing.T) {
	f := start(t, traffic...)
	for query, want := range map[string]string{
		"":                              "null 4 2 1",
		"user=ann":                      "4 1",
		"user=ANN":                      "",
		"user=%25":                      "",
		"tag=y&key=shop":                "2 1",
		"status=200&key=lab":            "null",
		"status=error":                  "4",
		"to=2001-01-01":                 "",
		"from=9999-01-01":               "",
		"from=1900-01-01&to=9999-01-01": "null 4 2 1",
	} {
		if got := pick(f.get("/requests?"+query), "cost_usd"); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestRequestsComeInPagesAndByID(t *testing.T) {
	f := start(t, traffic...)
	first := f.get("/requests?limit=2")
	second := f.get("/requests?limit=2&cursor=" + first.Get("next_cursor").String())
	if pick(first, "model") != "new b" || pick(second, "user") != "anna ann" || second.Get("next_cursor").Exists() {
		t.Errorf("pages:\n%s\n%s", first.Raw(), second.Raw())
	}
	listed := first.Get("data").Index(1)
	if got := f.get("/requests/" + listed.Get("id").String()); string(got.Raw()) != string(listed.Raw()) {
		t.Errorf("got %s", got.Raw())
	}
}
