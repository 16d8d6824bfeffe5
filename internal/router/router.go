// Package router turns a request into the ordered places that may serve it. It does no I/O.
package router

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"drover/internal/access"
	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
)

// Query is a request to be routed.
type Query struct {
	Request *chat.Request
	Target  config.Target
	Key     *config.Key
	// Prompt is the request's estimated input tokens.
	Prompt int
	// Session names the conversation, if the client did.
	Session string
	// Budgeted says that the key, its team or its end users have a budget.
	Budgeted bool
	Policy   config.Policy
	Previous Previous
	// Assigned holds the run's place in the route, and in each route that this leads to.
	Assigned []Assigned
	Now      time.Time

	// sparesToolMedia is set once no candidate has been found that reads the media in the tools' results.
	sparesToolMedia bool
}

// MayCut reports whether a history that is too long will be cut, and not refused.
func (q *Query) MayCut() bool {
	return q.Policy.Context != config.Refuse && !q.Request.Stateful && q.Request.Operation.Converses()
}

// NewQuery resolves the name that a request asks for.
func NewQuery(cfg *config.Config, who access.Principal, req *chat.Request, now time.Time) (*Query, error) {
	target, err := cfg.Resolve(req.Model)
	if err != nil {
		return nil, err
	}
	return &Query{
		Request: req, Target: target, Key: who.Key, Prompt: req.EstimatePrompt(),
		Budgeted: who.Budgeted(), Policy: cfg.PolicyFor(who.Key, target.Route), Now: now,
	}, nil
}

// Candidate is a place that can serve the request.
type Candidate struct {
	*config.Deployment
	// Routed says that a route chose it, and Tier from where, if that route has tiers.
	Routed bool
	Tier   string
	// LastResort marks a weaker model than the request should have, which serves only while the others are down.
	LastResort bool
	// ForLongPrompt marks a context fallback, which serves only once a provider has found the prompt too long.
	ForLongPrompt bool
}

// Plan is the router's answer.
type Plan struct {
	// Candidates is never empty, and starts with the first choice.
	Candidates []Candidate
	// Score, Reason and Baseline are set for a route. A higher score is a harder request.
	Score    float64
	Reason   string
	Baseline *config.Deployment
}

// Choose plans a request, or says why nothing can serve it.
func Choose(q *Query) (Plan, error) {
	plan, err := choose(q)
	if err != nil && !q.sparesToolMedia && (q.Request.Has(chat.ImagePart) || q.Request.Has(chat.DocumentPart)) {
		q.sparesToolMedia = true
		return choose(q)
	}
	return plan, err
}

func choose(q *Query) (Plan, error) {
	if !q.Key.Allows(q.Request.Model, q.Target.Name) {
		return Plan{}, chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed, "the key %q may not use the model %q", q.Key.Name, q.Request.Model)
	}
	s := newSelection(q)
	var plan Plan
	if route := q.Target.Route; route != nil {
		s.refusal = chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed, "the key %q may use no model that %q has for this request", s.Key.Name, route.Name)
		plan = s.addRoute(route)
		plan.Baseline = route.Baseline.Deployments[0]
	} else {
		s.addModel(q.Target.Model, "")
	}
	s.addFallbacks()
	plan.Candidates = slices.Concat(s.fitting, s.tight)
	if len(plan.Candidates) == 0 {
		return Plan{}, s.refusal
	}
	if route := q.Target.Route; route != nil {
		plan.Candidates = append(plan.Candidates, s.lastResorts(route)...)
	}
	plan.Candidates = append(plan.Candidates, s.contextFallbacks()...)
	return plan, nil
}

// selection gathers the candidates for one query.
type selection struct {
	*Query
	needs needs
	// allowed is what the key may use within the route at hand.
	allowed config.ModelLists

	models []tieredModel
	// tight holds the candidates whose window may be too small. They come last.
	fitting, tight []Candidate
	// refusal is why a deployment was left out. Of overflows it keeps the largest window, the one to shorten the prompt to.
	refusal *chat.Error
}

func newSelection(q *Query) selection {
	s := selection{Query: q, needs: needsOf(q), allowed: q.Key.ModelLists()}
	if route := q.Target.Route; route != nil {
		s.allowed = s.allowed.Within(route, true)
	}
	return s
}

