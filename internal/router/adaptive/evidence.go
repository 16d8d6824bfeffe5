package adaptive

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"
)

const (
	evidenceVersion = 1

	// A period starts with periodRuns, and merges with a neighbour as it ages. So the recent past is
	// seen sharply, and all of it fits in maxPeriods, or as few as minPeriods if they have over maxTallies.
	periodRuns = 25
	minPeriods = 12
	maxPeriods = 28
	maxTallies = 104
)

// Evidence is what is known of one task. It is stored as JSON. Its zero value knows nothing.
type Evidence struct {
	runs    int64
	periods []*period
}

// period holds consecutive runs.
type period struct {
	// First is the ordinal of its first run.
	First   int64     `json:"first"`
	Runs    int64     `json:"runs"`
	Started time.Time `json:"started"`
	Terms   Terms     `json:"terms"`
	// Choices is in the order in which they were first drawn.
	Choices []choiceTally `json:"choices"`
	// Control has the baseline's runs again, each weighted by the inverse of its probability, so that
	// they stand for all runs however the shares changed. SquaredWeights tells how much that costs in precision.
	Control        tally   `json:"control"`
	SquaredWeights float64 `json:"squared_weights"`
}

type choiceTally struct {
	Name string `json:"name"`
	tally
}

// Add counts a new run, and returns its ordinal, by which Replace finds it again.
func (e *Evidence) Add(r Run) (ordinal int64) {
	last := len(e.periods) - 1
	if last < 0 || e.periods[last].Runs >= periodRuns || e.periods[last].Terms != r.Terms {
		e.compact()
		e.periods = append(e.periods, &period{First: e.runs, Started: r.Started.UTC().Truncate(time.Second), Terms: r.Terms})
	}
	p := e.periods[len(e.periods)-1]
	p.count(r, 1)
	p.Runs++
	e.runs++
	return e.runs - 1
}

// Replace counts a run as it is now, in place of what Add or Replace was last given.
func (e *Evidence) Replace(ordinal int64, before, now Run) {
	if ordinal < 0 || ordinal >= e.runs {
		return
	}
	p := e.periods[sort.Search(len(e.periods), func(i int) bool { return e.periods[i].First > ordinal })-1]
	p.count(before, -1)
	p.count(now, 1)
}

// count puts a run in with a sign of 1, and takes it out with -1.
func (p *period) count(r Run, sign float64) {
	t := tallyOf(r)
	p.add(r.drawn(), &t, sign)
	if r.drawn() == r.Terms.Baseline && r.Terms.Controlled && r.Probability > 0 {
		p.Control.add(&t, sign/r.Probability)
		p.SquaredWeights += sign / (r.Probability * r.Probability)
	}
}

func (p *period) add(choice string, t *tally, weight float64) {
	at := p.index(choice)
	if at < 0 {
		at, p.Choices = len(p.Choices), append(p.Choices, choiceTally{Name: choice})
	}
	p.Choices[at].add(t, weight)
}

func (p *period) index(choice string) int {
	for i := range p.Choices {
		if p.Choices[i].Name == choice {
			return i
		}
	}
	return -1
}

// of returns a choice's tally, which is only to be read.
func (p *period) of(choice string) *tally {
	if at := p.index(choice); at >= 0 {
		return &p.Choices[at].tally
	}
	return &noRuns
}

var noRuns tally

func (p *period) total() (all tally) {
	for i := range p.Choices {
		all.add(&p.Choices[i].tally, 1)
	}
	return all
}

// absorb adds the runs of the period that follows.
func (p *period) absorb(next *period) {
	p.Runs += next.Runs
	p.Terms = next.Terms
	p.Control.add(&next.Control, 1)
	p.SquaredWeights += next.SquaredWeights
	for i := range next.Choices {
		p.add(next.Choices[i].Name, &next.Choices[i].tally, 1)
	}
}

func merged(periods []*period) *period {
	all := new(period)
	for _, p := range periods {
		all.absorb(p)
	}
	return all
}

// compact makes room for a period, by merging the neighbours that are smallest for their age.
func (e *Evidence) compact() {
	for len(e.periods) >= minPeriods && (len(e.periods) >= maxPeriods || e.tallies() > maxTallies) {
		best, least := 0, math.Inf(1)
		for i, p := range e.periods[:len(e.periods)-1] {
			next := e.periods[i+1]
			size := float64(p.Runs+next.Runs) / float64(e.runs-p.First) // At most 1.
			if p.Terms != next.Terms {
				size += 0.5
			}
			if size < least {
				best, least = i, size
			}
		}
		e.periods[best].absorb(e.periods[best+1])
		e.periods = slices.Delete(e.periods, best+1, best+2)
	}
}

func (e *Evidence) tallies() (n int) {
	for _, p := range e.periods {
		n += 1 + len(p.Choices)
	}
	return n
}

// weight halves for every halfLife runs that have started since the middle of a period.
func (e *Evidence) weight(p *period, halfLife float64) float64 {
	return math.Exp2(-float64(e.runs-p.First-p.Runs/2) / halfLife)
}

type storedEvidence struct {
	Version int       `json:"version"`
	Periods []*period `json:"periods"`
}

// MarshalJSON writes the evidence with its version.
func (e *Evidence) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedEvidence{evidenceVersion, e.periods})
}

// UnmarshalJSON refuses a newer gateway's evidence, which it could only misread.
func (e *Evidence) UnmarshalJSON(data []byte) error {
	var stored storedEvidence
	err := json.Unmarshal(data, &stored)
	if stored.Version > evidenceVersion {
		return fmt.Errorf("it has version %d, and this gateway reads up to %d", stored.Version, evidenceVersion)
	}
	if err != nil {
		return err
	}
	var runs int64
	for _, p := range stored.Periods {
		if p == nil || p.First != runs || p.Runs <= 0 {
			return errors.New("its periods do not follow each other")
		}
		runs += p.Runs
	}
	*e = Evidence{runs, stored.Periods}
	return nil
}
