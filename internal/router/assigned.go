package router

import (
	"slices"

	"drover/internal/config"
	"drover/internal/router/adaptive"
)

// Assigned is where one of a route's runs was sent at its start, and why.
type Assigned struct {
	Route     *config.Route
	Candidate config.Target
	Reason    string
}

// BaselineOf returns a route's baseline as one of its choices.
func BaselineOf(route *config.Route) config.Target {
	return config.Target{Name: route.Baseline.Name, Model: route.Baseline}
}

// CandidatesOf lists what a route's runs may be given to instead of its baseline.
// A route that chooses request by request is its own one candidate.
func CandidatesOf(route *config.Route) []config.Target {
	if route.Strategy == config.Adaptive {
		return route.Candidates
	}
	return []config.Target{{Name: route.Name, Route: route}}
}

// ChoiceNamed finds a route's baseline or one of its candidates.
func ChoiceNamed(route *config.Route, name string) (config.Target, bool) {
	for _, candidate := range CandidatesOf(route) {
		if candidate.Name == name {
			return candidate, true
		}
	}
	return BaselineOf(route), name == route.Baseline.Name
}

// SettingsOf returns what the adaptive policy needs to know of a route.
func SettingsOf(route *config.Route) adaptive.Settings {
	settings := adaptive.Settings{
		Baseline: route.Baseline.Name, Quality: route.Quality, Control: route.Control, MaxShare: route.MaxShare,
		Fixed: route.Strategy != config.Adaptive,
	}
	for _, candidate := range CandidatesOf(route) {
		settings.Candidates = append(settings.Candidates, candidate.Name)
	}
	return settings
}

// CanServe reports whether a model or a route, reached through the query's route, has a place for its request.
func (q *Query) CanServe(choice config.Target) bool {
	s := newSelection(q)
	s.addChoice(choice)
	return len(s.fitting) > 0
}

// addRoute adds the candidate to which the run was given, and then those that stand in for it.
func (s *selection) addRoute(route *config.Route) Plan {
	assigned := s.assignedIn(route)
	if assigned.Candidate.Route == route {
		return s.climb(route)
	}
	plan, before := Plan{Reason: assigned.Reason}, len(s.fitting)
	if inner := s.addChoice(assigned.Candidate); inner.Reason != "" {
		plan.Score, plan.Reason = inner.Score, plan.Reason+"; there "+inner.Reason
	}
	// A cheap candidate falls back on the baseline. The reverse would spoil the control, so it is only a last resort.
	served := len(s.fitting) > before
	s.addChoice(BaselineOf(route))
	for _, candidate := range CandidatesOf(route) {
		if len(s.fitting) > before {
			break
		}
		if candidate.Route == route {
			s.climb(route)
		} else {
			s.addChoice(candidate)
		}
	}
	if !served && len(s.fitting) > before {
		plan.Reason += "; it cannot serve this request, which goes to " + s.fitting[before].Model.Name
	}
	return plan
}

// assignedIn stands in for a run where there is none: an adaptive route then keeps to its baseline.
func (s *selection) assignedIn(route *config.Route) Assigned {
	if at := slices.IndexFunc(s.Assigned, func(a Assigned) bool { return a.Route == route }); at >= 0 {
		return s.Assigned[at]
	}
	if route.Strategy == config.Adaptive {
		return Assigned{Candidate: BaselineOf(route), Reason: "outside a run, an adaptive route keeps to its baseline"}
	}
	return Assigned{Candidate: config.Target{Name: route.Name, Route: route}}
}

func (s *selection) addChoice(choice config.Target) Plan {
	if choice.Route == nil {
		if s.allows(choice.Model) {
			s.addModel(choice.Model, s.tierOf(choice.Model))
		}
		return Plan{}
	}
	outer := s.allowed
	defer func() { s.allowed = outer }()
	s.allowed = outer.Within(choice.Route, false)
	return s.addRoute(choice.Route)
}

// tierOf names the highest tier of the query's route that has a model, if any does.
func (s *selection) tierOf(m *config.Model) string {
	for level, tier := range slices.Backward(s.Target.Route.Tiers[:]) {
		if slices.Contains(tier.Models, m) || slices.Contains(tier.WithTools, m) {
			return config.TierNames[level]
		}
	}
	return ""
}
