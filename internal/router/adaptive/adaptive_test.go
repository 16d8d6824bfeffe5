package adaptive

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// traffic plays runs of models with known success and cost.
type traffic struct {
	Evidence
	Settings
	random        *rand.Rand
	success, cost map[string]float64
	usable        func(candidate string) bool
	// change may alter a run before it is counted.
	change func(*Run)
	// earned is the true score of the runs so far, and ideal what the baseline's would have been.
	earned, ideal float64
}

func newTraffic(seed uint64) *traffic {
	return &traffic{
		Settings: Settings{Baseline: "big", Candidates: []string{"small"}, Quality: 0.95, Control: 0.1, MaxShare: 1},
		random:   rand.New(rand.NewPCG(seed, 0)),
		success:  map[string]float64{"big": 0.9, "small": 0.9, "other": 0.9},
		cost:     map[string]float64{"big": 1, "small": 0.1, "other": 0.5},
		usable:   func(string) bool { return true },
		change:   func(*Run) {},
	}
}

func (tr *traffic) play(runs int) *traffic {
	var mix *Mix
	for i := range runs {
		if i%20 == 0 {
			mix = Decide(&tr.Evidence, tr.Settings)
		}
		r := Run{Assignment: mix.Assign(tr.random.Float64(), tr.usable)}
		r.Cost, r.Score = tr.cost[r.Candidate], tr.draw(tr.success[r.Candidate])
		tr.earned, tr.ideal = tr.earned+tr.success[r.Candidate], tr.ideal+tr.success[tr.Baseline]
		tr.change(&r)
		tr.Add(r)
	}
	return tr
}

func (tr *traffic) draw(success float64) *float64 {
	if tr.random.Float64() < success {
		return new(1.0)
	}
	return new(0.0)
}

func (tr *traffic) wantShare(t *testing.T, choice string, low, high float64) {
	t.Helper()
	if mix := Decide(&tr.Evidence, tr.Settings); mix.Share(choice) < low-1e-9 || mix.Share(choice) > high+1e-9 {
		t.Errorf("after %d runs %s has %.3f, want %g to %g: %s", tr.runs, choice, mix.Share(choice), low, high, mix.Reason)
	}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want it to say %q", got, want)
	}
}

func TestWithNoScoresItStaysOnTheBaselineAndSaysWhy(t *testing.T) {
	tr := newTraffic(1)
	wantText(t, Decide(nil, tr.Settings).Reason, "no run of this task has a score")
	tr.change = func(r *Run) { r.Score = nil }
	s := tr.play(500).Summary(tr.Settings)
	wantText(t, s.Reason, "no run of this task has a score")
	if s.Models[0].Runs != 500 || s.QualityKept != nil || s.Saving != nil || s.Models[0].Score != nil {
		t.Errorf("the summary is %+v", s)
	}
}

func TestTheControlAndMaxShareBoundTheCandidates(t *testing.T) {
	tr := newTraffic(1).play(3000)
	tr.wantShare(t, "small", 0.9, 0.9)
	tr.MaxShare = 0.2
	tr.wantShare(t, "small", 0.2, 0.2)
	tr.MaxShare = 0
	tr.wantShare(t, "big", 1, 1)
}

func TestAUselessCandidateCostsNoMoreThanTheAllowance(t *testing.T) {
	tr := newTraffic(1)
	tr.success["small"] = 0
	for range 60 {
		if tr.play(100); tr.earned < 0.95*tr.ideal-allowance {
			t.Fatalf("after %d runs, %.0f was earned of %.0f", tr.runs, tr.earned, tr.ideal)
		}
	}
}

func TestACandidateThatIsNotShownToBeCheaperIsOnlyProbed(t *testing.T) {
	for name, change := range map[string]func(*Run){
		"dearer":   func(r *Run) { r.Cost = 3 },
		"unpriced": func(r *Run) { r.Cost, r.Unpriced = 0, true },
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTraffic(1)
			tr.change = func(r *Run) {
				if r.Candidate == "small" {
					change(r)
				}
			}
			tr.play(2000).wantShare(t, "small", 0.001, recoveryShare)
			if saving := tr.Summary(tr.Settings).Saving; saving != nil && saving.Estimate > 1e-9 {
				t.Errorf("the saving is %+v", saving)
			}
		})
	}
}

