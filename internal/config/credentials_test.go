package config

import (
	"os"
	"strings"
	"testing"
)

const (
	onBedrock = "type: bedrock, region: us-east-1, "
	onVertex  = "type: vertex, project: p, region: global, "
	onAzure   = "type: azure, base_url: 'https://a.example', "
)

// inDirectoryOfKeys moves to a directory with files of Google's credentials, of which user.json is valid.
func inDirectoryOfKeys(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"user.json": `{"type": "authorized_user", "refresh_token": "s3cret"}`, "broken.json": `{"private_key": s3cret}`,
		"client.json": `{"installed": {}}`, "keyless.json": `{"type": "service_account", "private_key": "s3cret"}`,
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCloudSettingsAreRefusedByTheirPlace(t *testing.T) {
	inDirectoryOfKeys(t)
	for settings, want := range map[string]string{
		"type: openai, region: us-east-1":                                       "region does not go with the type openai; it is for the type ",
		"type: openai, entra: {}":                                               "entra does not go with the type openai; it is for the type azure",
		onBedrock + "project: p":                                                "project does not go with the type bedrock",
		onVertex + "aws: {profile: p}":                                          "aws does not go with the type vertex",
		"type: bedrock":                                                         "region is missing",
		"type: bedrock, region: evil.example/":                                  "region is not a region's name",
		"type: vertex, region: global":                                          "project is missing",
		"type: vertex, region: global, project: My Project":                     "project is not a project's id",
		onBedrock + "api_key: k, aws: {}":                                       "aws cannot go with api_key",
		onBedrock + "aws: {access_key_id: a}":                                   "aws.secret_access_key is missing",
		onBedrock + "aws: {profile: ''}":                                        "aws.profile is empty",
		onBedrock + "aws: {role_arn: gateway}":                                  "aws.role_arn is not a role's ARN",
		onBedrock + "aws: {external_id: e}":                                     "aws.role_arn is missing",
		onBedrock + "aws: {profil: p}":                                          `aws.profil is not a known key; did you mean "profile"?`,
		onBedrock + "aws: {access_key_id: a, secret_access_key: b, profile: p}": "aws.profile cannot go with access_key_id",
		onVertex + "credentials_file: ''":                                       "credentials_file is empty",
		onVertex + "credentials_file: s3cret":                                   "credentials_file cannot be used: the file of credentials cannot be read: no such file",
		onVertex + `credentials_file: '{"private_key": "s3cret"}'`:              "credentials_file holds JSON",
		onVertex + "credentials_file: broken.json":                              "credentials_file cannot be used: the file of credentials is not JSON",
		onVertex + "credentials_file: client.json":                              `credentials_file cannot be used: the file of credentials has no "type"`,
		onVertex + "credentials_file: keyless.json":                             `credentials_file cannot be used: the service account's "private_key"`,
		onAzure + "entra: {client_id: c, client_secret: s3cret}":                "entra.tenant_id is missing",
		onAzure + "entra: {tenant_id: t, client_id: c, client_secret: ''}":      "entra.client_secret is empty",
		onAzure + "entra: {authority: 'http://login.example'}":                  "entra.authority must be a valid URL that starts with https://",
		onAzure + "entra: {}, headers: {Authorization: Bearer s3cret}":          "entra cannot go with an Authorization header",
		onAzure + "entra: true":                                                 "entra must be a mapping",
	} {
		_, err := Parse("f", []byte("providers: [{name: p, "+settings+"}]"))
		if err == nil || !strings.HasPrefix(err.Error(), "f:1: providers[0]."+want) || strings.Contains(err.Error(), "s3cret") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want %s", settings, err, want)
		}
	}
}

func TestAChainAppliesOnlyWhereNothingElseSignsIn(t *testing.T) {
	for settings, want := range map[string]bool{
		onBedrock: true, onVertex: true, onAzure: false, onAzure + "entra: {}": true,
		onBedrock + "api_key: k": false, onVertex + "api_keys: [k]": false, onVertex + "headers: {authorization: Bearer t}": false,
	} {
		equal(t, settings, parse(t, "providers: [{name: p, "+settings+"}]").Providers[0].Credential != nil, want)
	}
}

func TestAReloadKeepsOnlyUnchangedCredentials(t *testing.T) {
	inDirectoryOfKeys(t)
	const file = "providers: [{name: a, " + onVertex + "credentials_file: user.json}, {name: b, " + onBedrock + "}, {name: c, " + onAzure + "entra: {scope: one}}]"
	old := parse(t, file)
	if err := os.WriteFile("user.json", []byte(`{"type": "authorized_user", "refresh_token": "other"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	c := parse(t, strings.Replace(file, "one", "two", 1))
	c.KeepTokensOf(old)
	for i, want := range []bool{false, true, false} {
		equal(t, c.Providers[i].Name, c.Providers[i].Credential == old.Providers[i].Credential, want)
	}
}

func TestCloudsComeFromPairsOfVariables(t *testing.T) {
	inDirectoryOfKeys(t)
	const google = "GOOGLE_CLOUD_PROJECT=p GOOGLE_APPLICATION_CREDENTIALS=user.json"
	for variables, want := range map[string]string{
		"AWS_BEARER_TOKEN_BEDROCK=k AWS_REGION=eu-west-1": "bedrock:eu-west-1",
		google: "vertex:global",
		google + " GOOGLE_CLOUD_LOCATION=europe-west4 GEMINI_API_KEY=k ANTHROPIC_API_KEY=k": "anthropic: gemini: vertex:europe-west4",
		"AWS_REGION=eu-west-1 GOOGLE_CLOUD_PROJECT=p":                                       "demo:",
	} {
		c, err := loadFrom(t, strings.Fields(variables)...)
		if err != nil {
			t.Fatal(err)
		}
		var got, routed []string
		for _, p := range c.Providers {
			got = append(got, p.Name+":"+p.Region)
		}
		for _, m := range resolve(t, c, "auto").Route.Tiers[0].Models {
			if d := m.Deployments[0]; d.Price != nil {
				routed = append(routed, d.Provider.Name+":"+d.Provider.Region)
			}
		}
		equal(t, variables, []string{strings.Join(got, " "), strings.Join(routed, " ")}, []string{want, want})
	}
	for _, v := range []string{"GOOGLE_APPLICATION_CREDENTIALS=absent", "GOOGLE_CLOUD_PROJECT=A/B", "AWS_REGION=a.b"} {
		name, _, _ := strings.Cut(v, "=")
		_, err := loadFrom(t, append(strings.Fields(google+" AWS_BEARER_TOKEN_BEDROCK=k AWS_REGION=us-east-1"), v)...)
		if err == nil || !strings.HasPrefix(err.Error(), "(environment): "+name+" ") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
