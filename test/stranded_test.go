package test

import (
	"fmt"
	"strings"
	"testing"

	"drover/test/harness"
	"drover/test/testservers"
)

// withTeam is a configuration whose one team has a limit, by which a reply shows that the team applied.
func withTeam(name string) string {
	return fmt.Sprintf("%steams: [{name: %s, limits: {rpm: 77}}]\n", oneModel, name)
}

func createKey(g *harness.Gateway, entry string) string {
	return g.Admin("POST", "/admin/keys", entry).Want(201).Get("key").String()
}

func wantText(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%s lacks %s", got, text)
		}
	}
}

func keysCommand(t *testing.T, g *harness.Gateway, args ...string) string {
	t.Helper()
	out, err := harness.Command(g.Dir, nil, append([]string{"keys"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("keys %s: %v: %s", args, err, out)
	}
	return string(out)
}

func TestAReloadThatWouldBreakAStoredKeyIsRefused(t *testing.T) {
	t.Parallel()
	g, up := serve(t, withTeam("shop"), saysHello)
	g.Key = createKey(g, `{"name":"till","team":"shop"}`)
	createKey(g, `{"name":"brief","policy":{"summary_model":"m"}}`)
	createKey(g, `{"name":"old","team":"shop","expires":"2020-01-01"}`)
	for config, want := range map[string]string{
		withTeam("store"):       `"till" is in the missing team "shop"`,
		oneModel:                `"till" is in the missing team "shop"`,
		"teams: [{name: shop}]": `"brief" has the missing summary_model "m"`,
		withTeam("shop") + "keys: [{name: till, key: a-secret}]":        `"till" has the name or the secret`,
		withTeam("shop") + "keys: [{name: mine, key: " + g.Key + "}]\n": `"till" has the name or the secret`,
	} {
		// With a second provider, no name resolves merely because there is only one.
		g.Configure("providers: [{name: up, type: compatible, base_url: %[1]q}, {name: spare, type: compatible, base_url: %[1]q}]\n%s", up.URL, config)
		refusal := g.Admin("POST", "/admin/reload", "").Want(400, "error.code", "invalid_configuration")
		wantText(t, refusal.Get("error.message").Str, want)
		g.Chat(question("m", "go", "")).Want(200, "header:x-ratelimit-limit-requests", "77")
	}
	if strings.Contains(g.Log(), g.Key) {
		t.Error("the log holds a secret")
	}

	g.Configure(oneProvider+"%s", up.URL, oneModel+"teams: [{name: shop}, {name: store, limits: {rpm: 88}}]")
	g.Admin("POST", "/admin/reload", "").Want(200)
	g.Admin("PATCH", "/admin/keys/till", `{"team":"store"}`).Want(200)
	g.Configure(oneProvider+"%s", up.URL, withTeam("store"))
	g.Admin("POST", "/admin/reload", "").Want(200)
	g.Chat(question("m", "go", "")).Want(200, "header:x-ratelimit-limit-requests", "77")
}

func TestAKeyThatARestartStrandsIsRefusedUntilItHasATeam(t *testing.T) {
	t.Parallel()
	g, up := serve(t, withTeam("shop"), saysHello)
	secrets := map[string]string{}
	for _, name := range []string{"waits", "moves", "goes"} {
		secrets[name] = createKey(g, fmt.Sprintf(`{"name":%q,"team":"shop"}`, name))
	}
	g.Kill()
	g.Configure(oneProvider+"%s", up.URL, withTeam("store"))
	g.Run()

	g.Key = secrets["waits"]
	for _, route := range []string{
		"POST /v1/chat/completions", "POST /v1/responses", "POST /v1/messages", "POST /v1/messages/count_tokens", "POST /v1/embeddings",
		"GET /v1/models", "GET /v1/models/m", "GET /v1/usage", "POST /v1/feedback", "POST /v1/route",
		"GET /v1/tools", "POST /v1/tools/t/call", "POST /v1/tool_cache/t/get", "POST /v1/tool_cache/t/set", "POST /v1/tool_cache/t/invalidate", "POST /mcp",
	} {
		method, path, _ := strings.Cut(route, " ")
		wantText(t, g.Do(method, path, question("m", "go", "")).Want(403).Get("error.message").Str, `the team "shop"`)
	}
	g.Post("/v1/messages", question("m", "go", streamed)).Want(403, "error.type", "permission_error")
	if len(up.Seen()) > 0 {
		t.Error("a stranded key reached the provider")
	}
	g.Admin("GET", "/admin/keys", "").Want(200, "data.#.stranded", "[true,true,true]")
	wantText(t, keysCommand(t, g, "list", "--config", "gateway.yaml"), "shop (missing)")
	if listed := keysCommand(t, g, "list"); strings.Contains(listed, "missing") {
		t.Errorf("without the file, the command cannot know of a team:\n%s", listed)
	}

	g.Admin("POST", "/admin/reload", "").Want(200)
	g.Admin("PATCH", "/admin/keys/moves", `{"limits":{"rpm":5}}`).Want(400, "error.param", "team")
	g.Admin("PATCH", "/admin/keys/moves", `{"team":"store"}`).Want(200, "stranded", "")
	g.Admin("POST", "/admin/keys/goes/rotate", "").Want(200, "stranded", "true")
	g.Admin("DELETE", "/admin/keys/goes", "").Want(200)
	g.Key = secrets["moves"]
	g.Chat(question("m", "go", "")).Want(200, "header:x-ratelimit-limit-requests", "77")

	g.Configure(oneProvider+"%s", up.URL, oneModel+"teams: [{name: store}, {name: shop, limits: {rpm: 88}}]")
	g.Admin("POST", "/admin/reload", "").Want(200)
	g.Key = secrets["waits"]
	g.Chat(question("m", "go", "")).Want(200, "header:x-ratelimit-limit-requests", "88")
	harness.Eventually(t, "both reloads are logged", func() bool { return strings.Count(g.Log(), "configuration reloaded") == 2 })
	if times := strings.Count(g.Log(), `\"waits\" is in the missing team \"shop\"`); times != 1 {
		t.Errorf("the stranded key was logged %d times:\n%s", times, g.Log())
	}
}

func TestAReplicaThatLacksAKeysTeamRefusesTheKey(t *testing.T) {
	t.Parallel()
	database := databaseAt(testservers.Postgres(t))
	a, _ := serve(t, withTeam("shop")+database, saysHello)
	b, _ := serve(t, withTeam("store")+database+"keys: [{name: own, key: own-secret}]", saysHello)
	a.Key = createKey(a, `{"name":"till","team":"shop"}`)
	b.Key = a.Key
	harness.Eventually(t, "the other replica has the key", func() bool { return b.Do("GET", "/v1/models", "").Status != 401 })
	b.Chat(question("m", "go", "")).Want(403, "error.code", "not_allowed")
	a.Chat(question("m", "go", "")).Want(200)
	harness.Eventually(t, "it logs the key", func() bool { return strings.Contains(b.Log(), `\"till\" is in the missing team`) })
}
