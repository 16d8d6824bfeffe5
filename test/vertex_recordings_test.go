package test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestRecordedVertexRepliesReachEveryStockClient(t *testing.T) {
	t.Parallel()
	replayAll(t, append(loadCloudRecordings(t, "vertex-gemini"), loadCloudRecordings(t, "vertex-claude")...))
}

var publishersPath = regexp.MustCompile(`/publishers/.*`)

func TestRecordedVertexEmbeddingsReachTheClient(t *testing.T) {
	t.Parallel()
	all := loadCloudRecordings(t, "vertex-embeddings")
	g, up := serveRecordings(t, all)
	for i, r := range all {
		t.Run(r.name, func(t *testing.T) {
			g.Key = fmt.Sprint("key-of-recording-", i)
			request := fmt.Sprintf(`{"model":"m%dchat","input":%s`, i, firstOf(r.request, "instances.0.content", "content.parts.0.text").Raw)
			if dimensions := r.request.Get("parameters.outputDimensionality"); dimensions.Exists() {
				request += `,"dimensions":` + dimensions.Raw
			}
			recorded := gjson.Parse(r.body)
			tokens := firstOf(recorded, "predictions.0.embeddings.statistics.token_count", "usageMetadata.promptTokenCount").Raw
			reply := g.Post("/v1/embeddings", request+"}").Want(200, "usage.prompt_tokens", tokens)
			want := firstOf(recorded, "predictions.0.embeddings.values", "embedding.values").Get("@ugly").Raw
			if got := reply.Get("data.0.embedding|@ugly").Raw; got != want || len(got) < 1000 {
				t.Errorf("the vector is %.100s, want %.100s", got, want)
			}
			sent := lastSeen(up)
			if sent.Text != r.request.Get("@ugly").Raw || !strings.HasSuffix(sent.URL.Path, publishersPath.FindString(r.path)) {
				t.Errorf("the request is %s %s, want %s %s", sent.URL.Path, sent.Text, r.path, r.request.Raw)
			}
		})
	}
}
