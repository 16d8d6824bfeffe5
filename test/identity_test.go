package test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"drover/test/fake"
	"drover/test/harness"
)

const (
	cognitiveScope = "https://cognitiveservices.azure.com/.default"
	entraClient    = "tenant_id: " + fake.TenantID + ", client_id: " + fake.ClientID
	entraSecret    = entraClient + ", client_secret: " + fake.ClientSecret
	awsKeys        = "access_key_id: " + fake.AccessKeyID + ", secret_access_key: " + fake.SecretAccessKey
	profileARN     = "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/a1b2c3"
)

// cloud is one way to sign in.
type cloud struct {
	// provider holds the provider's settings, and model the upstream's name for the model m.
	provider, model string
	env             []string
	files           map[string]string
	api             harness.Answer
}

func (c cloud) config(url string) string {
	return fmt.Sprintf("providers: [{name: up, base_url: %q, %s}]\nmodels: [{name: m, provider: up, upstream_model: %q}]\n", url, c.provider, c.model)
}

func (c cloud) start(t *testing.T) (*harness.Gateway, *harness.Upstream) {
	t.Helper()
	up := harness.NewUpstream(t, c.api)
	g := harness.New(t, c.env, "--config", "gateway.yaml")
	for name, text := range c.files {
		path := filepath.Join(g.Dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		shell{t: t, dir: g.Dir}.write(name, text)
	}
	g.Configure("%s", c.config(up.URL))
	g.Run()
	return g, up
}

func azureWith(entra *fake.Entra, settings string, env ...string) cloud {
	return cloud{
		provider: "type: azure, entra: {" + settings + "}", model: "gpt-4.1", api: entra.Guard(fake.Azure(fake.Says("Hello"))),
		env: append(env, "AZURE_AUTHORITY_HOST="+entra.URL), files: map[string]string{"token": fake.FederatedToken},
	}
}

func bedrockWith(sts *fake.STS, settings string, env ...string) cloud {
	return cloud{
		provider: "type: bedrock, region: eu-west-1" + settings, model: profileARN, api: sts.Guard(fake.Bedrock(fake.Says("Hello"))),
		env: append(env, "AWS_ENDPOINT_URL_STS="+sts.URL, "AWS_CONFIG_FILE=aws-config"),
		files: map[string]string{"token": fake.FederatedToken, "aws-config": fmt.Sprintf(
			"[profile base]\naws_access_key_id = %s\naws_secret_access_key = %s\n[profile work]\nsource_profile = base\nrole_arn = %s\n"+
				"[profile process]\ncredential_process = cat keys\n", fake.AccessKeyID, fake.SecretAccessKey, fake.RoleARN),
			"keys": `{"Version": 1, "SecretAccessKey": "wrong-secret",}`},
	}
}

func vertexWith(google *fake.GoogleOAuth, settings string, env ...string) cloud {
	return cloud{
		provider: "type: vertex, project: my-project, region: global" + settings, model: "gemini-2.5-flash", api: google.Guard(fake.Vertex(fake.Says("Hello"))),
		env: env, files: map[string]string{
			"sa.json":      "\ufeff" + google.ServiceAccountFile() + "\r\n",
			"other.json":   strings.Replace(google.ServiceAccountFile(), "gateway@", "other@", 1),
			"revoked.json": google.UserFile("1//wrong-secret", ""),
			".config/gcloud/application_default_credentials.json": google.UserFile(fake.RefreshToken, "billed-project"),
		},
	}
}

func greets(g *harness.Gateway) *harness.Reply { return g.Chat(question("m", "Hi", "")) }

func TestCloudTokensAreFetchedOnceKeptOverAReloadAndRenewedWhenRefused(t *testing.T) {
	t.Parallel()
	onAzure := func(scope, settings string, env ...string) func(*testing.T) (cloud, *fake.Tokens) {
		return func(t *testing.T) (cloud, *fake.Tokens) {
			entra := fake.NewEntra(t, scope)
			c := azureWith(entra, strings.ReplaceAll(settings, "URL", entra.URL), env...)
			c.env = append(c.env, "IDENTITY_ENDPOINT="+entra.URL+"/identity")
			if strings.Contains(settings, "authority") {
				c.env = nil
			}
			return c, &entra.Tokens
		}
	}
	onAWS := func(externalID, settings string, env ...string) func(*testing.T) (cloud, *fake.Tokens) {
		return func(t *testing.T) (cloud, *fake.Tokens) {
			sts := fake.NewSTS(t, "eu-west-1", externalID)
			return bedrockWith(sts, settings, env...), &sts.Tokens
		}
	}
	onGoogle := func(settings string, env ...string) func(*testing.T) (cloud, *fake.Tokens) {
		return func(t *testing.T) (cloud, *fake.Tokens) {
			google := fake.NewGoogleOAuth(t)
			c := vertexWith(google, settings, env...)
			if settings == "" && env == nil {
				c.env = []string{"GCE_METADATA_HOST=" + google.MetadataHost}
			}
			return c, &google.Tokens
		}
	}
	const foundry, managed = "https://ai.azure.com/.default", "IDENTITY_HEADER=" + fake.IdentityHeader
	onFoundry := func(t *testing.T) (cloud, *fake.Tokens) {
		entra := fake.NewEntra(t, foundry)
		c := azureWith(entra, entraSecret)
		c.model, c.api = "claude-sonnet-5-5", entra.GuardFoundry(fake.Foundry(fake.Says("Hello")))
		return c, &entra.Tokens
	}
	const tenant, client, federated = "AZURE_TENANT_ID=" + fake.TenantID, "AZURE_CLIENT_ID=" + fake.ClientID, "AZURE_FEDERATED_TOKEN_FILE=token"
	for name, setUp := range map[string]func(*testing.T) (cloud, *fake.Tokens){
		"client secret":              onAzure(foundry, entraSecret+`, authority: "URL", scope: "`+foundry+`"`),
		"Claude's own scope":         onFoundry,
		"workload identity":          onAzure(cognitiveScope, entraClient, federated),
		"managed identity":           onAzure(cognitiveScope, "client_id: "+fake.ClientID, managed),
		"chain to a secret":          onAzure(cognitiveScope, "", tenant, client, "AZURE_CLIENT_SECRET="+fake.ClientSecret),
		"chain to workload identity": onAzure(cognitiveScope, "", tenant, client, federated),
		"chain to managed identity":  onAzure(cognitiveScope, "", managed),
		"assumed role":               onAWS("ticket", ", aws: {"+awsKeys+`, external_id: ticket, role_arn: "`+fake.RoleARN+`"}`),
		"profile":                    onAWS("", ", aws: {profile: work}"),
		"chain to web identity":      onAWS("", "", "AWS_WEB_IDENTITY_TOKEN_FILE=token", "AWS_ROLE_ARN="+fake.RoleARN),
		"service account":            onGoogle(", credentials_file: sa.json"),
		"default service account":    onGoogle("", "GOOGLE_APPLICATION_CREDENTIALS=sa.json"),
		"the machine's account":      onGoogle(""),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, tokens := setUp(t)
			g, _ := c.start(t)
			wantIssued := func(count int, when string) {
				t.Helper()
				if tokens.Issued() != count {
					t.Fatalf("%s, %d tokens were issued, want %d", when, tokens.Issued(), count)
				}
			}
			shell{t, g.Dir, c.env}.configured(0, "check").hides("api_key")
			wantIssued(0, "after a start and a check")

			replies := make([]*harness.Reply, 8)
			var callers sync.WaitGroup
			for i := range replies {
				callers.Go(func() { replies[i] = greets(g) })
			}
			callers.Wait()
			for _, reply := range replies {
				reply.Want(200, "choices.0.message.content", "Hello")
			}
			g.Admin("POST", "/admin/reload", "").Want(200)
			greets(g).Want(200)
			wantIssued(1, "after a burst and a reload")

			tokens.Revoke()
			if text := g.Chat(question("m", "Hi", streamed)).Want(200).Joined("choices.0.delta.content"); text != "Hello" {
				t.Errorf("with a revoked token, the stream said %q", text)
			}
			wantIssued(2, "after a refusal")
		})
	}
}

