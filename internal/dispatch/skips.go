package dispatch

import (
	"fmt"
	"slices"
	"time"

	"drover/internal/billing"
	"drover/internal/ratelimit"
)

// noteBenched adds a step for each target ahead of next that is passed over for its health.
func (a *attempts) noteBenched(next *target, untried []*target) {
	for _, t := range a.targets[:slices.Index(a.targets, next)] {
		if t.explained || slices.Contains(untried, t) {
			continue
		}
		if cause := a.health.benchedFor(t, a.caller()); cause != "" {
			a.skip(t, "it is set aside after failing: "+cause)
		}
	}
}

// noteLimited adds a step for each target ahead of the admitted one, which a limit, a budget or a pause held up.
func (a *attempts) noteLimited(untried []*target, hold *ratelimit.Hold) {
	for i, t := range untried[:hold.Index] {
		if !t.explained {
			a.skip(t, hold.Obstacle(i))
		}
	}
}

func (a *attempts) skip(t *target, why string) {
	t.explained = true
	if pool := len(t.Provider.APIKeys); pool > 1 {
		why = fmt.Sprintf("with key %d of %d, %s", t.keyIndex+1, pool, why)
	}
	a.Bill.AddStep(billing.Step{Kind: billing.SkipStep, Model: t.Model.Name, Provider: t.Provider.Name, Detail: why}, time.Now())
}
