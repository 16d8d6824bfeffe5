//go:build record

package upgrade

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/tidwall/gjson"

	"drover/test/harness"
	"drover/test/testservers"
)

// TestRecord has the release write the fixtures again, and keeps what it answers when it opens them.
func TestRecord(t *testing.T) {
	binary := released(t)
	must(t, os.RemoveAll(fixtures))
	must(t, os.MkdirAll(fixtures, 0o755))

	recordRedis(t, binary)
	recordWeights(t, binary)
	keepJSON(t, "router.answers.json", readWeights(t, binary))

	p := startProviders(t)
	g := p.start(t, binary, "")
	fillDatabase(g)
	keepPacked(t, filepath.Join(g.Dir, "data", "gateway.db"))

	server := testservers.Postgres(t)
	g = p.start(t, binary, databaseAt(server.URL))
	fillDatabase(g)
	keep(t, "postgres.sql", server.Dump())
	recordSpool(t, g, server)

	for _, database := range databases {
		keepJSON(t, database+".answers.json", readDatabase(openDatabase(t, binary, database)))
	}
}

// fillDatabase stores keys and four records, and shuts the gateway down.
func fillDatabase(g *harness.Gateway) {
	g.Admin("POST", "/admin/keys", `{"name":"shop","key":"shop-secret","team":"retail","expires":"2999-12-31","models":["auto","m","d*"],
		"tools":["get_*"],"limits":{"rpm":600,"tpm":100000,"concurrency":4,"max_wait":"2s"},"budget":{"usd":5,"period":"total"},
		"user_budget":{"usd":1,"period":"week"},"policy":{"context":"trim"}}`).Want(201)
	g.Admin("POST", "/admin/keys", `{"name":"revoked","key":"revoked-secret"}`).Want(201)
	g.Admin("DELETE", "/admin/keys/revoked", "").Want(200)

	g.Key = "shop-secret"
	routed := ask(g, g.Key, "auto", "X-Gateway-User", "Zoë", "X-Gateway-Tags", "web,beta").Want(200)
	g.Post("/v1/feedback", fmt.Sprintf(`{"request_id":%q,"score":0.75}`, routed.Header.Get("X-Request-Id"))).Want(200)
	ask(g, g.Key, "dear").Want(200)
	ask(g, g.Key, "scarce").Want(403)
	g.Post("/v1/messages", `{"model":"m","max_tokens":40,"messages":[{"role":"user","content":"Hi"}]}`).Want(200)
	g.Signal(syscall.SIGTERM)
	g.Wait()
}

// recordSpool kills the gateway with one record that its database could not take.
func recordSpool(t *testing.T, g *harness.Gateway, server *testservers.PostgresServer) {
	g.Run()
	g.Do("GET", "/v1/usage", "").Want(200)
	server.Stop()
	ask(g, g.Key, "m", "X-Gateway-Tags", "spooled").Want(200)
	g.Kill()
	must(t, os.CopyFS(fixtures+"/spool", os.DirFS(filepath.Join(g.Dir, "data", "spool"))))
}

func recordRedis(t *testing.T, binary string) {
	server := testservers.Redis(t)
	g := startProviders(t).start(t, binary, redisAt(server.PatientURL))
	makeRedisEntries(g)
	g.Kill()
	client := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer client.Close()
	var entries []redisEntry
	for _, key := range slices.Sorted(slices.Values(client.Keys(t.Context(), "*").Val())) {
		dump, err := client.Dump(t.Context(), key).Bytes()
		must(t, err)
		entries = append(entries, redisEntry{key, dump, client.TTL(t.Context(), key).Val()})
	}
	data, err := json.Marshal(entries)
	must(t, err)
	keepJSON(t, "redis.json", string(data))
}

// recordWeights trains on rows in which only the strong model can answer the first of the prompts.
func recordWeights(t *testing.T, binary string) {
	var rows bytes.Buffer
	for i := range 200 {
		prompt := strings.Replace(prompts[i%2], "977", fmt.Sprint(100+i), 1)
		fmt.Fprintf(&rows, `{"messages":[{"role":"user","content":%q}],"weak":%d,"strong":1}`+"\n", prompt, i%2)
	}
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "rows.jsonl"), rows.Bytes(), 0o600))
	train := harness.Command(dir, nil, "router", "train", "rows.jsonl", "-o", "router.weights")
	train.Path = binary
	if out, err := train.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	keepPacked(t, filepath.Join(dir, "router.weights"))
}

func keep(t *testing.T, name string, data []byte) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(fixtures, name), data, 0o644))
}

func keepJSON(t *testing.T, name, text string) {
	t.Helper()
	keep(t, name, []byte(gjson.Get(text, "@pretty").Raw))
}

func keepPacked(t *testing.T, path string) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data) // Close reports its error.
	must(t, w.Close())
	keep(t, filepath.Base(path)+".gz", packed.Bytes())
}