func TestAWSKeysSignAnARNAsAModelsName(t *testing.T) {
	t.Parallel()
	sts := fake.NewSTS(t, "eu-west-1", "")
	for _, c := range []cloud{
		bedrockWith(sts, ", aws: {"+awsKeys+"}"),
		bedrockWith(sts, "", "AWS_ACCESS_KEY_ID="+fake.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+fake.SecretAccessKey),
	} {
		g, up := c.start(t)
		greets(g).Want(200, "choices.0.message.content", "Hello")
		if path := lastSeen(up).RequestURI; !strings.HasSuffix(path, "application-inference-profile%2Fa1b2c3/converse") {
			t.Errorf("the path is %s", path)
		}
	}
}

func TestAGoogleUsersQuotaProjectIsBilled(t *testing.T) {
	t.Parallel()
	g, up := vertexWith(fake.NewGoogleOAuth(t), "", "HOME=.").start(t)
	greets(g).Want(200)
	if project := lastSeen(up).Header.Get("X-Goog-User-Project"); project != "billed-project" {
		t.Errorf("the quota project is %q", project)
	}
}

func TestOnlyASecondRefusalOfATokenBenchesItsTarget(t *testing.T) {
	t.Parallel()
	entra := fake.NewEntra(t, cognitiveScope)
	quotesToken := func(w http.ResponseWriter, seen *harness.Seen) {
		harness.JSON(401, `{"error":{"message":"no role for `+seen.Header.Get("Authorization")+`"}}`)(w, seen)
	}
	up := harness.NewUpstream(t, quotesToken, isOverloaded, quotesToken)
	g := harness.New(t, nil, "--config", "gateway.yaml")
	configure := func(more string) {
		g.Configure("retry: {max_attempts: 1}\n%s", azureWith(entra, fmt.Sprintf("%s, authority: %q%s", entraSecret, entra.URL, more)).config(up.URL))
	}
	configure("")
	g.Run()
	benched := func() bool { return strings.Contains(g.Admin("GET", "/admin/limits", "").Body, "no role for") }

	greets(g).Want(503)
	if benched() {
		t.Error("one refusal benched the target")
	}
	greets(g).Want(502, "error.message", "up refused the gateway's own account: no role for Bearer [redacted]")
	if len(up.Seen()) != 4 || !benched() {
		t.Errorf("after %d attempts, benched is %t", len(up.Seen()), benched())
	}
	configure(`, scope: "` + cognitiveScope + `"`)
	g.Admin("POST", "/admin/reload", "").Want(200)
	if benched() {
		t.Error("changed settings did not start afresh")
	}
}

