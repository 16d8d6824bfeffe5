package adaptive

import "math"

// moments are a count, a sum and a sum of squares. As an array, they are short in JSON.
type moments [3]float64

func momentsOf(x float64) moments { return moments{1, x, x * x} }

func (m moments) count() float64 { return m[0] }
func (m moments) sum() float64   { return m[1] }

// empty allows for the rounding that taking a run out again leaves.
func (m moments) empty() bool { return m.count() < 1e-9 }

func (m moments) mean() float64 {
	if m.empty() {
		return 0
	}
	return m.sum() / m.count()
}

func (m moments) variance() float64 {
	if m.empty() {
		return 0
	}
	return max(m[2]/m.count()-m.mean()*m.mean(), 0)
}

func (m moments) plus(other moments, weight float64) moments {
	return moments{m[0] + weight*other[0], m[1] + weight*other[1], m[2] + weight*other[2]}
}

// smoothed adds one failure and one success, so that a few equal scores do not pass for certainty.
func (m moments) smoothed() moments { return m.plus(moments{2, 1, 1}, 1) }

// tally sums up some runs. Tallies add and subtract, which lets a score be replaced and periods merge.
type tally struct {
	Runs     float64 `json:"n,omitempty"`
	Retried  float64 `json:"retried,omitempty"`
	StandIns float64 `json:"stand_ins,omitempty"`
	// Cost is of the priced runs alone.
	Cost     moments `json:"cost,omitzero"`
	Feedback moments `json:"feedback,omitzero"`
	// Judged has all the judge's scores, and Paired those of them whose runs also have feedback.
	Judged moments `json:"judged,omitzero"`
	Paired moments `json:"paired,omitzero"`
	// Over the paired runs: the sums of the feedback, and of its product with the judge's score, and
	// how often the two were on the same side of one half.
	PairedFeedback float64 `json:"y,omitempty"`
	Products       float64 `json:"xy,omitempty"`
	Agreed         float64 `json:"agreed,omitempty"`
}

func tallyOf(r Run) tally {
	t := tally{Runs: 1}
	if r.Retried {
		t.Retried = 1
	}
	if r.InsteadOf != "" {
		t.StandIns = 1
	}
	if !r.Unpriced {
		t.Cost = momentsOf(r.Cost)
	}
	if r.Score != nil {
		t.Feedback = momentsOf(*r.Score)
	}
	if r.JudgeScore != nil {
		t.Judged = momentsOf(*r.JudgeScore)
	}
	if r.Score != nil && r.JudgeScore != nil {
		t.Paired, t.PairedFeedback, t.Products = t.Judged, *r.Score, *r.Score**r.JudgeScore
		if (*r.Score < 0.5) == (*r.JudgeScore < 0.5) {
			t.Agreed = 1
		}
	}
	return t
}

func (t *tally) add(other *tally, weight float64) {
	t.Runs += weight * other.Runs
	t.Retried += weight * other.Retried
	t.StandIns += weight * other.StandIns
	t.Cost = t.Cost.plus(other.Cost, weight)
	t.Feedback = t.Feedback.plus(other.Feedback, weight)
	t.Judged = t.Judged.plus(other.Judged, weight)
	t.Paired = t.Paired.plus(other.Paired, weight)
	t.PairedFeedback += weight * other.PairedFeedback
	t.Products += weight * other.Products
	t.Agreed += weight * other.Agreed
}

func (t *tally) unpriced() float64 { return max(t.Runs-t.Cost.count(), 0) }

// scored counts the runs that have a score of either kind.
func (t *tally) scored() float64 { return t.Feedback.count() + t.Judged.count() - t.Paired.count() }

func whole(count float64) int64 { return int64(math.Round(count)) }
