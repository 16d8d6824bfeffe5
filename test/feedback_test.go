package test

import (
	"fmt"
	"testing"

	"drover/test/harness"
)

func sendScore(g *harness.Gateway, reply *harness.Reply, score string) *harness.Reply {
	return g.Post("/v1/feedback", fmt.Sprintf(`{"request_id":%q,"score":%s}`, reply.Header.Get("X-Request-Id"), score))
}

func TestFeedbackScoresOnlyTheCallersOwnRequests(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, oneModel+"keys: [{name: shop, key: any-key}, {name: shop2, key: other}]", saysHello)
	first, second := g.Chat(question("m", "go", "")), g.Chat(question("m", "go", ""))
	sendScore(g, first, "1").Want(200)
	sendScore(g, first, "0.5").Want(200, "score", "0.5")
	sendScore(g, second, "0").Want(200)
	for _, score := range []string{"1.1", "-0.1", `"1"`, "null"} {
		sendScore(g, first, score).Want(400, "error.param", "score")
	}
	g.Post("/v1/feedback", `{"score":1}`).Want(400, "error.param", "request_id")
	g.Post("/v1/feedback", `{"request_id":"req_none","score":1}`).Want(404, "error.code", "request_not_found")
	g.Key = "other"
	sendScore(g, first, "0.9").Want(404, "error.code", "request_not_found")

	g.Record(first.Header).Want(200, "feedback", "0.5")
	g.Admin("GET", "/admin/usage?by=model,tier,prompt", "").Want(200, "data.0.requests", "2", "data.0.feedback_count", "2", "data.0.feedback_mean", "0.25")
}