type tieredModel struct {
	*config.Model
	tier string
	// overflows says that the prompt is surely too long for one of its deployments.
	overflows bool
}

func (s *selection) allows(m *config.Model) bool { return s.allowed.Allow(m.Name) }

func (s *selection) addModel(m *config.Model, tier string) {
	if slices.ContainsFunc(s.models, func(added tieredModel) bool { return added.Model == m }) {
		return
	}
	s.models = append(s.models, tieredModel{Model: m, tier: tier})
	for _, d := range s.spread(m.Deployments) {
		if pinned := s.Target.Pinned; pinned != nil && (d.Provider != pinned.Provider || d.UpstreamModel != pinned.UpstreamModel) {
			continue
		}
		switch err := s.needs.unmetBy(d); {
		case err != nil:
			if err.Code == chat.CodeContextLength {
				s.models[len(s.models)-1].overflows = true
			}
			if s.refusal == nil || err.Window >= s.refusal.Window {
				s.refusal = err
			}
		case s.Target.Route != nil && !s.needs.fits(&d.Traits):
			s.tight = append(s.tight, Candidate{Deployment: d, Routed: s.Target.Route != nil, Tier: tier})
		default:
			s.fitting = append(s.fitting, Candidate{Deployment: d, Routed: s.Target.Route != nil, Tier: tier})
		}
	}
}

// climb adds a route's tiers from the request's own upward. The lower ones
// serve only when none of those can.
func (s *selection) climb(route *config.Route) Plan {
	level, plan := s.score(route)
	level, first, why := s.stick(route, level)
	if why != "" {
		plan.Reason += "; " + why
	}
	if first != nil {
		s.addModel(first, config.TierNames[level])
	}
	for up := level; up < len(route.Tiers); up++ {
		s.addTier(route, up)
	}
	for down := level - 1; down >= 0 && len(s.fitting) == 0; down-- {
		s.addTier(route, down)
	}
	if len(s.fitting) > 0 && s.fitting[0].Tier != config.TierNames[level] {
		plan.Reason += fmt.Sprintf("; no %s model can serve it, so it goes to %s", config.TierNames[level], s.fitting[0].Tier)
	}
	return plan
}

// lastResorts returns the rest of a route's models that fit the request, the strongest first as far as that is known.
func (s *selection) lastResorts(route *config.Route) []Candidate {
	s.fitting = nil
	s.addEveryModel(route)
	for i := range s.fitting {
		s.fitting[i].LastResort = true
	}
	return s.fitting
}

func (s *selection) addEveryModel(route *config.Route) {
	for level := range slices.Backward(route.Tiers[:]) {
		s.addTier(route, level)
	}
	for _, candidate := range route.Candidates {
		if candidate.Route != nil {
			s.addEveryModel(candidate.Route)
		} else {
			s.addChoice(candidate)
		}
	}
}

func (s *selection) addTier(route *config.Route, level int) {
	s.addAllowed(s.modelsOf(route.Tiers[level]), config.TierNames[level])
}

// modelsOf returns a tier's models for this request, the cheapest first.
func (s *selection) modelsOf(tier config.Tier) []*config.Model {
	models := tier.Models
	if slices.ContainsFunc(tier.WithTools, s.allows) && (s.needs.tools || len(models) == 0) {
		models = tier.WithTools
	}
	if len(models) > 1 {
		models = slices.Clone(models)
		slices.SortStableFunc(models, func(a, b *config.Model) int { return cmp.Compare(s.rank(a), s.rank(b)) })
	}
	return models
}

// rank orders models by cost. An unknown price is never taken for a low one.
func (s *selection) rank(m *config.Model) uint64 {
	if cost := s.Estimate(m.Deployments[0]); cost.Known {
		return uint64(cost.Amount)
	}
	return 1 << 63
}

// The reply's length is a guess: typicalReply, or the client's cap up to longReply.
const (
	typicalReply = 200
	longReply    = 4096
)

// Estimate returns what the request would probably cost on a deployment.
func (q *Query) Estimate(d *config.Deployment) billing.Cost {
	if d.Price == nil {
		return billing.Cost{}
	}
	return billing.Known(d.Price.Cost(q.likelyUsage(), q.Now))
}

func (q *Query) likelyUsage() chat.Usage {
	return chat.Usage{Prompt: q.Prompt, Completion: min(cmp.Or(q.Request.MaxTokens, typicalReply), longReply)}
}
