package providers

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// maxStored bounds what is read of a thing that a provider has stored.
const maxStored = 8 << 20

// Stored reads or deletes what a provider's account has stored at a path. It costs nothing, and is tried once.
// The value is absent if the provider has no such thing.
func (c *Client) Stored(ctx context.Context, provider *Provider, apiKey, method, path string, query url.Values) (rawjson.Value, *chat.Error) {
	ctx, cancel := context.WithTimeout(ctx, provider.Timeouts.Idle)
	defer cancel()
	failed := func(format string, args ...any) *chat.Error {
		return redact(chat.Broken("%s failed: %s", provider.Name, fmt.Sprintf(format, args...)), provider)
	}
	req, err := http.NewRequestWithContext(ctx, method, withQuery(provider.BaseURL+path, strings.Trim(provider.Query+"&"+query.Encode(), "&")), nil)
	if err != nil {
		return rawjson.Value{}, failed("its address makes no valid URL")
	}
	resp, err := c.send(req, nil, provider, apiKey)
	provider.discardsToken(req, resp) // The client's next try gets a new one.
	if err != nil {
		return rawjson.Value{}, failed("%v", err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxStored))
	if err != nil {
		return rawjson.Value{}, failed("%v", err)
	}
	body, err := rawjson.Parse(data)
	switch message := body.Get("error").Get("message").String(); {
	case resp.StatusCode == http.StatusNotFound:
		return rawjson.Value{}, nil
	case resp.StatusCode == http.StatusBadRequest:
		return rawjson.Value{}, redact(chat.Errorf(http.StatusBadRequest, "invalid_value", "%.1000s", message), provider)
	case resp.StatusCode != http.StatusOK:
		return rawjson.Value{}, failed("status %d", resp.StatusCode)
	case err != nil:
		return rawjson.Value{}, failed("its reply is not JSON of at most %d MiB", maxStored>>20)
	}
	return body, nil
}

// KeyOf returns the place of an account's key in the pool, or -1.
func (p *Provider) KeyOf(account chat.ProviderAccount) int {
	if account.Provider != p.Name {
		return -1
	}
	return slices.IndexFunc(p.APIKeys, func(key string) bool { return chat.AccountOf(p.Name, key) == account })
}
