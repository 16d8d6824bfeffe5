package config

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

// CallbackPath is where the issuer sends a browser back to.
const CallbackPath = "/auth/callback"

// SSO says how people sign in to the console by OpenID Connect.
type SSO struct {
	Issuer, ClientID, ClientSecret string
	// RedirectURL is nil if it follows the address that the browser used.
	RedirectURL *url.URL
	// Scopes is nil if they follow what the issuer offers.
	Scopes      []string
	GroupsClaim string
	Roles       []GroupRole
	SessionTTL  time.Duration
	// SessionSecret is empty if the database keeps it.
	SessionSecret string
}

// GroupRole gives a role to the members of a group.
type GroupRole struct {
	Group string
	Grant
}

// JWT lets an issuer's tokens act as a key on the client API.
type JWT struct {
	Issuer, Audience string
	// Claims holds the values that a token must have.
	Claims map[string]string
	// Key may be in the database, so it is not checked.
	Key string
	// UserClaim is empty if the client names its end user.
	UserClaim string
}

func readSSO(n *node) *SSO {
	if !n.present() {
		return nil
	}
	sso := &SSO{
		Issuer:        readIssuer(n.get("issuer")),
		ClientID:      n.get("client_id").required("the id under which the issuer knows the gateway").text(),
		ClientSecret:  n.get("client_secret").secret(),
		Scopes:        each(n.get("scopes"), (*node).name),
		GroupsClaim:   cmp.Or(n.get("groups_claim").text(), "groups"),
		SessionTTL:    n.get("session_ttl").timeout(8 * time.Hour),
		SessionSecret: n.get("session_secret").sharedSecret(),
		Roles: each(n.get("roles"), func(n *node) GroupRole {
			return GroupRole{n.get("group").name(), readGrant(n)}
		}),
	}
	if len(sso.Roles) == 0 {
		n.get("roles").advise("give a group a role, or nobody can sign in", "is missing or empty")
	}
	if sso.Scopes != nil && !slices.Contains(sso.Scopes, "openid") {
		sso.Scopes = slices.Insert(sso.Scopes, 0, "openid")
	}
	if redirect := n.get("redirect_url"); redirect.given() {
		if sso.RedirectURL = redirect.secureURL(); sso.RedirectURL.Path != CallbackPath {
			redirect.advise("write it as in https://gateway.example"+CallbackPath, "must have the path %s", CallbackPath)
		}
	}
	return sso
}

func readJWT(n *node) *JWT {
	rule := &JWT{
		Issuer:    readIssuer(n.get("issuer")),
		Audience:  n.get("audience").required("the aud of the tokens that are meant for the gateway").text(),
		Claims:    map[string]string{},
		Key:       n.get("key").name(),
		UserClaim: n.get("user_claim").text(),
	}
	// An empty variable must not let every token match, or the client name its own user.
	n.get("user_claim").present()
	for _, name := range n.get("claims").keys() {
		rule.Claims[name] = n.get("claims").get(name).required("the value that the claim must have").text()
	}
	return rule
}

// readIssuer keeps the text as written, since a token's iss must match it to the last slash.
func readIssuer(n *node) string {
	u := n.required("the issuer's URL, as its tokens have it in iss").secureURL()
	if u.User != nil || u.RawQuery != "" || strings.Contains(u.Path, "/.well-known/") {
		n.advise("write it as its tokens have it in iss", "must have no user, query or /.well-known path")
	}
	return n.scalar
}

// secureURL reads an address whose traffic nobody on the way can change.
func (n *node) secureURL() *url.URL {
	u := n.url("https", "http")
	if u.Scheme == "http" && !IsLoopback(u.Host) {
		n.fail("must start with https://, unless it is on loopback")
	}
	return u
}

// sharedSecret reads a secret that replicas derive keys from.
func (n *node) sharedSecret() string {
	const least = 32
	if n.present() && len(n.secret()) < least {
		n.advise("make one with: openssl rand -hex 32", "must have at least %d characters", least)
	}
	return n.scalar
}

// IsLoopback reports whether a host, with or without a port, names this machine.
func IsLoopback(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	address, _ := netip.ParseAddr(name)
	return name == "localhost" || address.IsLoopback()
}
