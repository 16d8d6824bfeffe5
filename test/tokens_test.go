package test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"drover/test/harness"
	"drover/test/issuertest"
)

func trusting(t *testing.T, issuer *issuertest.Issuer) *harness.Gateway {
	g, _ := serve(t, oneModel+fmt.Sprintf(`keys: [{name: shop, key: shop-secret}]
tools: [{name: rate, cache: {ttl: 1h, scope: user}}]
jwt:
  - {issuer: %[1]q, audience: drover, claims: {realm.roles: batch, scope: chat}, key: batch}
  - {issuer: %[1]q, audience: drover, claims: {azp: shop}, key: shop, user_claim: sub}
`, issuer.Issuer()), saysHello)
	return g
}

func TestATokenActsAsItsKeyInEveryDialect(t *testing.T) {
	issuer := issuertest.Start(t)
	g := trusting(t, issuer)
	token := issuer.Token(issuertest.Claims{"azp": "shop"})
	g.Key = ""
	for _, tt := range []struct{ path, body, header, value string }{
		{"/v1/chat/completions", question("m", "hi", `,"user":"bob"`), "Authorization", "Bearer " + token},
		{"/v1/responses", `{"model":"m","input":"hi","user":"bob"}`, "Authorization", "Bearer " + token},
		{"/v1/messages", question("m", "hi", `,"max_tokens":9,"metadata":{"user_id":"bob"}`), "x-api-key", token},
		{"/v1beta/models/m:generateContent", `{"contents":[{"parts":[{"text":"hi"}]}]}`, "x-goog-api-key", token},
	} {
		reply := g.Post(tt.path, tt.body, tt.header, tt.value, "x-gateway-user", "bob").Want(200)
		g.Record(reply.Header).Want(200, "key", "shop", "user", "ann")
	}
	g.Key = token
	g.Post("/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, "Accept", "application/json, text/event-stream").Want(200, "result.tools.#", "0")
	g.Do("GET", "/v1/usage?user=bob", "").Want(200, "user.name", "ann")
	g.Do("GET", "/admin/usage", "").Want(401)

	g.Post("/v1/tool_cache/rate/set", `{"user":"bob","arguments":{},"result":7}`, "Authorization", "Bearer shop-secret").Want(200)
	g.Post("/v1/tool_cache/rate/get", `{"user":"bob","arguments":{}}`).Want(200, "result", "")
	g.Key = issuer.Token(issuertest.Claims{"azp": "shop", "sub": "bob"})
	g.Post("/v1/tool_cache/rate/get", `{"arguments":{}}`).Want(200, "result", "7")

	g.Key = issuer.Token(issuertest.Claims{"realm": map[string]any{"roles": []string{"a", "batch"}}, "scope": "read chat", "aud": []string{"other", "drover"}})
	g.Chat(question("m", "hi", "")).Want(401, "error.message", `the token acts as the key "batch", which does not exist`)
	g.Admin("POST", "/admin/keys", `{"name":"batch"}`).Want(201)
	g.Record(g.Chat(question("m", "hi", `,"user":"bob"`)).Want(200).Header).Want(200, "key", "batch", "user", "bob")
	g.Admin("DELETE", "/admin/keys/batch", "").Want(200)
	g.Chat(question("m", "hi", "")).Want(401)
}

func TestABadTokenLetsNobodyIn(t *testing.T) {
	issuer, other := issuertest.Start(t), issuertest.Start(t)
	other.Rotate()
	g := trusting(t, issuer)
	with := func(name string, value any) string {
		return issuer.Token(issuertest.Claims{"azp": "shop", name: value})
	}
	signed := func(method jwt.SigningMethod, key any, keyID string) string {
		token := jwt.NewWithClaims(method, issuer.Payload(issuertest.Claims{"azp": "shop"}))
		token.Header["kid"] = keyID
		text, err := token.SignedString(key)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	good, started := with("jti", "good"), time.Now()
	keyID, _ := issuer.Keypair.KeyID()
	g.Do("GET", "/v1/models", "", "Authorization", "Bearer "+good).Want(200)
	for name, tt := range map[string]struct{ token, cause string }{
		"expired":           {with("exp", time.Now().Unix()-1), "expired"},
		"endless":           {with("exp", nil), "no exp"},
		"early":             {with("nbf", time.Now().Add(time.Hour).Unix()), "not valid yet"},
		"for another":       {with("aud", "billing"), "audience"},
		"for nobody":        {with("aud", nil), "audience"},
		"of another client": {with("azp", "shopping"), "claims"},
		"without its user":  {with("sub", nil), `"sub"`},
		"of another issuer": {other.Token(issuertest.Claims{"azp": "shop"}), "does not trust"},
		"unsigned":          {signed(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, keyID), "not signed"},
		"cut":               {good[:strings.LastIndex(good, ".")+1], "not signed"},
		"with a shared key": {signed(jwt.SigningMethodHS256, issuer.Keypair.PublicKey.N.Bytes(), keyID), "not signed"},
		"with another key":  {signed(jwt.SigningMethodRS256, other.Keypair.PrivateKey, keyID), "not signed"},
	} {
		if got := g.Do("GET", "/v1/models", "", "Authorization", "Bearer "+tt.token); got.Status != 401 || !strings.Contains(got.Get("error.message").Str, tt.cause) {
			t.Errorf("a token that is %s gave %d %s", name, got.Status, got.Body)
		}
	}
	for i := range 30 {
		g.Do("GET", "/v1/models", "", "Authorization", "Bearer "+signed(jwt.SigningMethodRS256, other.Keypair.PrivateKey, fmt.Sprint(i))).Want(401)
	}
	if asked, most := issuer.Asked.Load(), 2*(1+int64(time.Since(started)/(5*time.Second))); asked > most || other.Asked.Load() > 0 {
		t.Errorf("the issuer was asked %d times, want at most %d, and the other %d times", asked, most, other.Asked.Load())
	}
	if strings.Contains(g.Log(), strings.Split(good, ".")[1][:40]) {
		t.Error("the log holds a token")
	}
}

func TestAnAcceptedTokenStopsAtItsExpiryAndAtAReload(t *testing.T) {
	t.Parallel()
	issuer := issuertest.Start(t)
	g := trusting(t, issuer)
	var expires time.Time
	harness.Eventually(t, "a brief token is accepted", func() bool {
		expires = time.Now().Add(2 * time.Second).Truncate(time.Second)
		g.Key = issuer.Token(issuertest.Claims{"azp": "shop", "exp": expires.Unix()})
		return g.Do("GET", "/v1/models", "").Status == 200
	})
	time.Sleep(time.Until(expires.Add(10 * time.Millisecond)))
	g.Do("GET", "/v1/models", "").Want(401)

	g.Key = issuer.Token(issuertest.Claims{"azp": "shop"})
	g.Do("GET", "/v1/models", "").Want(200)
	g.Configure("jwt: [{issuer: %q, audience: elsewhere, key: shop}]", issuer.Issuer())
	g.Admin("POST", "/admin/reload", "").Want(200)
	g.Do("GET", "/v1/models", "").Want(401, "error.message", "the token is addressed to another audience")
}

func TestAnIssuerMayBeDownAtTheStartAndRotateItsKey(t *testing.T) {
	t.Parallel()
	issuer := issuertest.Start(t)
	issuer.Down.Store(true)
	g := harness.Start(t, "%sjwt: [{issuer: %q, audience: drover, key: shop}]", issuer.SSO(""), issuer.Issuer())
	g.Do("GET", "/v1/models", "").Want(401) // Trusting an issuer ends the time in which any key works.
	g.Admin("POST", "/admin/keys", `{"name":"shop"}`).Want(201)
	g.Do("GET", "/auth/login", "").Want(503)
	g.Key = issuer.Token(nil)
	g.Do("GET", "/v1/models", "").Want(503)

	accepted := func() bool { return g.Do("GET", "/v1/models", "").Status == 200 }
	issuer.Down.Store(false)
	harness.Eventually(t, "the issuer is tried again", accepted)
	withdrawn := issuer.Token(issuertest.Claims{"jti": "unused"})
	issuer.Rotate()
	g.Key = issuer.Token(nil)
	harness.Eventually(t, "the new key is known", accepted)
	issuer.Down.Store(true)
	g.Do("GET", "/v1/models", "", "Authorization", "Bearer "+issuer.Token(issuertest.Claims{"jti": "new"})).Want(200)
	if g.Do("GET", "/v1/models", "", "Authorization", "Bearer "+withdrawn).Status == 200 {
		t.Error("a withdrawn key still signs")
	}
}
