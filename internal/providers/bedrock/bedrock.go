// Package bedrock speaks the APIs of Amazon Bedrock: Converse for every model,
// and InvokeModel for Claude's Messages and for embeddings.
package bedrock

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"drover/internal/chat"
	"drover/internal/providers"
)

// RegionURL is the address of the runtime API in a region.
func RegionURL(region string) string { return "https://bedrock-runtime." + region + ".amazonaws.com" }

// modelPath escapes an id, which may be an ARN, as one segment. AWS's SDKs escape its colons too.
func modelPath(id, action string) string {
	return "/model/" + strings.ReplaceAll(url.PathEscape(id), ":", "%3A") + "/" + action
}

// capOutput gives a request without a cap one that has room for reasoning and a long answer. Bedrock takes
// the whole cap, or else the model's largest, from the account's quota when a call arrives.
func capOutput(call *providers.Call) {
	req, traits := *call.Request, &call.Endpoint.Traits
	if req.MaxTokens > 0 {
		return
	}
	req.MaxTokens = chat.DefaultCap
	if req.Reasoning.On() || traits.ThinksByDefault && !req.Reasoning.Off() {
		req.MaxTokens += req.Reasoning.AsBudget()
	}
	req.MaxTokens = min(req.MaxTokens, cmp.Or(traits.MaxOutput, chat.DefaultCap))
	if req.MaxTokens < traits.MaxOutput {
		call.Notes.Note("max_tokens", strconv.Itoa(req.MaxTokens))
	}
	call.Request = &req
}

// ListingURL is the runtime API's only listing. That of models is on another host, which a private endpoint does not reach.
func ListingURL(p *providers.Provider) string { return p.BaseURL + "/async-invoke" }

// CheckListing also passes a caller who may not list, since Bedrock has then accepted the credential.
func CheckListing(status int, header http.Header, body []byte) error {
	if status == http.StatusOK {
		return nil
	}
	e := Refusal(status, header, body)
	if status == http.StatusForbidden && strings.Contains(e.Message, "is not authorized to perform: bedrock:ListAsyncInvokes") {
		return nil
	}
	return errors.New("HTTP " + strconv.Itoa(status) + " " + e.Message)
}
