package config

import (
	"regexp"
	"strings"

	"drover/internal/providers"
	"drover/internal/providers/identity"
)

var (
	roleARN  = regexp.MustCompile(`^arn:[a-z-]+:iam::\d+:role/\S+$`)
	tenantID = regexp.MustCompile(`^[A-Za-z0-9.-]+$`)
)

// cloudSettings has the setting that says how to sign in to each cloud.
var cloudSettings = []struct {
	cloud providers.Cloud
	name  string
	// byDefault says that the setting need not be written for the maker's chain to apply.
	byDefault bool
	read      func(*node, *Provider) providers.CloudCredential
}{
	{providers.AWS, "aws", true, readAWS},
	{providers.Google, "credentials_file", true, readGoogle},
	{providers.Azure, "entra", false, readEntra},
}

// readCredential returns nil for a provider that is called with a key.
func readCredential(p *Provider, provider *node) (credential providers.CloudCredential) {
	hasKey, hasHeader := p.APIKeys[0] != "", p.Headers["Authorization"] != nil
	for _, setting := range cloudSettings {
		n := provider.get(setting.name)
		switch {
		case !belongs(n, p, func(k *providers.Kind) bool { return k.Cloud == setting.cloud }):
		case n.given() && hasKey:
			n.advise("keep one of them", "cannot go with api_key")
		case n.given() && hasHeader:
			n.advise("keep one of them", "cannot go with an Authorization header")
		// An empty variable must not turn into whatever identity the machine has.
		case !hasKey && !hasHeader && (n.present() || setting.byDefault):
			credential = setting.read(n, p)
		}
	}
	return credential
}

func readAWS(n *node, p *Provider) providers.CloudCredential {
	id, secret, session := n.get("access_key_id"), n.get("secret_access_key"), n.get("session_token")
	profile, role, external := n.get("profile"), n.get("role_arn"), n.get("external_id")
	if id.present() || secret.present() || session.given() {
		id.required("the key's id too")
		secret.required("the key's secret too")
	}
	if profile.present() && id.given() {
		profile.advise("keep one of them", "cannot go with access_key_id")
	}
	if external.given() {
		role.required("the role that external_id is for")
	}
	if role.present() && !roleARN.MatchString(role.text()) {
		role.advise("write it as in arn:aws:iam::123456789012:role/name", "is not a role's ARN")
	}
	return identity.AWS{
		Region: p.Region, AccessKeyID: id.secret(), SecretAccessKey: secret.secret(), SessionToken: session.secret(),
		Profile: profile.text(), RoleARN: role.text(), ExternalID: external.text(),
	}.Credential()
}

func readGoogle(n *node, _ *Provider) providers.CloudCredential {
	if !n.given() {
		return identity.Google{}.Credential()
	}
	if strings.HasPrefix(n.filePath(), "{") {
		n.advise("save it, and give the file's path", "holds JSON")
	}
	_, _ = n.doc.files.read(n.scalar) // So that it is watched. The next line names any fault.
	settings, err := identity.GoogleFile(n.scalar)
	if err != nil {
		n.fail("cannot be used: %v", err)
	}
	return settings.Credential()
}

func readEntra(n *node, _ *Provider) providers.CloudCredential {
	tenant, client, secret, authority := n.get("tenant_id"), n.get("client_id"), n.get("client_secret"), n.get("authority")
	if secret.present() {
		tenant.required("the directory's id, which client_secret needs")
		client.required("the application's id, which client_secret needs")
	}
	client.present()
	if tenant.given() && !tenantID.MatchString(tenant.text()) {
		tenant.advise("give the directory's id, or its domain", "is not a tenant's id")
	}
	authority.url("https")
	return identity.Entra{
		TenantID: tenant.text(), ClientID: client.text(), ClientSecret: secret.secret(), Scope: n.get("scope").text(), Authority: authority.text(),
	}.Credential()
}

// KeepTokensOf takes over each credential whose settings have not changed, so that
// a reload needs no token service. It must run before the configuration is in use.
func (c *Config) KeepTokensOf(old *Config) {
	for _, p := range c.Providers {
		before := old.providers[p.Name]
		if before != nil && before.Credential != nil && p.Credential != nil && before.Credential.Settings() == p.Credential.Settings() {
			p.Credential = before.Credential
		}
	}
}
