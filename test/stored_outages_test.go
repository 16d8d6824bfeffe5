package test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
	"drover/test/testservers"
)

// heldAndOwn has a model whose provider holds its responses, m, and one whose responses only the gateway has.
func heldAndOwn(t *testing.T) (config string, holder *harness.Upstream) {
	t.Helper()
	holder, other := harness.NewUpstream(t, new(storingAccounts).answer), harness.NewUpstream(t, fake.OpenAI(looksThenRetells))
	return fmt.Sprintf(storingPool+"models: [{name: m, provider: up}, {name: own, provider: other}]\n",
		holder.URL, fmt.Sprintf(", {name: other, type: compatible, base_url: %q, api_key: %s}", other.URL+"/v1", fake.APIKey)), holder
}

func goOnFrom(g *harness.Gateway, who []string, model, id string) *harness.Reply {
	return g.Post("/v1/responses", fmt.Sprintf(`{"model":%q,"previous_response_id":%q,"input":"two"}`, model, id), who...)
}

func TestStoredResponsesWhileRedisIsAway(t *testing.T) {
	t.Parallel()
	redis := testservers.Redis(t)
	config, holder := heldAndOwn(t)
	g := harness.Start(t, "%sredis: {%s}", config, redisAt(redis.PatientURL))
	respondAs(g, asAnn, `"input":"one"`).Want(200, "id", "resp_0")
	own := g.Post("/v1/responses", `{"model":"own","input":"one"}`, asAnn...).Want(200)
	redis.Stop()
	awaitRedis(t, "0", g)

	goOnFrom(g, asAnn, "own", own.Get("id").Str).Want(503)
	respondAs(g, asAnn, `"input":[{"id":%s}]`, own.Get("output.0.id").Raw).Want(503)
	g.Do("GET", "/v1/responses/"+own.Get("id").Str, "", asAnn...).Want(503)

	goOnFrom(g, asAnn, "m", "resp_0").Want(200)
	wantLastBody(t, holder, "previous_response_id", `"resp_0"`)
	goOnFrom(g, asBob, "m", "resp_0").Want(400, "error.code", notPrevious)
	g.Do("GET", "/v1/responses/resp_0", "", asAnn...).Want(200, "asked", "GET /responses/resp_0")
	g.Do("GET", "/v1/responses/resp_0", "", asBob...).Want(503)
	g.Do("DELETE", "/v1/responses/resp_0", "", asAnn...).Want(503)

	unkept := g.Post("/v1/responses", `{"model":"own","input":"one"}`, asAnn...).Want(200).Get("id").Str
	redis.Start()
	awaitRedis(t, "1", g)
	goOnFrom(g, asAnn, "own", unkept).Want(400, "error.code", notPrevious)
}

func TestStoredResponsesWhileTheDatabaseIsAway(t *testing.T) {
	t.Parallel()
	server := testservers.Postgres(t)
	config, _ := heldAndOwn(t)
	config += databaseAt(server)
	a, b := harness.Start(t, "%s", config), harness.Start(t, "%s", config)
	respondAs(a, asAnn, `"input":"one"`).Want(200, "id", "resp_0")
	server.Stop()

	goOnFrom(a, asAnn, "m", "resp_0").Want(200, "id", "resp_1")
	goOnFrom(a, asBob, "m", "resp_1").Want(400, "error.code", notPrevious)
	for _, reply := range []*harness.Reply{
		goOnFrom(a, asBob, "m", "resp_0"), goOnFrom(b, asAnn, "m", "resp_0"),
		respondAs(b, asBob, `"input":[{"id":"msg_0"}]`), b.Do("GET", "/v1/responses/resp_0", "", asAnn...),
	} {
		if !strings.Contains(reply.Want(503).Body, "cannot reach its stored responses") {
			t.Errorf("the refusal is %s", reply.Body)
		}
	}

	server.Start()
	harness.Eventually(t, "the other replica knows the id from the outage", func() bool {
		return b.Do("GET", "/v1/responses/resp_1", "", asAnn...).Status == http.StatusOK
	})
	goOnFrom(b, asBob, "m", "resp_1").Want(400, "error.code", notPrevious)
}

func TestIDsInAStreamHaveTheirOwnerBeforeItEnds(t *testing.T) {
	t.Parallel()
	up := harness.NewUpstream(t, harness.Steps(harness.Events(
		`{"type":"response.created","sequence_number":0,"response":{"id":"resp_open","status":"in_progress"}}`,
		`{"type":"response.output_item.added","sequence_number":1,"output_index":0,"item":{"id":"msg_open","type":"message","role":"assistant","content":[]}}`,
		`{"type":"response.output_text.delta","sequence_number":2,"output_index":0,"item_id":"msg_open","delta":"hi"}`,
	), harness.Until(nil)), harness.JSON(200, `{"id":"resp_open"}`))
	g := harness.Start(t, storingPool+"models: [{name: m, provider: up}]", up.URL, "")
	stream, err := g.Open(t.Context(), "POST", "/v1/responses", `{"model":"m","stream":true,"input":"one"}`, asAnn...)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Body.Close()
	if _, err := io.ReadFull(stream.Body, make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	goOnFrom(g, asBob, "m", "resp_open").Want(400, "error.code", notPrevious)
	respondAs(g, asBob, `"input":[{"id":"msg_open"}]`).Want(404)
	g.Do("GET", "/v1/responses/resp_open", "", asAnn...).Want(200)
	if seen := up.Seen(); len(seen) != 2 || seen[0].Header.Get("Authorization") != seen[1].Header.Get("Authorization") {
		t.Errorf("the provider was asked %d times, or under two keys", len(seen))
	}
}
