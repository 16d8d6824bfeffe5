package test

import (
	"fmt"
	"strings"
	"testing"

	"drover/test/harness"
)

func TestKeysHaveTheirOwnModelsAndExpiry(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, oneModel+`keys:
  - {name: shop, key: shop-secret, models: [m]}
  - {name: old, key: old-secret, expires: 2020-01-01}`, saysHello)
	for _, g.Key = range []string{"", "wrong", "old-secret", harness.AdminKey} {
		g.Chat(question("m", "go", "")).Want(401, "error.code", "invalid_api_key")
	}
	g.Chat(question("m", "go", ""), "X-Api-Key", "shop-secret").Want(200)
	g.Key = "shop-secret"
	g.Chat(question("up/other", "go", "")).Want(403, "error.code", "not_allowed")
	g.Do("GET", "/v1/models", "").Want(200, "data.#.id", `["m"]`)
	g.Do("GET", "/admin/usage", "").Want(401)

	g.Key = g.Admin("POST", "/admin/keys", `{"name":"new","limits":{"rpm":7}}`).Get("key").String()
	g.Kill()
	g.Run()
	g.Chat(question("m", "go", "")).Want(200, "header:x-ratelimit-limit-requests", "7")
	g.Admin("DELETE", "/admin/keys/new", "")
	g.Chat(question("m", "go", "")).Want(401)
}

func TestKeysStayOnTheirOwnSideOfTheGateway(t *testing.T) {
	t.Parallel()
	g, up := serve(t, oneModel+"keys: [{name: shop, key: shop-secret}]", harness.JSON(401, `{"error":{"message":"provider-secret is wrong"}}`))
	g.Key = "shop-secret"
	reply := g.Post("/v1/chat/completions?key=shop-secret", question("m", "go", ""), "X-Api-Key", g.Key).Want(502, "error.code", "upstream_error")
	if shown := reply.Body + g.Record(reply.Header).Body + g.Admin("GET", "/admin/limits", "").Body + g.Log(); strings.Contains(shown, "-secret") {
		t.Errorf("a key shows in %s", shown)
	}
	if sent := fmt.Sprint(lastSeen(up).URL, lastSeen(up).Header); strings.Contains(sent, g.Key) || !strings.Contains(sent, "Bearer provider-secret") {
		t.Errorf("the upstream got %s", sent)
	}
}
