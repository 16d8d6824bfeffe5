package providers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"drover/internal/chat"
)

const maxModelList = 16 << 20

// Probe asks a provider for its list of models, which costs nothing. The status
// is zero if no answer came. The error holds none of the provider's secrets.
func (c *Client) Probe(ctx context.Context, provider *Provider, apiKey string) (status int, err error) {
	if provider.Kind.Simulation != nil {
		return http.StatusOK, nil
	}
	status, err = c.listModels(ctx, provider, apiKey)
	if err != nil {
		return status, redact(chat.Broken("%v", err), provider)
	}
	return status, nil
}

func (c *Client) listModels(ctx context.Context, provider *Provider, apiKey string) (status int, err error) {
	url := provider.BaseURL + "/models"
	if provider.Kind.ListingURL != nil {
		url = provider.Kind.ListingURL(provider)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, withQuery(url, provider.Query), nil)
	if err != nil {
		return 0, errors.New("base_url makes no valid URL") // The cause quotes the query, which may hold a key.
	}
	maps.Copy(req.Header, provider.Kind.ListingHeader)
	resp, err := c.send(req, nil, provider, apiKey)
	if _, unsigned := errors.AsType[*chat.Error](err); unsigned {
		return http.StatusUnauthorized, err
	}
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxModelList))
	body := gjson.ParseBytes(data)
	switch {
	case err != nil:
	case provider.Kind.CheckListing != nil:
		err = provider.Kind.CheckListing(resp.StatusCode, resp.Header, data)
	case resp.StatusCode != http.StatusOK:
		err = errors.New(strings.TrimSpace(fmt.Sprintf("HTTP %d %s", resp.StatusCode, body.Get("error.message"))))
	case !body.IsArray() && !body.Get("data").Exists() && !body.Get("models").Exists() && !body.Get("publisherModels").Exists():
		err = errors.New("the answer is not a list of models")
	}
	return resp.StatusCode, err
}
