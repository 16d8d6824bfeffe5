package test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"drover/test/fake"
	"drover/test/harness"
	"drover/test/testservers"
)

const teamModels = `models:
  - {name: small, provider: up, price: {input: 1, output: 2}}
  - {name: large, provider: up, price: {input: 10, output: 20}}
  - {name: other, provider: up, price: {input: 10, output: 20}}
routes: [{name: auto, tiers: {simple: {models: [small]}, complex: {models: [large]}}}]
aliases: [{name: tiny, to: small}]
`

// issueKey creates a key, and returns the header that uses it.
func issueKey(g *harness.Gateway, entry string) []string {
	return []string{"Authorization", "Bearer " + g.Admin("POST", "/admin/keys", entry).Want(201).Get("key").String()}
}

func adminIfMatch(g *harness.Gateway, method, path, body, etag string) *harness.Reply {
	return g.Do(method, path, body, "Authorization", "Bearer "+harness.AdminKey, "If-Match", etag)
}

func TestATeamIsMadeChangedAndDeleted(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, teamModels+"teams: [{name: filed}]", saysHello)
	g.Admin("POST", "/admin/teams", `{"name":"a/b","budget":{"usd":0}}`).Want(201, "source", "api")
	g.Chat(question("small", "Hi", "")).Want(200) // A team is no key, so any key still works.
	g.Admin("POST", "/admin/teams", `{"name":"filed"}`).Want(409, "error.code", "team_exists")
	g.Admin("POST", "/admin/teams", `{"name":"x","modles":[]}`).Want(400, "error.param", "modles")
	g.Admin("POST", "/admin/teams", `{"name":"x","metadata":{"a":{"b":1}}}`).Want(400, "error.param", "metadata.a")
	g.Admin("PATCH", "/admin/teams/filed", `{}`).Want(409, "error.code", "team_read_only")
	g.Admin("PATCH", "/admin/teams/a%2Fb", `{"name":"c"}`).Want(400)

	key := issueKey(g, `{"name":"shop","team":"a/b"}`)
	g.Chat(question("small", "Hi", ""), key...).Want(429, "error.code", "insufficient_quota")
	g.Admin("PATCH", "/admin/teams/a%2Fb", `{"budget":{"usd":5}}`).Want(200)
	g.Kill()
	g.Run()
	g.Chat(question("small", "Hi", ""), key...).Want(200)
	g.Admin("GET", "/admin/limits", "").Want(200, "teams.1.budget.usd", "5")

	g.Configure(`teams: [{name: a/b}]`)
	g.Admin("POST", "/admin/reload", "").Want(400)
	g.Admin("DELETE", "/admin/teams/a%2Fb", "").Want(409, "error.code", "team_has_keys")
	g.Admin("DELETE", "/admin/keys/shop", "").Want(200)
	g.Admin("DELETE", "/admin/teams/a%2Fb", "").Want(200)
	g.Admin("GET", "/admin/teams", "").Want(200, "data.#.name", `["filed"]`)
}

func TestAKeyUsesNothingThatItsTeamLacks(t *testing.T) {
	t.Parallel()
	tool := harness.NewUpstream(t, harness.JSON(200, "1"))
	g, _ := serve(t, teamModels+fmt.Sprintf("tools: [{name: search, http: {url: %q}}, {name: mail, http: {url: %[1]q}}]", tool.URL), saysHello)
	for i, tt := range []struct{ team, key, asked, served string }{
		{`["small"]`, `null`, "small", "small"},
		{`["small"]`, `null`, "large", ""},
		{`["small"]`, `["*"]`, "up/large", ""},
		{`["small"]`, `["tiny"]`, "tiny", "small"},
		{`["small","large"]`, `["large"]`, "small", ""},
		{`[]`, `["small"]`, "small", ""},
		{`["auto"]`, `null`, "auto", "small"},
		{`["auto"]`, `["auto","large"]`, "auto", "large"},
		{`["auto"]`, `["auto","large"]`, "large", ""},
		{`["auto","large"]`, `["auto"]`, "auto", "large"},
		{`["auto","large"]`, `["auto","small"]`, "auto", ""},
	} {
		g.Admin("POST", "/admin/teams", fmt.Sprintf(`{"name":"t%d","models":%s}`, i, tt.team)).Want(201)
		reply := g.Chat(question(tt.asked, "Hi", ""), issueKey(g, fmt.Sprintf(`{"name":"k%d","team":"t%[1]d","models":%s}`, i, tt.key))...)
		if reply.Header.Get("X-Gateway-Model") != tt.served || (reply.Status == 403) != (tt.served == "") {
			t.Errorf("%+v: %d from %q", tt, reply.Status, reply.Header.Get("X-Gateway-Model"))
		}
	}
	key := issueKey(g, `{"name":"agent","team":"t0","tools":["*"]}`)
	g.Do("GET", "/v1/models", "", key...).Want(200, "data.#.id", `["small"]`)
	g.Post("/v1/tools/mail/call", "{}", key...).Want(200)
	g.Admin("PATCH", "/admin/teams/t0", `{"tools":["sea*"]}`).Want(200)
	g.Post("/v1/tools/mail/call", "{}", key...).Want(403)
	g.Do("GET", "/v1/tools", "", key...).Want(200, "data.#.name", `["search"]`)
}

