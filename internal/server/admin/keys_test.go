package admin

import (
	"net/http"
	"strings"
	"testing"

	"drover/internal/billing"
	"drover/internal/rawjson"
)

func (f *fixture) secretFrom(request, body string, status int) string {
	f.t.Helper()
	return rawjson.MustParse(f.call(request, body, status)).Get("key").String()
}

func (f *fixture) works(secret string) bool {
	_, ok := f.Access.Snapshot().Lookup(secret)
	return ok
}

func TestASecretIsShownOnceAndWorksUntilRotatedOrDeleted(t *testing.T) {
	f := start(t)
	first := f.secretFrom("POST /keys", `{"name":"shop"}`, http.StatusCreated)
	if !f.works(first) || strings.Contains(f.call("GET /keys", "", http.StatusOK), first) || f.get("/keys/shop").Get("key").Exists() {
		t.Fatal("the secret does not work, or is shown again")
	}
	second := f.secretFrom("POST /keys/shop/rotate", "", http.StatusOK)
	if f.works(first) || !f.works(second) {
		t.Fatal("rotating did not swap the secrets")
	}
	f.call("DELETE /keys/shop", "", http.StatusOK)
	if f.works(second) {
		t.Fatal("a deleted key works")
	}
}

func TestAKeyMayBringItsSecret(t *testing.T) {
	f := start(t)
	const secret = "a-secret-of-our-own-choosing"
	if got := f.secretFrom("POST /keys", `{"name":"shop","key":"`+secret+`"}`, http.StatusCreated); got != secret || !f.works(secret) {
		t.Errorf("got the secret %q", got)
	}
}

func TestPatchMergesAndNullClears(t *testing.T) {
	f := start(t)
	secret := f.secretFrom("POST /keys", `{"name":"shop","team":"retail","models":["a","b"],"expires":"2031-01-31",
		"limits":{"rpm":60,"tpm":900,"concurrency":2},"budget":{"usd":10,"period":"week"}}`, http.StatusCreated)
	before, _ := f.Access.Snapshot().Lookup(secret)
	f.call("PATCH /keys/shop", `{"team":null,"models":["c"],"limits":{"rpm":5,"concurrency":null},"budget":{"usd":0.25}}`, http.StatusOK)

	after, ok := f.Access.Snapshot().Lookup(secret)
	key := after.Key
	if !ok || key.Team != "" || strings.Join(key.Models, ",") != "c" || !key.Expires.Equal(before.Key.Expires) ||
		key.Limits.RPM != 5 || key.Limits.TPM != 900 || key.Limits.Concurrency != 0 ||
		*key.Budget != (billing.Budget{USD: billing.Dollar / 4, Period: billing.Week}) {
		t.Errorf("patched to %+v", key)
	}
	if before.Key.Limits.RPM != 60 {
		t.Error("the key changed under a request that held it")
	}
}
