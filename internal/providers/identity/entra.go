package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/tidwall/gjson"

	"drover/internal/providers"
	"drover/internal/providers/azure"
)

// The scopes that OpenAI's and Anthropic's SDKs ask for.
const (
	openAIScope = "https://cognitiveservices.azure.com/.default"
	claudeScope = "https://ai.azure.com/.default"
)

// Entra says how to sign in to Microsoft Entra ID. The zero value is the SDK's chain.
// A ClientID without a secret names a workload identity where the pod has one, and else a managed identity.
type Entra struct {
	TenantID, ClientID, ClientSecret string
	Scope, Authority                 string
}

// Credential signs for Azure. Without a Scope, each API of the resource gets a token of its own.
func (e Entra) Credential() providers.CloudCredential {
	if e.Scope != "" {
		return e.scoped(e.Scope)
	}
	return &resourceTokens{openAI: e.scoped(openAIScope), claude: e.scoped(claudeScope), settings: e}
}

func (e Entra) scoped(scope string) *bearer {
	e.Scope = scope
	return &bearer{tokens: newTokens("Entra ID", e.fetch, e.ClientSecret), settings: e}
}

// resourceTokens is the credential that picks a token by the API that is called.
type resourceTokens struct {
	openAI, claude *bearer
	settings       Entra
}

func (r *resourceTokens) of(req *http.Request) *bearer {
	if azure.CallsClaude(req) {
		return r.claude
	}
	return r.openAI
}

func (r *resourceTokens) Sign(ctx context.Context, req *http.Request, body []byte, provider *providers.Provider, apiKey string) error {
	return r.of(req).Sign(ctx, req, body, provider, apiKey)
}

func (r *resourceTokens) Discard(req *http.Request, resp *http.Response) bool {
	return r.of(req).Discard(req, resp)
}

func (r *resourceTokens) Secrets() []string { return append(r.openAI.Secrets(), r.claude.Secrets()...) }

func (r *resourceTokens) Settings() any { return r.settings }

func (e Entra) fetch(ctx context.Context, previous string) (token, error) {
	credential, err := e.credential()
	if err != nil {
		return token{}, err
	}
	request := policy.TokenRequestOptions{Scopes: []string{e.Scope}}
	got, err := credential.GetToken(ctx, request)
	if err != nil {
		return token{}, entraCause(err)
	}
	if got.Token == previous {
		// A managed identity's tokens are cached for the whole process, and only claims get past that. Azure's CLI refuses them.
		request.Claims = "{}"
		if fresh, err := credential.GetToken(ctx, request); err == nil {
			got = fresh
		}
	}
	return token{value: got.Token, expires: got.ExpiresOn}, nil
}

// credential turns instance discovery off. That asks Microsoft's public cloud
// to vouch for the authority, which here is the operator's own choice.
func (e Entra) credential() (azcore.TokenCredential, error) {
	options := azcore.ClientOptions{
		Cloud: cloud.Configuration{ActiveDirectoryAuthorityHost: e.Authority},
		// The SDK's own waits would outlast a fetch, and a timeout would hide the cause.
		Retry: policy.RetryOptions{MaxRetries: 1, RetryDelay: 200 * time.Millisecond, MaxRetryDelay: time.Second},
	}
	switch {
	case e.ClientSecret != "":
		return azidentity.NewClientSecretCredential(e.TenantID, e.ClientID, e.ClientSecret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
	case e.ClientID == "":
		return azidentity.NewDefaultAzureCredential(
			&azidentity.DefaultAzureCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true, TenantID: e.TenantID})
	case os.Getenv("AZURE_FEDERATED_TOKEN_FILE") != "":
		return azidentity.NewWorkloadIdentityCredential(
			&azidentity.WorkloadIdentityCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true, TenantID: e.TenantID, ClientID: e.ClientID})
	}
	return azidentity.NewManagedIdentityCredential(
		&azidentity.ManagedIdentityCredentialOptions{ClientOptions: options, ID: azidentity.ClientID(e.ClientID)})
}

// entraCause keeps the service's own words out of the SDK's page of text.
func entraCause(err error) error {
	failed, ok := errors.AsType[*azidentity.AuthenticationFailedError](err)
	if !ok || failed.RawResponse == nil {
		return err
	}
	body, _ := runtime.Payload(failed.RawResponse) // The status is enough to go on.
	words := cmp.Or(gjson.GetBytes(body, "error_description").Str, gjson.GetBytes(body, "message").Str, gjson.GetBytes(body, "error").Str)
	return fmt.Errorf("HTTP %d %s", failed.RawResponse.StatusCode, words)
}
