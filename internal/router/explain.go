package router

import "drover/internal/billing"

// Explanation is a plan as /v1/route and the route command show it.
type Explanation struct {
	Model    string       `json:"model"`
	Provider string       `json:"provider"`
	Tier     string       `json:"tier"`
	Score    float64      `json:"score"`
	Reason   string       `json:"reason"`
	Tokens   int          `json:"estimated_prompt_tokens"`
	Cost     billing.Cost `json:"estimated_cost_usd"`

	Baseline     string       `json:"baseline"`
	BaselineCost billing.Cost `json:"baseline_cost_usd"`
	Saving       billing.Cost `json:"saving_usd"`
	// Fallbacks lists the other candidates, in the order in which they would be tried.
	Fallbacks []string `json:"fallbacks"`
}

// Explain says where a request would go, and what that saves.
func (plan Plan) Explain(q *Query) Explanation {
	first, baseline := plan.Candidates[0], plan.Baseline
	if baseline == nil {
		baseline, plan.Reason = first.Deployment, "the request names this model"
	}
	e := Explanation{
		Model: first.Model.Name, Provider: first.Provider.Name, Tier: first.Tier, Score: plan.Score, Reason: plan.Reason,
		Tokens: q.Prompt, Cost: q.Estimate(first.Deployment), Baseline: baseline.Model.Name, BaselineCost: q.Estimate(baseline),
		Fallbacks: []string{},
	}
	if e.Cost.Known && e.BaselineCost.Known {
		e.Saving = billing.Known(e.BaselineCost.Amount - e.Cost.Amount)
	}
	for _, next := range plan.Candidates[1:] {
		if !next.LastResort {
			e.Fallbacks = append(e.Fallbacks, next.ID)
		}
	}
	return e
}
