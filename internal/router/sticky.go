package router

import (
	"slices"
	"time"

	"drover/internal/chat"
	"drover/internal/config"
)

const (
	// faultsToMoveUp is how many invalid replies in a row end a model's hold on a tool loop.
	faultsToMoveUp = 2
	// cacheLife is how long providers keep a prompt, at the least.
	cacheLife = 5 * time.Minute
)

// Previous is the model that wrote a conversation's last reply. The zero value is unknown.
type Previous struct {
	Model string
	// Faults counts its invalid replies in a row.
	Faults int
	// Tokens is how much of the prompt it has had in its cache since At.
	Tokens int
	At     time.Time
}

// stick weighs the conversation's last model against the level that its score gives. It
// returns the level to start from, a model to put first if there is one, and why.
func (s *selection) stick(route *config.Route, level int) (int, *config.Model, string) {
	was, model := s.previousIn(route, level)
	if model == nil {
		return level, nil, ""
	}
	switch _, highest := s.span(route); {
	case inToolLoop(s.Request.Messages) && s.Previous.Faults >= faultsToMoveUp && was < highest:
		return max(level, was+1), nil, model.Name + " keeps making invalid calls, so the tool loop moves up"
	case inToolLoop(s.Request.Messages):
		return was, model, "the tool loop stays on " + model.Name
	case was >= level && s.cheaperWarm(model, route, level):
		return was, model, "with its prompt cached, " + model.Name + " costs less than a switch"
	}
	return level, nil, ""
}

// MoveUp returns the index of the candidate that takes over, within a request,
// from one that has made so many invalid replies in a row. It is -1 if none does.
func (q *Query) MoveUp(candidates []Candidate, last Candidate, faults int) int {
	if faults < faultsToMoveUp || q.Target.Route == nil {
		return -1
	}
	level := func(c Candidate) int {
		return slices.Index(config.TierNames[:], c.Tier)
	}
	return slices.IndexFunc(candidates, func(c Candidate) bool { return last.Tier != "" && level(c) > level(last) && c.Model != last.Model })
}

// previousIn finds the last model in the route, at the level or as near above it as it stands.
func (s *selection) previousIn(route *config.Route, level int) (int, *config.Model) {
	if s.Previous.Model == "" {
		return 0, nil
	}
	for i := range route.Tiers {
		at := (level + i) % len(route.Tiers)
		for _, m := range s.modelsOf(route.Tiers[at]) {
			if m.Name == s.Previous.Model && s.allows(m) {
				return at, m
			}
		}
	}
	return 0, nil
}

func inToolLoop(messages []chat.Message) bool {
	for i := range slices.Backward(messages) {
		if messages[i].Has(chat.ResultPart) || messages[i].Role == chat.Assistant {
			return messages[i].Role != chat.Assistant
		}
	}
	return false
}

// cheaperWarm compares staying on a model that holds the prompt with starting cold on the level's cheapest.
func (s *selection) cheaperWarm(model *config.Model, route *config.Route, level int) bool {
	d := model.Deployments[0]
	if d.Price == nil || s.Now.Sub(s.Previous.At) > cacheLife || s.Previous.Tokens < max(d.Traits.MinCacheTokens, 1) {
		return false
	}
	usage := s.likelyUsage()
	usage.Cached = min(s.Previous.Tokens, usage.Prompt)
	warm := uint64(d.Price.Cost(usage, s.Now))
	for _, tier := range route.Tiers[level:] {
		if models := s.modelsOf(tier); len(models) > 0 {
			return models[0] != model && warm < s.rank(models[0])
		}
	}
	return false
}
