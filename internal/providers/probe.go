package providers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"drover/internal/chat"
	"drover/internal/config"
)

// AnthropicVersion is the version of Anthropic's API that the gateway speaks.
const AnthropicVersion = "2023-06-01"

const maxModelList = 16 << 20

// Probe asks a provider for its list of models, which costs nothing. The status
// is zero if no answer came. The error holds none of the provider's secrets.
func Probe(ctx context.Context, provider *config.Provider, apiKey string) (status int, err error) {
	if provider.Type == config.Demo {
		return http.StatusOK, nil
	}
	if status, err = listModels(ctx, provider, apiKey); err == nil {
		return status, nil
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // The URL's query may hold a key.
	}
	return status, redact(chat.Broken("%v", err), provider)
}

func listModels(ctx context.Context, provider *config.Provider, apiKey string) (status int, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, modelsURL(provider), nil)
	if err != nil {
		return 0, err
	}
	req.Header["User-Agent"] = userAgent
	if provider.Type == config.Anthropic {
		req.Header.Set("Anthropic-Version", AnthropicVersion)
	}
	Authorize(req.Header, provider, apiKey)
	// As in a model call, RoundTrip follows no redirect.
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxModelList))
	body := gjson.ParseBytes(data)
	switch {
	case err != nil:
	case resp.StatusCode != http.StatusOK:
		err = errors.New(strings.TrimSpace(fmt.Sprintf("HTTP %d %s", resp.StatusCode, body.Get("error.message"))))
	case !body.IsArray() && !body.Get("data").Exists() && !body.Get("models").Exists():
		err = errors.New("the answer is not a list of models")
	}
	return resp.StatusCode, err
}

func modelsURL(provider *config.Provider) string {
	base := provider.BaseURL
	if provider.Type == config.Azure && !strings.HasSuffix(base, "/v1") {
		base, _, _ = strings.Cut(base, "/deployments/")
		base = strings.TrimSuffix(base, "/openai") + "/openai"
		if !strings.Contains(provider.Query, "api-version=") {
			base += "/v1"
		}
	}
	return strings.TrimSuffix(base+"/models?"+provider.Query, "?")
}