func TestMetadataIsExportedAndBodiesAreLoggedForOneKey(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, teamModels+`teams: [{name: retail, metadata: {cost_centre: 007}}]`, saysHello)
	watched, plain := issueKey(g, `{"name":"a","team":"retail","log_bodies":true,"metadata":{"owner":"=ann"}}`), issueKey(g, `{"name":"b"}`)
	g.Record(g.Chat(question("small", "Hi", ""), watched...).Header).Want(200, "request_body", question("small", "Hi", ""))
	g.Record(g.Chat(question("small", "Hi", ""), plain...).Header).Want(200, "request_body", "", "reply_body", "")
	g.Admin("GET", "/admin/usage?by=key,team", "").Want(200, "data.0.key_metadata.owner", "=ann", "data.0.team_metadata.cost_centre", "007", "data.1.key_metadata", "")
	for query, endings := range map[string][]string{
		"by=key,team":  {",key,team,key_metadata.owner,team_metadata.cost_centre", ",a,retail,'=ann,007", ",b,,,"},
		"by=key&key=b": {",feedback_mean,key", ",b"},
	} {
		lines := strings.Split(g.Admin("GET", "/admin/usage?format=csv&"+query, "").Want(200).Body, "\n")
		for i, ending := range endings {
			if !strings.HasSuffix(lines[i], ending) {
				t.Errorf("%s: %q does not end in %q", query, lines[i], ending)
			}
		}
	}
}

func TestATeamAdminGrantsNothingThatTheTeamLacks(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, teamModels+`admins: [{name: lead, key: the-leads-own-secret, role: team_admin, teams: [retail, outlet]}]
teams: [{name: lab}, {name: outlet, models: [other]}]`, saysHello)
	lead := func(method, path, body string) *harness.Reply {
		return g.Do(method, "/admin"+path, body, "Authorization", "Bearer the-leads-own-secret")
	}
	g.Admin("POST", "/admin/teams", `{"name":"retail","models":["sm*","larg?"],"tools":["get_*"],"budget":{"usd":10},"limits":{"rpm":60},"policy":{"context":"trim"}}`).Want(201)
	g.Chat(question("small", "Hi", ""), issueKey(g, `{"name":"spent","team":"lab"}`)...).Want(200)
	g.Admin("DELETE", "/admin/keys/spent", "").Want(200)
	issueKey(g, `{"name":"theirs","team":"lab"}`)

	lead("POST", "/keys", `{"name":"shop","team":"retail","models":["sma*","large"],"tools":["get_x"],"budget":{"usd":10},"policy":{"context":"trim"}}`).Want(201)
	for fields, param := range map[string]string{
		`"team":"lab"`: "team", `"team":null`: "team",
		`"models":["other"]`: "models", `"models":["*"]`: "models", `"models":["larg*"]`: "models", `"tools":["*"]`: "tools",
		`"budget":{"usd":11}`: "budget", `"user_budget":{"usd":11}`: "user_budget", `"session_budget":{"usd":11}`: "session_budget", `"limits":{"rpm":61}`: "limits.rpm",
		`"policy":{"context":"summarize"}`: "policy.context", `"policy":{"summary_model":"other"}`: "policy.summary_model", `"log_bodies":true`: "log_bodies",
	} {
		lead("PATCH", "/keys/shop", "{"+fields+"}").Want(403, "error.param", param)
		if param != "team" {
			fields += `,"team":"retail"`
		}
		lead("POST", "/keys", `{"name":"new",`+fields+"}").Want(403, "error.param", param)
	}
	lead("PATCH", "/keys/shop", `{"team":"outlet"}`).Want(403, "error.param", "models")
	lead("POST", "/keys", `{"name":"new","team":"outlet","tools":["get_x"]}`).Want(403, "error.param", "tools")
	lead("POST", "/keys", `{"name":"theirs","team":"retail"}`).Want(409)
	lead("POST", "/keys", `{"name":"spent","team":"retail"}`).Want(409)
	lead("POST", "/warnings?new_key=spent", `{}`).Want(200, "data", "[]")
	for _, route := range []string{"GET /keys/theirs", "PATCH /keys/theirs", "DELETE /keys/theirs", "POST /keys/theirs/rotate", "GET /teams/lab"} {
		method, path, _ := strings.Cut(route, " ")
		lead(method, path, `{"team":"retail"}`).Want(404)
	}
	lead("PATCH", "/teams/retail", `{"budget":null}`).Want(403)

	g.Admin("PATCH", "/admin/keys/shop", `{"log_bodies":true,"policy":{"max_tool_rounds":3}}`).Want(200)
	lead("PATCH", "/keys/shop", `{"limits":{"rpm":5}}`).Want(200, "log_bodies", "true")
	lead("PATCH", "/keys/shop", `{"log_bodies":false}`).Want(403)
	lead("GET", "/keys", "").Want(200, "data.#.name", `["shop"]`)
	lead("GET", "/teams", "").Want(200, "data.#.name", `["outlet","retail"]`)
	lead("GET", "/audit", "").Want(200, "data.#.target", `["shop","shop","shop","retail"]`, "data.0.actor", "lead")
}

