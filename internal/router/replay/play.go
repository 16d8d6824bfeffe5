package replay

import (
	"math/rand/v2"
	"slices"

	"drover/internal/router/adaptive"
)

// Options describes the route, its client and its judge.
type Options struct {
	Runs, Seeds int
	// FirstSeed is that of the first replay, and the others count up from it.
	FirstSeed        uint64
	Quality, Control float64
	// Feedback is the share of runs that the client scores. With Retry, it takes each failed run on to the baseline.
	Feedback float64
	Retry    bool
	// A score comes Delay runs late, and the mix is remade every Batch runs.
	Delay, Batch int
	// Judge is the share of runs that a judge scores, and JudgeError how often it gives the opposite score.
	Judge, JudgeError float64
	// After HalveAt runs, unless that is 0, the success of the candidate with the largest share halves.
	HalveAt int
}

// Defaults are those of an adaptive route whose client scores every run at once.
var Defaults = Options{Runs: 10_000, Seeds: 20, Quality: 0.95, Control: 0.1, Feedback: 1, Batch: 20}

// player is one replay.
type player struct {
	*Workload
	Options
	random   *rand.Rand
	settings adaptive.Settings
	evidence adaptive.Evidence
	mix      *adaptive.Mix
	// waiting has the runs whose scores have yet to come.
	waiting []lateScore

	// truth has each model's mean outcome, and earned their sum over the runs, as they were chosen.
	truth  []Outcome
	earned Outcome

	halved int
	// halvedShare is what the halved candidate had, and reaction how many scored runs it took to lose half of that.
	halvedShare float64
	reaction    int
	reacted     bool
}

type lateScore struct {
	ordinal          int64
	unscored, scored adaptive.Run
}

func play(w *Workload, o Options, seed uint64) *player {
	p := &player{
		Workload: w, Options: o, random: rand.New(rand.NewPCG(seed, 1)), truth: w.means(o.Retry, 0),
		settings: adaptive.Settings{Baseline: w.Models[0], Candidates: w.Models[1:], Quality: o.Quality, Control: o.Control, MaxShare: 1},
	}
	for run := range o.Runs {
		if run%o.Batch == 0 {
			p.mix = adaptive.Decide(&p.evidence, p.settings)
			p.reacted = p.reacted || p.halved > 0 && p.mix.Share(w.Models[p.halved]) < p.halvedShare/2
		}
		if run == o.HalveAt && run > 0 {
			p.halve()
		}
		p.playRun()
		if len(p.waiting) > o.Delay {
			p.deliverScore()
		}
	}
	return p
}

func (p *player) halve() {
	p.halvedShare = -1
	for i, candidate := range p.settings.Candidates {
		if share := p.mix.Share(candidate); share > p.halvedShare {
			p.halved, p.halvedShare = i+1, share
		}
	}
	p.truth = p.means(p.Retry, p.halved)
}

func (p *player) playRun() {
	assignment := p.mix.Assign(p.random.Float64(), func(string) bool { return true })
	model, row := slices.Index(p.Models, assignment.Candidate), p.Rows[p.random.IntN(len(p.Rows))]
	p.earned.add(p.truth[model], 1)
	first := row[model]
	if model == p.halved && model > 0 && p.chance(0.5) {
		first.Score = 0
	}
	last, retried := finish(row, model, first, p.Retry)
	unscored := adaptive.Run{Assignment: assignment, Cost: last.Cost, Retried: retried}
	scored := unscored
	if p.chance(p.Feedback) {
		scored.Score = &last.Score
	}
	if p.chance(p.Judge) {
		scored.JudgeScore = &last.Score
		if p.chance(p.JudgeError) {
			scored.JudgeScore = new(1 - last.Score)
		}
	}
	p.waiting = append(p.waiting, lateScore{p.evidence.Add(unscored), unscored, scored})
}

func (p *player) deliverScore() {
	late := p.waiting[0]
	p.waiting = p.waiting[1:]
	p.evidence.Replace(late.ordinal, late.unscored, late.scored)
	if p.halved > 0 && !p.reacted && (late.scored.Score != nil || late.scored.JudgeScore != nil) {
		p.reaction++
	}
}

func (p *player) chance(share float64) bool { return p.random.Float64() < share }
