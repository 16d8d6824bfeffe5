package router

import "drover/internal/config"

// addFallbacks follows each model's fallbacks, and before them its context fallbacks if the prompt overflows it.
func (s *selection) addFallbacks() {
	for i := 0; i < len(s.models) && s.Target.Pinned == nil; i++ { // The list grows as fallbacks bring their own.
		m := s.models[i]
		if m.overflows {
			s.addAllowed(m.ContextFallbacks, m.tier)
		}
		s.addAllowed(m.Fallbacks, m.tier)
	}
}

// contextFallbacks returns those that are not candidates yet, since only the provider can judge a close case.
func (s *selection) contextFallbacks() []Candidate {
	s.fitting = nil
	for i := 0; i < len(s.models) && s.Target.Pinned == nil; i++ {
		s.addAllowed(s.models[i].ContextFallbacks, s.models[i].tier)
	}
	for i := range s.fitting {
		s.fitting[i].ForLongPrompt = true
	}
	return s.fitting
}

func (s *selection) addAllowed(models []*config.Model, tier string) {
	for _, m := range models {
		if s.allows(m) {
			s.addModel(m, tier)
		}
	}
}