func TestTheAuditLogHasEveryChangeAndNoSecret(t *testing.T) {
	t.Parallel()
	g, up := serve(t, oneModel, saysHello)
	g.Admin("POST", "/admin/keys", `{"name":"shop","key":"a-brought-secret","budget":{"usd":5}}`).Want(201)
	g.Admin("PATCH", "/admin/keys/shop", `{"budget":{"usd":2}}`).Want(200)
	g.Admin("PATCH", "/admin/keys/shop", `{"team":"none"}`).Want(400)
	g.Admin("POST", "/admin/keys/shop/rotate", "").Want(200)
	g.Admin("DELETE", "/admin/keys/shop", "").Want(200)
	g.Admin("DELETE", "/admin/tools/weather/cache", "").Want(200)
	g.Configure(oneProvider+oneModel+"keys: [{name: filed, key: a-filed-secret}]", up.URL)
	g.Admin("POST", "/admin/reload", "").Want(200)
	sh := shell{t: t, dir: g.Dir}
	sh.configured(0, "teams", "create", "retail", "--budget", "9/month", "--metadata", "a.b=007", "--metadata", "c=d", "--policy", "response_cache.ttl=1h")

	log := g.Admin("GET", "/admin/audit", "").Want(200,
		"data.#.action", `["team.create","config.reload","tool_cache.invalidate","key.revoke","key.rotate","key.update","key.create"]`,
		"data.0.after.metadata", `{"a.b":"007","c":"d"}`, "data.0.after.policy.response_cache.ttl", "1h0m0s",
		"data.1.before", "{}", "data.1.after", `{"keys.filed":{"name":"filed"}}`,
		"data.5.before.budget.usd", "5", "data.5.after.budget.usd", "2", "data.6.before", "", "data.3.after", "")
	if strings.Contains(log.Body, "secret") || strings.Contains(log.Body, "sk-") || time.Since(log.Get("data.6.at").Time()) > time.Hour {
		t.Errorf("the log has a secret or a wrong time: %s", log.Body)
	}
	if actors := log.Get("data.#.actor").Array(); !strings.HasPrefix(actors[0].Str, "cli") || actors[1].Str != actors[6].Str || actors[1].Str == "gateway" {
		t.Errorf("the actors are %v", actors)
	}
	first := g.Admin("GET", "/admin/audit?target=shop&limit=3", "").Want(200, "data.#", "3")
	g.Admin("GET", "/admin/audit?target=shop&cursor="+first.Get("next_cursor").Str, "").Want(200, "data.#.action", `["key.create"]`, "next_cursor", "")
	g.Admin("GET", "/admin/audit?taget=shop", "").Want(400)
	if out := sh.configured(0, "audit", "--action", "key.update").out; !strings.Contains(out, `budget: {"usd":5,"period":"total"} -> {"usd":2,`) {
		t.Errorf("gateway audit printed:\n%s", out)
	}
}

