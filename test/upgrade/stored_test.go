package upgrade

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"drover/test/harness"
	"drover/test/testservers"
)

// fixtures holds what the release wrote.
const fixtures = "testdata/550869a"

func stored(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(fixtures, name))
	must(t, err)
	return data
}

func unpack(t *testing.T, name, path string) {
	t.Helper()
	packed, err := gzip.NewReader(bytes.NewReader(stored(t, name)))
	must(t, err)
	data, err := io.ReadAll(packed)
	must(t, err)
	must(t, os.WriteFile(path, data, 0o600))
}

var databases = []string{"sqlite", "postgres"}

// openDatabase runs a gateway on one of the stored databases, with the stored spool.
func openDatabase(t *testing.T, binary, database string) *harness.Gateway {
	t.Helper()
	var more string
	if database == "postgres" {
		server := testservers.Postgres(t)
		server.Restore(stored(t, "postgres.sql"))
		more = databaseAt(server.URL)
	}
	g := startProviders(t).prepare(t, binary, more)
	must(t, os.CopyFS(filepath.Join(g.Dir, "data", "spool"), os.DirFS(fixtures+"/spool")))
	if database == "sqlite" {
		unpack(t, "gateway.db.gz", filepath.Join(g.Dir, "data", "gateway.db"))
	}
	g.Run()
	awaitRecords(t, g, 5)
	return g
}

func awaitRecords(t *testing.T, g *harness.Gateway, count int) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("the ledger has %d records", count), func() bool {
		return g.Admin("GET", "/admin/requests?limit=1000", "").Get("data.#").Int() >= int64(count)
	})
}

// readDatabase returns all that the admin API shows of the keys and the ledger, as one object.
func readDatabase(g *harness.Gateway) string {
	get := func(path string) string { return g.Admin("GET", path, "").Want(200).Body }
	return fmt.Sprintf(`{"key":%s,"requests":%s,"by_day":%s,"by_label":%s}`, get("/admin/keys/shop"), get("/admin/requests"),
		get("/admin/usage?by=day,key"), get("/admin/usage?by=model,team,provider,tier,user,tag"))
}

func TestTheReleasesDatabaseAndSpoolOpenWhole(t *testing.T) {
	t.Parallel()
	for _, database := range databases {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			g := openDatabase(t, harness.Binary, database)
			wantAllOf(t, database, gjson.ParseBytes(stored(t, database+".answers.json")), gjson.Parse(readDatabase(g)))

			// Three calls at 0.004 USD, one at 0.00864, and a refusal. One of the three was in the spool.
			g.Admin("GET", "/admin/usage?by=key", "").Want(200, "data.#.group", `["shop"]`, "data.0.requests", "5", "data.0.errors", "1",
				"data.0.completion_tokens", "160", "data.0.cost_usd", "0.02064", "data.0.feedback_mean", "0.75")
			ask(g, "revoked-secret", "m").Want(401)
			ask(g, "shop-secret", "scarce").Want(403)
			g.Record(ask(g, "shop-secret", "m").Want(200, "header:x-ratelimit-limit-requests", "600").Header)

			g.Kill()
			g.Run()
			g.Key = "shop-secret"
			g.Do("GET", "/v1/usage", "").Want(200, "team.name", "retail", "key.budget.usd", "5", "key.budget.spent_usd", "0.02464")
		})
	}
}

var prompts = []string{
	"Please prove the theorem about the number 977 and explain each step of the proof.",
	"Please greet the customer with the number 977 and thank them for their kind order.",
}

// readWeights returns how a route on the stored weights rates the prompts, and two requests with a tool.
func readWeights(t *testing.T, binary string) string {
	t.Helper()
	g := harness.New(t, nil, "--config", "gateway.yaml")
	g.Binary = binary
	g.Configure(`
providers: [{name: demo, type: demo}]
models: [{name: weak, provider: demo}, {name: strong, provider: demo}]
routes: [{name: auto, strategy: learned, quality: 0.9, weights: router.weights, tiers: {simple: {models: [weak]}, complex: {models: [strong]}}}]`)
	unpack(t, "router.weights.gz", filepath.Join(g.Dir, "router.weights"))
	g.Run()
	const tool = `,"tools":[{"type":"function","function":{"name":"look_up","description":"Find an order by its number."}}]`
	rate := func(prompt, tools, model string) string {
		return g.Post("/v1/route", fmt.Sprintf(`{"model":"auto","messages":[{"role":"user","content":%q}]%s}`, prompt, tools)).
			Want(200, "model", model).Get("{model,score}").Raw
	}
	return fmt.Sprintf("[%s,%s,%s,%s]", rate(prompts[0], "", "strong"), rate(prompts[1], "", "weak"), rate(prompts[0], tool, "strong"), rate("Hi", tool, "strong"))
}

func TestTheReleasesWeightsGiveTheSameScores(t *testing.T) {
	t.Parallel()
	got := gjson.Parse(readWeights(t, harness.Binary)).Array()
	for i, want := range gjson.ParseBytes(stored(t, "router.answers.json")).Array() {
		// Processors that fuse a multiply and an add differ in the last digits.
		if math.Abs(got[i].Get("score").Num-want.Get("score").Num) > 1e-6 {
			t.Errorf("request %d is rated %s, and the release gave %s", i, got[i], want)
		}
	}
}

// wantAllOf checks that got has every value of want, in its place. Objects may have gained members.
func wantAllOf(t *testing.T, path string, want, got gjson.Result) {
	t.Helper()
	switch {
	case want.IsObject() && got.IsObject():
		members := got.Map()
		for name, value := range want.Map() {
			wantAllOf(t, path+"."+name, value, members[name])
		}
	case want.IsArray() && got.IsArray() && len(want.Array()) == len(got.Array()):
		for i, item := range want.Array() {
			wantAllOf(t, fmt.Sprint(path, ".", i), item, got.Array()[i])
		}
	case !got.Exists() || want.Type != got.Type || want.String() != got.String():
		t.Errorf("%s is %s, and the release gave %s", path, got.Raw, want.Raw)
	}
}
