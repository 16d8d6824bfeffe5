package ledger

import (
	"net/http"
	"time"

	"drover/internal/billing"
)

// The things that are summed. Their order is part of the spool's format.
const (
	requests = iota
	failures
	estimated
	unpriced
	withoutBaseline
	promptTokens
	cachedTokens
	cacheWriteTokens
	completionTokens
	reasoningTokens
	cost
	baselineCost
	routingSaving
	promptCacheSaving
	responseCacheSaving
	latency
	firstToken
	firstTokenRequests
	scored
	scoreSum
	numCounts
)

var countColumns = [numCounts]string{
	requests: "requests", failures: "errors", estimated: "estimated",
	unpriced: "unpriced", withoutBaseline: "without_baseline",
	promptTokens: "prompt_tokens", cachedTokens: "cached_tokens", cacheWriteTokens: "cache_write_tokens",
	completionTokens: "completion_tokens", reasoningTokens: "reasoning_tokens",
	cost: "cost", baselineCost: "baseline_cost", routingSaving: "routing_saving",
	promptCacheSaving: "prompt_cache_saving", responseCacheSaving: "response_cache_saving",
	latency: "latency", firstToken: "first_token", firstTokenRequests: "first_token_requests",
	scored: "scored", scoreSum: "score_sum",
}

// counts is what one or more requests add to the totals.
type counts [numCounts]int64

func countsOf(r *billing.Record) counts {
	if r.Remote != "" { // Only some refused keys are recorded, so their sum would mislead.
		return counts{}
	}
	return counts{
		requests:            1,
		failures:            oneIf(r.Status >= http.StatusBadRequest),
		estimated:           oneIf(r.Estimated),
		unpriced:            oneIf(!r.Cost.Known),
		withoutBaseline:     oneIf(!r.Baseline.Known),
		promptTokens:        int64(r.Usage.Prompt),
		cachedTokens:        int64(r.Cached),
		cacheWriteTokens:    int64(r.CacheWrite),
		completionTokens:    int64(r.Completion),
		reasoningTokens:     int64(r.Reasoning),
		cost:                int64(r.Cost.Amount),
		baselineCost:        int64(r.Baseline.Amount),
		routingSaving:       int64(r.Savings.Routing),
		promptCacheSaving:   int64(r.Savings.PromptCache),
		responseCacheSaving: int64(r.Savings.ResponseCache),
		latency:             time.Duration(r.Latency).Microseconds(),
		firstToken:          time.Duration(r.FirstToken).Microseconds(),
		firstTokenRequests:  oneIf(r.FirstToken > 0),
	}
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

// sums adds up counts under keys.
type sums[K comparable] map[K]*counts

func (s sums[K]) add(key K, c *counts) {
	sum := s[key]
	if sum == nil {
		sum = new(counts)
		s[key] = sum
	}
	for i, n := range c {
		sum[i] += n
	}
}