func TestAFailedSignInNamesItsCauseAndNoSecret(t *testing.T) {
	t.Parallel()
	entra, sts, google := fake.NewEntra(t, cognitiveScope), fake.NewSTS(t, "eu-west-1", ""), fake.NewGoogleOAuth(t)
	hangs := azureWith(entra, fmt.Sprintf("%s, authority: %q", entraSecret, harness.NewUpstream(t, harness.Until(nil)).URL))
	hangs.provider += ", timeouts: {connect: 100ms}"
	role := `role_arn: "` + fake.RoleARN + `"`
	wrongKeys := "access_key_id: " + fake.AccessKeyID + ", secret_access_key: wrong-secret"
	for cause, c := range map[string]cloud{
		"Entra ID gave no token: HTTP 401 AADSTS7000215":  azureWith(entra, entraClient+", client_secret: a+wrong-secret"),
		"Entra ID gave no token: no answer came in 100ms": hangs,
		"Invalid client secret":                           azureWith(entra, "", "AZURE_TENANT_ID="+fake.TenantID, "AZURE_CLIENT_ID="+fake.ClientID, "AZURE_CLIENT_SECRET=wrong-secret"),
		"the signature does not match":                    bedrockWith(sts, ", aws: {"+wrongKeys+"}"),
		"SignatureDoesNotMatch":                           bedrockWith(sts, ", aws: {"+role+"}", "AWS_ACCESS_KEY_ID="+fake.AccessKeyID, "AWS_SECRET_ACCESS_KEY=x", "AWS_SESSION_TOKEN=wrong-secret"),
		"credential_process failed":                       bedrockWith(sts, ", aws: {profile: process}"),
		"profile, absent":                                 bedrockWith(sts, ", aws: {profile: absent}"),
		"AWS gave no token":                               bedrockWith(sts, ""),
		"Invalid JWT":                                     vertexWith(google, ", credentials_file: other.json"),
		"expired or revoked":                              vertexWith(google, ", credentials_file: revoked.json"),
		"Google gave no token":                            vertexWith(google, ""),
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			g, _ := c.start(t)
			message := greets(g).Want(502).Get("error.message").String()
			if !strings.HasPrefix(message, "up refused the gateway's own account") || !strings.Contains(message, cause) {
				t.Errorf("the error is %q", message)
			}
			shown := message + g.Log() + g.Admin("GET", "/admin/limits", "").Body
			if strings.Contains(shown, "wrong-secret") || strings.Contains(shown, "eyJ") {
				t.Errorf("a secret shows in %s", shown)
			}
		})
	}
}

func TestACloudThatCannotSignInFallsBack(t *testing.T) {
	t.Parallel()
	unused, spare := harness.NewUpstream(t, saysHello), harness.NewUpstream(t, saysHello)
	g := harness.Start(t, `
providers:
  - {name: up, type: azure, base_url: %q, entra: {}}
  - {name: spare, type: compatible, base_url: %q}
models:
  - {name: m, provider: up, fallbacks: [other]}
  - {name: other, provider: spare}`, unused.URL, spare.URL)
	greets(g).Want(200, "header:x-gateway-model", "other")
	if len(unused.Seen()) > 0 {
		t.Error("a request was sent unsigned")
	}
	shell{t: t, dir: g.Dir}.configured(1, "check", "--probe").says("Entra ID gave no token", "check the cloud credentials")
}
