// Package livecheck tries each configured model with one small, real call.
package livecheck

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"drover/internal/access"
	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/dispatch"
	"drover/internal/ratelimit"
	"drover/internal/rawjson"
	"drover/internal/router"
	"drover/internal/server/completions"
	"drover/internal/server/embeddings"
)

const (
	atOnce   = 4
	patience = 2 * time.Minute

	// The cap leaves room for a model that thinks first.
	question = `"stream":true,"max_tokens":2048,"messages":[{"role":"user","content":"What is the weather in Paris? Look it up, and be brief."}]`
	tools    = `"tools":[{"type":"function","function":{"name":"get_weather","description":"Returns the weather in a city.",
		"parameters":{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}}}]`
)

// The kinds of trial.
const (
	toolCall  = "tool call"
	plainChat = "chat"
	embedding = "embedding"
)

// Result is how one deployment did.
type Result struct {
	Model    string `json:"model"`
	Provider string `json:"provider"`
	// Tried is the kind of call, or empty for a model that has no small one, such as an image model.
	Tried   string         `json:"tried"`
	Error   string         `json:"error,omitempty"`
	Latency billing.Millis `json:"latency_ms"`
	Cost    billing.Cost   `json:"cost_usd"`
}

// Run calls every deployment of every model once, with no retry and no fallback.
func Run(ctx context.Context, cfg *config.Config, dispatcher *dispatch.Dispatcher) []Result {
	var deployments []*config.Deployment
	for _, m := range cfg.Models {
		for _, d := range m.Deployments {
			if !slices.Contains(deployments, d) {
				deployments = append(deployments, d)
			}
		}
	}
	results := make([]Result, len(deployments))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, d := range deployments {
		group.Go(func() error { results[i] = try(ctx, dispatcher, d); return nil })
	}
	_ = group.Wait() // Each result keeps its own failure.
	return results
}

func try(ctx context.Context, dispatcher *dispatch.Dispatcher, d *config.Deployment) Result {
	result := Result{Model: d.Model.Name, Provider: d.Provider.Name, Tried: trialFor(&d.Traits), Cost: billing.Known(0)}
	if result.Tried == "" {
		return result
	}
	if d.Price == nil && d.Budgeted() {
		result.Error = "its price is unknown, so it cannot be used under a budget"
		return result
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no whole answer in %s", patience))
	defer cancel()
	bill := billing.NewBill(billing.Record{Time: time.Now()})
	answer, err := dispatcher.Do(ctx, dispatch.Call{
		Request: request(result.Tried), Candidates: []router.Candidate{{Deployment: d}}, Retry: config.Retry{MaxAttempts: 1},
		Caller: access.Principal{Key: &config.Key{Name: "check"}}, Bill: &bill, Progress: unheard{},
	})
	result.Latency, result.Cost = billing.Millis(time.Since(bill.Time)), bill.Cost
	switch {
	case err != nil && ctx.Err() != nil:
		result.Error = context.Cause(ctx).Error()
	case err != nil:
		result.Error = err.Error()
	case result.Tried == toolCall && !callsTheTool(&answer.Reply):
		result.Error = "it answered, but without a valid call of the tool"
	}
	return result
}

func trialFor(traits *chat.Traits) string {
	switch {
	case traits.Cannot(chat.Generate):
		return ""
	case !traits.NoTools:
		return toolCall
	case traits.NoEmbeddings:
		return plainChat
	}
	return embedding
}

func request(trial string) *chat.Request {
	dialect, fields := completions.Dialect, question
	switch trial {
	case toolCall:
		fields += "," + tools
	case embedding:
		dialect, fields = embeddings.Dialect, `"input":"Paris"`
	}
	req, _ := dialect.Decode(rawjson.MustParse(`{"model":"any",` + fields + `}`)) // The bodies are constant, and valid.
	return req
}

func callsTheTool(reply *chat.Reply) bool {
	for _, call := range reply.Calls() {
		var arguments struct{ City string }
		if call.Name == "get_weather" && json.Unmarshal(call.Arguments().Bytes(), &arguments) == nil && arguments.City != "" {
			return true
		}
	}
	return false
}

type unheard struct{}

func (unheard) Attempting(*dispatch.Attempt) {}
func (unheard) Attempted(*dispatch.Attempt)  {}
func (unheard) Refused(ratelimit.Remaining)  {}
