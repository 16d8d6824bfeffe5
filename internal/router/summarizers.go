package router

import (
	"cmp"
	"slices"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
)

// Summarizers returns the places that may summarize a query's history: the
// policy's model, or else the cheapest that the key may use; then the query's own.
func Summarizers(cfg *config.Config, q *Query, plan Plan) []Candidate {
	s := selection{
		Query:   &Query{Request: &chat.Request{}, Key: q.Key, Prompt: q.Prompt, Now: q.Now},
		needs:   needs{priced: q.Budgeted},
		allowed: q.Key.ModelLists(),
	}
	if named, err := cfg.Resolve(q.Policy.SummaryModel); err == nil && named.Model != nil && q.Policy.SummaryModel != "" {
		s.addModel(named.Model, "")
	} else {
		usable := slices.DeleteFunc(slices.Clone(cfg.Models), func(m *config.Model) bool {
			return !writesText(m.Deployments[0]) || !s.allows(m) && !slices.ContainsFunc(plan.Candidates, func(c Candidate) bool { return c.Model == m })
		})
		if len(usable) > 0 {
			s.addModel(slices.MinFunc(usable, func(a, b *config.Model) int { return cmp.Compare(s.rank(a), s.rank(b)) }), "")
		}
	}
	s.addModel(plan.Candidates[0].Model, "")
	return s.fitting
}

// writesText goes by the price, since models for embeddings, speech and images charge for something else than text output.
func writesText(d *config.Deployment) bool {
	if d.Price == nil || d.Traits.Cannot(chat.Generate) {
		return false
	}
	free := d.Price.Rates == billing.Rates{}
	return d.Price.Output > 0 || free && !d.Traits.NoTools // Moderation is free too.
}