func TestReplicasAgreeOnStaleEditsAndRevocations(t *testing.T) {
	t.Parallel()
	database := fmt.Sprintf("database: {url: %q}\n", testservers.Postgres(t).URL)
	a, b := harness.Start(t, "%s", database), harness.Start(t, "%s", database)

	t.Run("OfTwoEditsFromOneVersionOneIsRefused", func(t *testing.T) {
		for _, collection := range []string{"/admin/teams", "/admin/keys"} {
			etag, path := a.Admin("POST", collection, `{"name":"x","metadata":{"a":"b"}}`).Want(201).Header.Get("ETag"), collection+"/x"
			var (
				admins   sync.WaitGroup
				statuses [2]int
			)
			for i, g := range []*harness.Gateway{a, b} {
				admins.Go(func() { statuses[i] = adminIfMatch(g, "PATCH", path, `{"budget":{"usd":1}}`, etag).Status })
			}
			admins.Wait()
			if statuses != [2]int{200, 412} && statuses != [2]int{412, 200} {
				t.Errorf("%s: %v", path, statuses)
			}
			latest := a.Admin("PATCH", path, `{"budget":null}`).Want(200).Header.Get("ETag")
			adminIfMatch(b, "DELETE", path, "", etag).Want(412)
			adminIfMatch(b, "DELETE", path, "", latest).Want(200)
		}
		a.Admin("GET", "/admin/audit?target=x", "").Want(200, "data.#", "8")
	})

	t.Run("ARevokedKeyStopsOnEveryReplica", func(t *testing.T) {
		key := issueKey(a, `{"name":"shop"}`)
		status := func(g *harness.Gateway) int { return g.Do("GET", "/v1/models", "", key...).Status }
		harness.Eventually(t, "the other replica has the key", func() bool { return b.Admin("GET", "/admin/keys/shop", "").Status == 200 })
		a.Admin("DELETE", "/admin/keys/shop", "").Want(200)
		if status(a) != 401 {
			t.Error("the key works where it was revoked")
		}
		// Time is counted in the replica's own answers, 50 ms apart, so a machine that stalls cannot fail the test.
		const promised, step = 5 * time.Second, 50 * time.Millisecond
		for waited := time.Duration(0); status(b) != 401; waited += step {
			if waited >= promised {
				t.Fatalf("the key still works after %v", promised)
			}
			time.Sleep(step)
		}
	})
}

func TestAReusedNameInheritsSpendButNothingPrivate(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, `providers: [{name: up, type: openai, base_url: "%s/v1", api_key: `+fake.APIKey+`}]
models: [{name: m, provider: up, api: chat, max_output_tokens: 100, price: {input: 1, output: 2}}]
teams: [{name: retail, policy: {response_cache: {ttl: 1h}}}]
tools: [{name: weather, cache: {ttl: 1h}}]`, harness.NewUpstream(t, fake.OpenAI(fake.Says("Hello"))).URL)
	const entry = `{"name":"shop","team":"retail","budget":{"usd":1}}`
	key := issueKey(g, entry)
	g.Post("/v1/tool_cache/weather/set", `{"result":{"sky":"blue"}}`, key...).Want(200, "stored", "true")
	g.Chat(question("m", "Hi", ""), key...).Want(200)
	id := g.Post("/v1/responses", `{"model":"m","input":"Private"}`, key...).Want(200).Get("id").String()

	g.Admin("PATCH", "/admin/keys/shop", `{"limits":{"rpm":600}}`).Want(200)
	key[1] = "Bearer " + g.Admin("POST", "/admin/keys/shop/rotate", "").Want(200).Get("key").String()
	g.Post("/v1/tool_cache/weather/get", `{}`, key...).Want(200, "hit", "true")
	g.Chat(question("m", "Hi", ""), key...).Want(200, "header:x-gateway-cache", "hit")
	g.Do("GET", "/v1/responses/"+id, "", key...).Want(200)
	spent := g.Do("GET", "/v1/usage", "", key...).Want(200).Get("key.budget.spent_usd")
	if spent.Num == 0 {
		t.Fatal("nothing was spent")
	}

	g.Admin("DELETE", "/admin/keys/shop", "").Want(200)
	key = issueKey(g, entry)
	g.Do("GET", "/v1/usage", "", key...).Want(200, "key.budget.spent_usd", spent.String())
	g.Post("/v1/tool_cache/weather/get", `{}`, key...).Want(200, "hit", "false")
	g.Chat(question("m", "Hi", ""), key...).Want(200, "header:x-gateway-cache", "miss")
	g.Do("GET", "/v1/responses/"+id, "", key...).Want(404)
}

