package providers

import (
	"net/http"
	"regexp"
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// Nothing that a caller writes may decide a target's health, and errors quote the caller freely:
// some even begin with a field's name. So the rules here match a provider's own codes exactly,
// and its sentences from end to end. One set serves every API, because compatible servers relay
// the errors of others.
var (
	accountCodes = []string{
		"invalid_api_key", "account_deactivated", "unsupported_country_region_territory",
		"insufficient_quota", "credit_balance_exhausted", "billing_error", "billing_not_active", "billing_hard_limit_reached",
		"organization_spend_limit_exceeded", "project_spend_limit_exceeded", "organization_usage_limit_exceeded", "enforced_spend_limit_reached",
		"API_KEY_INVALID", "API_KEY_EXPIRED", "API_KEY_SERVICE_BLOCKED", "API_KEY_IP_ADDRESS_BLOCKED", "API_KEY_HTTP_REFERRER_BLOCKED",
		"BILLING_DISABLED", "SERVICE_DISABLED", "CONSUMER_SUSPENDED",
	}
	accountSentences = regexp.MustCompile(`^(invalid x-api-key` +
		`|Your credit balance is too low to access the (\w+ )?API\.( Please go to Plans & Billing to upgrade or purchase credits\.)?` +
		`|You have reached your specified (workspace )?API usage limits?\.( You will regain access on [\d-]+ at [\d:]+ UTC\.)?` +
		`|This organization has been disabled\.` +
		`|API key (not valid|expired)\.( Please (pass a valid|renew the) API key\.)?` +
		`|Your API key was reported as leaked\. Please use another API key\.` +
		`|Incorrect API key provided: [\w*-]+\. You can (find your|obtain an) API key (at|from) https://[\w./-]+)$`)
	dailyQuota = regexp.MustCompile(`^[\w-]*PerDay[\w-]*$`)

	retiredCodes = []string{"model_not_found", "model_not_available", "model_decommissioned", "invalid_model", "DeploymentNotFound"}
	// retiredSentences capture the model's name. Those whose end varies count only with a 404 or 410.
	retiredSentences = []struct {
		whole bool
		*regexp.Regexp
	}{
		{true, regexp.MustCompile(`^(.+) is not a valid model ID$`)},
		{true, regexp.MustCompile(`^Model Not Exist()$`)},
		{false, regexp.MustCompile(`^model: (.+)$`)},
		{false, regexp.MustCompile("^(?:The (?:requested )?model|[Mm]odel) [`'\"]?(.+?)[`'\"]? (?:does not exist|not found|has been de|is no longer)")},
		{false, regexp.MustCompile(`^(?:This model )?models/(\S+) is (?:not found for API version|no longer available)`)},
		{false, regexp.MustCompile("^Publisher Model `[^`]*/models/([^`]+)` (?:was )?not found")},
	}
)

// These rules only ever spare a target, so a caller gains nothing by meeting them.
var (
	// callersResource matches Gemini's 403 for a file or a cache that the request names.
	callersResource = regexp.MustCompile(`^You do not have permission to access the File |^CachedContent not found`)
	// beyondAllowance matches the refusal of one request for its size or its operation, where others would pass.
	beyondAllowance = regexp.MustCompile(`^Request too large for |^This request requires more credits|^You have insufficient permissions for this operation`)
)

// codesOf collects the identifiers that a provider gives an error, and never the text beside them.
func codesOf(detail rawjson.Value) []string {
	details := detail.Get("details")
	codes := []string{
		detail.Get("code").String(), detail.Get("type").String(), details.Get("error_code").String(),
		detail.Get("innererror").Or(detail.Get("inner_error")).Get("code").String(), detail.Get("metadata").Get("error_type").String(),
	}
	for _, entry := range details.Items() {
		codes = append(codes, entry.Get("reason").String())
	}
	return codes
}

func hasCode(detail rawjson.Value, among []string) bool {
	return slices.ContainsFunc(codesOf(detail), func(code string) bool { return slices.Contains(among, code) })
}

// blamesAccount reports whether the provider says, beyond a status, that the key, the credit or the day's quota is at fault.
func blamesAccount(e *chat.Error, detail rawjson.Value) bool {
	return hasCode(detail, accountCodes) || accountSentences.MatchString(e.Message) ||
		e.Status == http.StatusTooManyRequests && spentDailyQuota(detail)
}

// spentDailyQuota reads Google's QuotaFailure.
func spentDailyQuota(detail rawjson.Value) bool {
	for _, entry := range detail.Get("details").Items() {
		for _, violation := range entry.Get("violations").Items() {
			if dailyQuota.MatchString(violation.Get("quotaId").String()) {
				return true
			}
		}
	}
	return false
}

// blamesModel reports whether the provider says that it does not serve a model.
func blamesModel(e *chat.Error, detail rawjson.Value) bool {
	_, said := missingModel(e)
	return (e.Param == "" || e.Param == "model") && (said || hasCode(detail, retiredCodes))
}

// missingModel reports whether the message says that a model is missing, and its name if it gives one.
func missingModel(e *chat.Error) (name string, said bool) {
	gone := e.Status == http.StatusNotFound || e.Status == http.StatusGone || e.Class == chat.Retired
	for _, sentence := range retiredSentences {
		match := sentence.FindStringSubmatch(e.Message)
		if match != nil && (sentence.whole || gone) {
			return match[1], true
		}
	}
	return "", false
}

// discountCaller takes back the blame that a failure owes to what this call's client sent.
func (c *Call) discountCaller(e *chat.Error) {
	switch {
	case e.Class == chat.Retired:
		// A request can name further models: in a provider's own tool, or in a list of fallbacks.
		name, _ := missingModel(e)
		if name != "" && name != c.Endpoint.UpstreamModel {
			e.Class = chat.Final
		}
	case e.Class == chat.Account && e.Status == http.StatusUnauthorized && c.forwardsOptions():
		keyIsNamed := slices.Contains(accountCodes, e.Code) || accountSentences.MatchString(e.Message)
		e.Inconclusive = e.Inconclusive || !keyIsNamed
	}
}

// forwardsOptions reports whether the client's headers or query went along. Some change how a provider authenticates.
func (c *Call) forwardsOptions() bool {
	return c.Native && (len(c.Request.Header) > 0 || c.Request.Query != "")
}