func TestACandidateThatFailsLosesItsShareAndWinsItBack(t *testing.T) {
	tr := newTraffic(1)
	tr.Candidates = []string{"small", "other"}
	tr.play(4000).wantShare(t, "small", 0.7, 0.9)
	tr.success["small"] = 0.45
	tr.play(150).wantShare(t, "small", 0, 0.3)
	tr.play(2000).success["small"] = 0.9
	tr.play(6000).wantShare(t, "small", 0.6, 0.9)
}

func TestAReloadKeepsWhatIsKnownByName(t *testing.T) {
	tr := newTraffic(1).play(3000)
	tr.Candidates = []string{"other", "small"}
	tr.play(500).wantShare(t, "small", 0.6, 0.9)

	tr.Baseline, tr.Candidates, tr.Quality = "other", []string{"big"}, 0.99
	s := tr.play(1000).Summary(tr.Settings)
	tr.wantShare(t, "other", 0.95, 1)
	if retired := s.Models[2]; retired.Model != "small" || retired.Share != 0 || retired.Runs < 2000 || s.QualityKept == nil {
		t.Errorf("the summary is %+v", s)
	}
}

func TestRunsThatACandidateCannotServeDoNotFlatterIt(t *testing.T) {
	tr := newTraffic(1)
	tr.success["small"] = 0.7
	var hard bool
	var earned, ideal float64
	tr.usable = func(string) bool { return !hard }
	tr.change = func(r *Run) {
		if hard {
			r.Score, earned, ideal = tr.draw(0.3), earned+0.3, ideal+0.3
		} else {
			earned, ideal = earned+tr.success[r.Candidate], ideal+0.9
		}
		hard = tr.random.Float64() < 0.5
	}
	if s := tr.play(10_000).Summary(tr.Settings); earned/ideal < 0.945 || s.Models[1].StandIns == 0 {
		t.Errorf("%.3f was kept, and the summary is %+v", earned/ideal, s)
	}
}

func TestFeedbackCorrectsAJudgeThatFavoursTheCandidate(t *testing.T) {
	for feedback, want := range map[float64]Scoring{0: UncheckedJudge, 0.1: CheckedJudge} {
		tr := newTraffic(1)
		tr.success["small"] = 0.6
		tr.change = func(r *Run) {
			r.JudgeScore = r.Score
			if r.Candidate == "small" && tr.random.Float64() < 0.7 {
				r.JudgeScore = new(1.0)
			}
			if tr.random.Float64() >= feedback {
				r.Score = nil
			}
		}
		s, kept := tr.play(10_000).Summary(tr.Settings), tr.earned/tr.ideal
		if s.Scoring != want || (kept >= 0.95) != (want == CheckedJudge) || strings.Contains(s.Status, "unchecked") != (want == UncheckedJudge) {
			t.Errorf("with feedback on %g, %.3f was kept, and the summary is %+v", feedback, kept, s)
		}
	}
}

func TestIntervalsHoldWhenTheWorkAndTheSharesChangeTogether(t *testing.T) {
	const seeds = 60
	covered := 0
	for seed := range uint64(seeds) {
		tr := newTraffic(seed)
		tr.Fixed, tr.Control, tr.success = true, 0.9, map[string]float64{"big": 0.95, "small": 0.9}
		tr.play(1500)
		tr.Control, tr.success = 0.1, map[string]float64{"big": 0.6, "small": 0.4}
		tr.change = func(r *Run) { // Most of the newer scores have yet to come.
			if tr.random.Float64() < 0.6 {
				r.Score = nil
			}
		}
		if kept := tr.play(3000).Summary(tr.Settings).QualityKept; kept.Low <= tr.earned/tr.ideal && tr.earned/tr.ideal <= kept.High {
			covered++
		}
	}
	if covered < seeds*9/10 {
		t.Errorf("%d of %d intervals held the true value", covered, seeds)
	}
}

