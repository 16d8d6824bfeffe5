package config

import (
	"strings"
	"testing"
)

func TestFaultsOfAdminsAndIssuers(t *testing.T) {
	const sso = "sso: {issuer: 'https://login.example', client_id: d, roles: [{group: g, role: admin}], "
	for text, want := range map[string]string{
		"admins: [{name: a, key: k}]":                                        "admins[0].role is missing",
		"admins: [{name: a, role: admin}]":                                   "admins[0].key is missing",
		"admins: [{name: a, key: k, role: veiwer}]":                          `did you mean "viewer"?`,
		"admins: [{name: a, key: k, role: team_admin}]":                      "admins[0].teams is missing",
		"admins: [{name: a, key: k, role: admin, teams: [retail]}]":          "cannot confine the role admin",
		"admins: [{name: 'cli:root', key: k, role: admin}]":                  "the audit log keeps",
		"admin_key: k\nadmins: [{name: a, key: k, role: viewer}]":            `is also the secret of "admin_key"`,
		"sso: {issuer: 'https://login.example', client_id: d}":               "sso.roles is missing",
		sso + "session_secret: short}":                                       "at least 32 characters",
		sso + "redirect_url: 'https://gateway.example'}":                     "must have the path /auth/callback",
		"jwt: [{issuer: 'http://login.example', audience: d, key: k}]":       "must start with https://",
		"jwt: [{issuer: '%', audience: d, key: k}]":                          "must be a valid URL",
		"jwt: [{issuer: 'https://l.example', key: k}]":                       "jwt[0].audience is missing",
		"jwt: [{issuer: 'https://l', audience: d, key: k, claims: {a: ''}}]": "jwt[0].claims.a is missing",
		"jwt: [{issuer: 'https://l', audience: d, key: k, user_claim: ''}]":  "jwt[0].user_claim is empty",
		"jwt: [{issuer: 'https://l/.well-known/x', audience: d, key: shop}]": "/.well-known path",
	} {
		if _, err := Parse("test.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, want %q", text, err, want)
		}
	}
}
