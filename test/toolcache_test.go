package test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"drover/test/harness"
	"drover/test/testservers"
)

const twoKeys = "keys: [{name: a, key: any-key}, {name: b, key: other-key}]\n"

func TestToolCacheInMemory(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, twoKeys, saysHello)
	checkToolCache(t, g)
}

func TestToolCacheInRedis(t *testing.T) {
	t.Parallel()
	server := testservers.Redis(t)
	g, _ := serve(t, twoKeys+"redis: {"+redisAt(server.PatientURL)+"}", saysHello)
	checkToolCache(t, g)

	client := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer client.Close()
	if strings.Contains(client.Info(t.Context(), "commandstats").Val(), "cmdstat_keys") {
		t.Error("the gateway used KEYS")
	}
	g.Post("/v1/tool_cache/fresh/set", `{"arguments":{},"result":1}`).Want(200)
	keys := client.Keys(t.Context(), "tool_cache:fresh:*").Val()
	if !regexp.MustCompile(`[0-9a-f]{64}`).MatchString(strings.Join(keys, " ")) {
		t.Fatalf("Redis holds %q", keys)
	}
	if ttl := client.TTL(t.Context(), keys[0]).Val(); ttl < 30*time.Minute || ttl > time.Hour {
		t.Errorf("the entry lives for %s", ttl)
	}
}

func checkToolCache(t *testing.T, g *harness.Gateway) {
	t.Helper()
	const (
		path = "/v1/tool_cache/stock/"
		call = `{"arguments":{"a":1,"id":9007199254740993}`
	)
	for _, result := range []string{`0`, `""`, `[]`} {
		g.Post(path+"set", call+`,"result":`+result+`}`).Want(200)
		if got := g.Post(path+"get", `{"arguments":{ "id": 9007199254740993, "a": 1 }}`).Want(200, "hit", "true").Get("result").Raw; got != result {
			t.Errorf("got %s back, want %s", got, result)
		}
	}
	g.Post(path+"get", `{"arguments":{"a":1,"id":9007199254740992}}`).Want(200, "hit", "false")
	g.Post(path+"get", call+`}`, "Authorization", "Bearer other-key").Want(200, "hit", "false")
	g.Post(path+"get", call+`,"user":"ann"}`).Want(200, "hit", "false")

	g.Post(path+"set", call+`,"user":"ann","result":1}`).Want(200)
	g.Post(path+"invalidate", `{}`).Want(200, "removed", "1")
	g.Post(path+"get", call+`}`).Want(200, "hit", "false")
	g.Post(path+"invalidate", call+`,"user":"ann"}`).Want(200, "removed", "1")

	// A name is unescaped once: these are the tools "%41" and "A".
	g.Post("/v1/tool_cache/%2541/set", `{"result":1}`).Want(200)
	g.Post("/v1/tool_cache/A/get", `{}`).Want(200, "hit", "false")
}