func TestAFixedRouteIsMeasuredOnlyWithAControl(t *testing.T) {
	tr := newTraffic(1)
	tr.Fixed, tr.Control = true, 0
	s := tr.play(1000).Summary(tr.Settings)
	if wantText(t, s.Status, "no control"); s.QualityKept != nil || s.Saving != nil {
		t.Errorf("the summary is %+v", s)
	}
	tr.Control = 0.5
	wantText(t, tr.play(20).Summary(tr.Settings).Status, "too little evidence")
	s = tr.play(2000).Summary(tr.Settings)
	if wantText(t, s.Status, "leave out 1000 runs"); math.Abs(s.Saving.Estimate-0.45) > 0.03 || math.Abs(s.QualityKept.Estimate-1) > 0.03 {
		t.Errorf("the saving is %+v, and the quality %+v", s.Saving, s.QualityKept)
	}
}

func TestAReplacedScoreCountsOnceHoweverLateItComes(t *testing.T) {
	tr := newTraffic(1)
	failed := Run{Assignment: Assignment{Candidate: "other", Probability: 0.5, Terms: tr.terms()}, Cost: 1, Score: new(0.25)}
	ordinal := tr.Add(failed)
	retried := failed
	retried.Cost, retried.Score, retried.Retried = 3, new(0.75), true
	tr.play(5000).Replace(ordinal, failed, retried)
	got := tr.Report(tr.Settings).History[0].Models[2]
	want := Model{Model: "other", Share: got.Share, Runs: 1, Scored: 1, Score: new(0.75), CostPerRun: new(3.0), Retried: 1}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestEvidenceIsSmallAndDecidesTheSameOnceStored(t *testing.T) {
	for candidates, bytes := range map[int]int{1: 30_000, 4: 30_000, 16: 45_000} {
		tr := newTraffic(1)
		for i := 1; i < candidates; i++ {
			name := fmt.Sprint("a-model-with-a-long-name-", i)
			tr.Candidates, tr.success[name], tr.cost[name] = append(tr.Candidates, name), 0.9, 0.1
		}
		tr.change = func(r *Run) { r.Cost, r.JudgeScore = r.Cost*tr.random.Float64(), tr.draw(0.8) }
		data, err := json.Marshal(&tr.play(10_000).Evidence)
		var stored Evidence
		if err != nil || len(data) > bytes || json.Unmarshal(data, &stored) != nil {
			t.Fatalf("with %d candidates it takes %d bytes: %v", candidates, len(data), err)
		}
		if !reflect.DeepEqual(stored.Report(tr.Settings), tr.Report(tr.Settings)) {
			t.Error("the stored evidence gives another report")
		}
	}
}

func TestStoredEvidenceIsReadOrRefused(t *testing.T) {
	const first = `{"version":1,"periods":[{"first":0,"runs":2,"terms":{"baseline":"big"},"choices":[{"name":"big","n":2,"cost":[2,3,5],"feedback":[1,1,1]}]}]}`
	var e Evidence
	if err := json.Unmarshal([]byte(first), &e); err != nil {
		t.Fatal(err)
	}
	if m := e.Summary(newTraffic(1).Settings).Models[0]; m.Runs != 2 || *m.CostPerRun != 1.5 || *m.Score != 1 {
		t.Errorf("version 1 reads as %+v", m)
	}
	for data, want := range map[string]string{
		`{"version":2,"periods":"new"}`:                  "version 2",
		`{"version":1,"periods":[null]}`:                 "do not follow",
		`{"version":1,"periods":[{"first":5,"runs":1}]}`: "do not follow",
	} {
		wantText(t, fmt.Sprint(json.Unmarshal([]byte(data), &e)), want)
	}
}
