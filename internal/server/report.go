package server

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"drover/internal/pipeline"
	"drover/internal/ratelimit"
	"drover/internal/rawjson"
)

// exposedHeaders is what a browser's script may read.
const exposedHeaders = "x-request-id, x-gateway-model, x-gateway-provider, x-gateway-attempts, x-gateway-tier, x-gateway-session, " +
	"x-gateway-adjusted, x-gateway-cache, x-gateway-cost-usd, retry-after, retry-after-ms, x-should-retry, " +
	"x-ratelimit-limit-requests, x-ratelimit-remaining-requests, x-ratelimit-reset-requests, " +
	"x-ratelimit-limit-tokens, x-ratelimit-remaining-tokens, x-ratelimit-reset-tokens"

// setReport says in headers how a request was served.
func setReport(header http.Header, r *pipeline.Report) {
	values := make([]string, 0, 15) // One allocation serves all the headers.
	set := func(name, value string) {
		if value != "" {
			values = append(values, value)
			header[name] = values[len(values)-1 : len(values) : len(values)]
		}
	}
	setBucket := func(a ratelimit.Allowance, limit, remaining, reset string) {
		if a.Limit > 0 {
			set(limit, strconv.Itoa(a.Limit))
			set(remaining, strconv.Itoa(max(a.Remaining, 0)))
			set(reset, a.Reset.Round(time.Millisecond).String())
		}
	}
	set("X-Gateway-Model", r.Model)
	set("X-Gateway-Provider", r.Provider)
	set("X-Gateway-Attempts", strconv.Itoa(r.Attempts))
	set("X-Gateway-Tier", r.Tier)
	set("X-Gateway-Session", r.Session)
	set("X-Gateway-Adjusted", r.Adjusted.String())
	set("X-Gateway-Cache", r.Cache)
	setBucket(r.Limits.Requests, "X-Ratelimit-Limit-Requests", "X-Ratelimit-Remaining-Requests", "X-Ratelimit-Reset-Requests")
	setBucket(r.Limits.Tokens, "X-Ratelimit-Limit-Tokens", "X-Ratelimit-Remaining-Tokens", "X-Ratelimit-Reset-Tokens")
}

// gatewayObject returns the "gateway" object of a reply's last event, or nil if
// the headers said it all and no trace was asked for.
func gatewayObject(sent *pipeline.Report, result *pipeline.Result) []byte {
	r := &result.Report
	if result.Trace == nil && r.Attempts == sent.Attempts && r.Cache == sent.Cache && slices.Equal(r.Adjusted, sent.Adjusted) {
		return nil
	}
	w := new(rawjson.Writer).Object()
	w.Key("model").String(r.Model).Key("provider").String(r.Provider).Key("attempts").Int(r.Attempts)
	if r.Tier != "" {
		w.Key("tier").String(r.Tier)
	}
	if len(r.Adjusted) > 0 {
		w.Key("adjusted").String(r.Adjusted.String())
	}
	if r.Cache != "" {
		w.Key("cache").String(r.Cache)
	}
	if result.Trace != nil {
		w.Key("steps").Raw(result.Trace)
	}
	return w.Key("cost_usd").Literal(result.Ending.Cost).EndObject().Bytes()
}
