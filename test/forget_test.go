package test

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"drover/test/harness"
	"drover/test/testservers"
)

const (
	forgottenUser = "zelda/ü@example.com"
	forgetConfig  = oneModel + `
log: {bodies: true}
policy: {response_cache: {ttl: 1h}}
tools: [{name: orders, cache: {ttl: 1h, scope: user}}]
routes: [{name: shop, tiers: {complex: {models: [m]}}}]
keys: [{name: till, key: any-key, user_budget: {usd: 5, period: total}}]
`
)

// userTraces is what one end user has left in a gateway.
type userTraces struct {
	user, response string
	headers        []string
}

func leaveUserTraces(g *harness.Gateway, user string) userTraces {
	u := userTraces{user: user, headers: []string{"X-Gateway-User", user, "X-Session-Id", "visit of " + user, "X-Gateway-Tags", "web,eu"}}
	u.ask(g).Want(200, "header:x-gateway-cache", "miss")
	u.ask(g).Want(200, "header:x-gateway-cache", "hit")
	g.Post("/v1/tool_cache/orders/set", fmt.Sprintf(`{"result":{"of":%q}}`, user), u.headers...).Want(200, "stored", "true")
	reply := g.Post("/v1/responses", fmt.Sprintf(`{"model":"m","input":"I am %s"}`, user), u.headers...).Want(200)
	u.response = "/v1/responses/" + reply.Get("id").Str
	g.Do("GET", u.response, "").Want(200)
	g.Record(reply.Header).Want(200, "user", user)
	return u
}

func (u userTraces) ask(g *harness.Gateway) *harness.Reply {
	return g.Chat(question("shop", "I am "+u.user, `,"max_tokens":50`), u.headers...)
}

func (u userTraces) wantKept(g *harness.Gateway) {
	g.Do("GET", u.response+"/input_items", "").Want(200)
	g.Post("/v1/tool_cache/orders/get", "{}", u.headers...).Want(200, "hit", "true")
	g.Do("GET", "/v1/usage", "", u.headers...).Want(200, "user.budget.spent_usd", "0.00004")
	g.Admin("GET", "/admin/requests?user="+url.QueryEscape(u.user), "").Want(200, "data.#", "3")
	u.ask(g).Want(200, "header:x-gateway-cache", "hit")
}

func (u userTraces) wantGone(t *testing.T, g *harness.Gateway) {
	t.Helper()
	harness.Eventually(t, "the stored response is gone", func() bool { return g.Do("GET", u.response, "").Status == 404 })
	g.Post("/v1/tool_cache/orders/get", "{}", u.headers...).Want(200, "hit", "false")
	g.Do("GET", "/v1/usage", "", u.headers...).Want(200, "user.budget.spent_usd", "0")
	u.ask(g).Want(200, "header:x-gateway-cache", "miss")
}

func usageByEveryRollup(g *harness.Gateway) (all string) {
	for _, by := range []string{"model", "hour", "tag", "route", "route,tag,hour"} {
		all += g.Admin("GET", "/admin/usage?by="+by, "").Want(200).Body
	}
	return all
}

func wantNoZelda(t *testing.T, place string, data []byte) {
	t.Helper()
	if at := bytes.Index(data, []byte("zelda")); at >= 0 {
		t.Errorf("%s still has %q", place, data[max(0, at-80):min(len(data), at+80)])
	}
}

func TestAForgottenUserLeavesOnlyTotals(t *testing.T) {
	t.Parallel()
	g, _ := serve(t, forgetConfig, saysHello)
	zelda, link := leaveUserTraces(g, forgottenUser), leaveUserTraces(g, "link")
	before := usageByEveryRollup(g)

	shell{t, g.Dir, nil}.configured(0, "users", "forget", forgottenUser).says("had the name: 3")
	if after := usageByEveryRollup(g); after != before {
		t.Errorf("the totals were\n%s\nand are\n%s", before, after)
	}
	for _, by := range []string{"user", "user,model", "user,hour", "user,route"} {
		g.Admin("GET", "/admin/usage?by="+by, "").Want(200, "data.0.user", "", "data.@reverse.0.user", "link", `data.#(user=="").requests`, g.Admin("GET", "/admin/usage?user=link&by="+by, "").Get("data.0.requests").Raw)
	}
	g.Admin("GET", "/admin/audit?action=user.forget", "").Want(200, "data.#", "1")
	err := filepath.WalkDir(filepath.Join(g.Dir, "data"), func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // A directory has nothing, nor a spool file that has gone.
		wantNoZelda(t, path, data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	zelda.wantGone(t, g)
	link.wantKept(g)
	g.Admin("DELETE", "/admin/users/nobody", "").Want(200, "requests", "0")
	g.Admin("DELETE", "/admin/users/", "").Want(400)
}

func TestAFleetForgetsAUserWhoseRequestIsStillRunning(t *testing.T) {
	t.Parallel()
	postgres, shared := testservers.Postgres(t), testservers.Redis(t)
	arrived, release := make(chan struct{}), make(chan struct{})
	up := harness.NewUpstream(t, byQuestion(map[string]harness.Answer{"zelda waits": func(w http.ResponseWriter, seen *harness.Seen) {
		close(arrived)
		<-release
		saysHello(w, seen)
	}}))
	const config = oneProvider + forgetConfig + "database: {url: %q}\nredis: {url: %q}\n"
	a, b := harness.Start(t, config, up.URL, postgres.URL, shared.PatientURL), harness.Start(t, config, up.URL, postgres.URL, shared.PatientURL)
	zelda, link := leaveUserTraces(a, forgottenUser), leaveUserTraces(b, "link")
	slow := make(chan *harness.Reply)
	go func() { slow <- b.Post("/v1/responses", `{"model":"m","input":"zelda waits"}`, zelda.headers...) }()
	<-arrived

	forgot := a.Admin("DELETE", "/admin/users/"+url.PathEscape(forgottenUser), "")
	close(release)
	forgot.Want(200, "requests", "3")
	b.Do("GET", zelda.response, "").Want(404)
	late := (<-slow).Want(200)
	a.Record(late.Header).Want(200, "user", "", "request_body", "", "cost_usd", "0.00002")
	harness.Eventually(t, "what it stored is gone too", func() bool { return a.Do("GET", "/v1/responses/"+late.Get("id").Str, "").Status == 404 })

	wantNoZelda(t, "PostgreSQL", postgres.Dump())
	options, err := redis.ParseURL(shared.URL)
	if err != nil {
		t.Fatal(err)
	}
	client := redis.NewClient(options)
	defer client.Close()
	keys := client.Keys(t.Context(), "*").Val()
	if !strings.Contains(strings.Join(keys, " "), "user:link") {
		t.Errorf("Redis lacks the other user's budget: %v", keys)
	}
	for _, key := range keys {
		wantNoZelda(t, "Redis", []byte(key+client.Get(t.Context(), key).Val()))
	}
	link.wantKept(a)
	zelda.wantGone(t, b)
}
