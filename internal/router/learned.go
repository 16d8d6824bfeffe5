package router

import (
	"math"
	"strconv"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/router/learned"
)

// PromptOf returns what the learned strategy reads. A tool loop changes none of it. An agent sends the same
// tools with every question, and they would outweigh it, so only weights that were trained with them get them.
func PromptOf(req *chat.Request, withTools bool) learned.Prompt {
	p := learned.Prompt{Question: lastQuestion(req)}
	if withTools {
		p.Tools = req.Tools
	}
	if chat.LeadingSystem(req.Messages) > 0 {
		p.System = req.Messages[0].Parts
	}
	return p
}

// DefaultTiersScore is the tiers score, at the default settings, of a request's question with so many tools.
func DefaultTiersScore(req *chat.Request, tools int) float64 {
	return tiersScore(questionWords(req), tools, config.DefaultToolWeight)
}

// score rates the request by the route's strategy.
func (s *selection) score(route *config.Route) (level int, plan Plan) {
	if route.Weights == nil {
		return scoreTiers(route, s.Request)
	}
	return s.scoreLearned(route)
}

// scoreLearned rates a request by what the strong model is expected to gain on it.
func (s *selection) scoreLearned(route *config.Route) (level int, plan Plan) {
	m := learned.Model{File: route.Weights}
	prompt := PromptOf(s.Request, m.ReadsTools())
	rating := m.Rate(prompt)
	if rating.Unlike() {
		score, cause := tiersScore(rating.Words, len(prompt.Tools), route.ToolWeight), "the text is unlike the training data"
		if !rating.Foreign {
			cause = "the prompt is shorter than nearly all in the training data"
		}
		rating = m.FromTiers(rating, score)
		plan.Reason = cause + ", so the fallback is the tiers score, " + number(score) + ", mapped onto the learned scale; "
	}
	plan.Score = rating.Gain
	weak, strong := s.span(route)
	if spoken := countSpoken(s.Request.Messages); spoken > route.EscalateAfter {
		plan.Reason = strconv.Itoa(spoken) + " messages are more than " + strconv.Itoa(route.EscalateAfter) + ": " + config.TierNames[strong]
		return strong, plan
	}
	bar, verdict := m.Bar(route.Quality, rating), " is below "
	switch {
	case rating.Gain >= bar:
		level, verdict = strong, " is at least "
	// Outcomes say nothing of a middle model, so it only takes from the weak one, which cannot lower the quality.
	case weak < moderate && moderate < strong && len(s.modelsOf(route.Tiers[moderate])) > 0 && rating.Gain >= m.Bar((1+route.Quality)/2, rating):
		level, verdict = moderate, " is a little below "
	default:
		level = weak
	}
	if math.IsInf(bar, 0) {
		plan.Reason += "at quality " + number(route.Quality) + " every request is " + config.TierNames[level]
	} else {
		plan.Reason += "expected gain " + threePlaces(rating.Gain) + verdict + threePlaces(bar) +
			", the bar for this size of prompt at quality " + number(route.Quality) + ": " + config.TierNames[level]
	}
	return level, plan
}

// span returns the lowest and the highest level that have models for the request.
func (s *selection) span(route *config.Route) (lowest, highest int) {
	lowest = complexLevel
	for level, tier := range route.Tiers {
		if len(s.modelsOf(tier)) > 0 {
			lowest, highest = min(lowest, level), level
		}
	}
	return lowest, highest
}

func threePlaces(f float64) string { return strconv.FormatFloat(f, 'f', 3, 64) }