func TestATeamAdminCanNeitherPinAPolicyNorTakeOverTokens(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, oneModel+`admins: [{name: lead, key: the-leads-own-secret, role: team_admin, teams: [retail]}]
jwt: [{issuer: "http://127.0.0.1:1", audience: drover, key: payroll}]`, saysHello)
	lead := []string{"Authorization", "Bearer the-leads-own-secret"}
	const policy = `"policy":{"response_cache":{"ttl":"1h"}}`
	g.Admin("POST", "/admin/teams", `{"name":"retail",`+policy+`}`).Want(201)
	g.Post("/admin/keys", `{"name":"payroll","team":"retail"}`, lead...).Want(403, "error.param", "name")

	key := []string{"Authorization", "Bearer " + g.Post("/admin/keys", `{"name":"shop","team":"retail",`+policy+`}`, lead...).Want(201, "policy", "").Get("key").Str}
	g.Do("PATCH", "/admin/keys/shop", "{"+policy+"}", lead...).Want(200, "policy", "")
	g.Admin("PATCH", "/admin/teams/retail", `{"policy":null}`).Want(200)
	for range 2 {
		g.Chat(question("m", "Hi", ""), key...).Want(200, "header:x-gateway-cache", "")
	}
}

func TestAFailureQuotesNoRequestToAnotherCaller(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, `models: [{name: m, provider: up, fallbacks: [spare]}, {name: spare, provider: up}]`,
		byField("model", map[string]harness.Answer{"m": harness.JSON(500, `{"error":{"message":"cannot parse: merger plans"}}`)}))
	theirs, ours := issueKey(g, `{"name":"theirs"}`), issueKey(g, `{"name":"ours"}`)
	for range 3 {
		g.Chat(question("m", "merger plans", ""), theirs...).Want(200)
	}
	own, other := g.Chat(question("m", "Hi", ""), theirs...), g.Chat(question("m", "Hi", ""), ours...)
	const why = `steps.#(type=="skip").detail`
	g.Record(own.Header).Want(200, why, "it is set aside after failing: cannot parse: merger plans")
	g.Record(other.Header).Want(200, why, "it is set aside after failing: status 500, for another caller")
}

func TestAReloadThatLetsOthersInIsAudited(t *testing.T) {
	t.Parallel()
	const config = `keys: [{name: shop, key: secret-of-%[1]s}]
sso: {issuer: "http://127.0.0.1:1", client_id: drover, client_secret: secret-of-%[1]s, roles: [{group: %[1]s, role: admin}]}
jwt: [{issuer: "http://127.0.0.1:1", audience: %[1]s, key: shop}]
alerts: [{name: %[1]s, url: "http://127.0.0.1:1/secret-of-%[1]s"}]`
	g := harness.Start(t, config, "few")
	g.Configure(config, "all")
	g.Admin("POST", "/admin/reload", "").Want(200)
	log := g.Admin("GET", "/admin/audit", "").Want(200, "data.0.before.sso.roles.0.group", "few", "data.0.after.sso.roles.0.group", "all",
		`data.0.after.jwt\.0.audience`, "all", `data.0.before.alerts\.few.format`, "json", "data.0.after.changed_secrets", `["keys.shop"]`)
	if strings.Contains(log.Body, "secret-of") {
		t.Errorf("the log has a secret: %s", log.Body)
	}
}

func TestTheLogOfARefusedKeyHasTheRequestsID(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, "keys: [{name: shop, key: a-filed-secret}]")
	id := g.Chat(question("m", "Hi", "")).Want(401).Header.Get("X-Request-Id")
	harness.Eventually(t, "the refusal's id is logged", func() bool { return strings.Contains(g.Log(), `"id":"`+id+`","status":401`) })
}
