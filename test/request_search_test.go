package test

import (
	"fmt"
	"testing"

	"drover/test/harness"
)

func TestRequestsAreFilteredAndSortedByLatencyAndCost(t *testing.T) {
	t.Parallel()
	using := func(tokens int) harness.Answer {
		return saysHelloUsing(fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":0}`, tokens))
	}
	g, _ := serve(t, oneModel, using(2000), using(3000), using(1000))
	var last *harness.Reply
	for range 3 {
		last = g.Record(g.Chat(question("m", "go", "")).Want(200).Header)
	}
	const tokens = "data.#.prompt_tokens"
	list := func(query string) *harness.Reply { return g.Admin("GET", "/admin/requests?"+query, "") }
	list("sort=time").Want(200, tokens, "[1000,3000,2000]")
	list("min_cost_usd=0.002&max_cost_usd=0.003").Want(200, tokens, "[3000,2000]")
	latency := last.Get("latency_ms").Raw
	list("max_cost_usd=0.001&sort=latency&min_latency_ms="+latency+"&max_latency_ms="+latency).Want(200, tokens, "[1000]")
	list("min_latency_ms=600000").Want(200, tokens, "[]")

	next := list("sort=cost&limit=2").Want(200, tokens, "[3000,2000]", "prev_cursor", "").Get("next_cursor").Str
	prev := list("sort=cost&limit=2&cursor="+next).Want(200, tokens, "[1000]", "next_cursor", "").Get("prev_cursor").Str
	list("sort=cost&limit=2&cursor="+prev).Want(200, tokens, "[3000,2000]", "prev_cursor", "", "next_cursor", next)

	for query, parameter := range map[string]string{
		"sort=price": "sort", "min_cost_usd=-1": "min_cost_usd", "max_latency_ms=NaN": "max_latency_ms",
		"min_latency_ms=2&max_latency_ms=1": "max_latency_ms", "cursor=" + next: "cursor",
	} {
		list(query).Want(400, "error.param", parameter)
	}
}
