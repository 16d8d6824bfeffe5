package config

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
)

func TestKeysAndTeamsFromAFile(t *testing.T) {
	c := parse(t, fmt.Sprintf(`
teams: [{name: retail, budget: {usd: 500, period: month}, limits: {rpm: 600}}]
keys:
  - {name: a, key: " one ", team: retail, expires: 2027-12-31}
  - {name: b, key_sha256: %X, expires: 2027-12-31T18:00:00Z, budget: {usd: 0}}
`, sha256.Sum256([]byte("two"))))
	equal(t, "team", c.Team("retail"), &Team{Name: "retail", Budget: &billing.Budget{USD: 500 * billing.Dollar, Period: billing.Month}, Limits: Limits{RPM: 600}})
	equal(t, "keys", c.Keys, []*Key{
		{Name: "a", Hash: sha256.Sum256([]byte("one")), Team: "retail", Expires: time.Date(2028, 1, 1, 0, 0, 0, 0, time.UTC)},
		{Name: "b", Hash: sha256.Sum256([]byte("two")), Expires: time.Date(2027, 12, 31, 18, 0, 0, 0, time.UTC), Budget: &billing.Budget{Period: billing.Total}},
	})
}

func TestAllows(t *testing.T) {
	key := &Key{Models: []string{"auto", "gpt-4*", "groq/*"}}
	for name, want := range map[string]bool{"auto": true, "auto2": false, "gpt-4o": true, "oa/gpt-4o": false, "groq/a/b": true} {
		equal(t, name, key.Allows(name), want)
	}
	equal(t, "no list", (&Key{}).Allows("any"), true)
	equal(t, "an empty list", (&Key{Models: []string{}}).Allows("any"), false)
}

func TestAKeySurvivesJSON(t *testing.T) {
	for _, entry := range []string{
		`{"name":"${HOME}"}`,
		`{"name":"none","models":[]}`,
		`{"name":"shop","team":"retail","expires":"2028-01-01T00:00:00Z","models":["auto"],"limits":{"rpm":60,"max_wait":"0s"},` +
			`"budget":{"usd":0.000000001,"period":"day"},"user_budget":{"usd":1,"period":"total"}}`,
	} {
		key, err := ParseKey([]byte(`{"key":"secret",` + entry[1:]))
		if err != nil {
			t.Fatal(err)
		}
		written, err := json.Marshal(key)
		equal(t, "written", []any{string(written), err, key.Hash}, []any{entry, nil, sha256.Sum256([]byte("secret"))})
	}
}

func TestParseKeyNamesTheBadField(t *testing.T) {
	for body, param := range map[string]string{
		`name: a`:                                "",
		`[]`:                                     "",
		`{}`:                                     "name",
		`{"name":"a/b"}`:                         "name",
		`{"name":"a","name":"b"}`:                "name",
		`{"name":"a","limits":{"rpm":"many"}}`:   "limits.rpm",
		`{"name":"a","budget":{"period":"day"}}`: "budget.usd",
		`{"name":"a","budget":""}`:               "budget",
		`{"name":"a","models":""}`:               "models",
		`{"name":"a","expires":"31/12/2027"}`:    "expires",
		`{"name":"a","models":["x",{}]}`:         "models[1]",
		`{"name":"a","model":["x"]}`:             "model",
	} {
		_, err := ParseKey([]byte(body))
		if e := chat.AsError(err); e.Status != 400 || e.Param != param {
			t.Errorf("%s: got %v, want a 400 about %q", body, err, param)
		}
	}
}
