package adaptive

const (
	// With less feedback than this in a task, a judge's scores are taken as they are.
	minFeedback = 20
	// minPairs runs with both scores show how far the judge follows the feedback.
	minPairs = 20
)

// Scoring says where a task's scores come from.
type Scoring string

// The kinds of Scoring.
const (
	Unscored       Scoring = "none"
	ByFeedback     Scoring = "feedback"
	CheckedJudge   Scoring = "checked_judge"
	UncheckedJudge Scoring = "unchecked_judge"
)

func scoringOf(all tally) Scoring {
	switch {
	case all.Feedback.count() < minFeedback && all.Judged.count() > all.Feedback.count():
		return UncheckedJudge
	case all.Paired.count() >= minPairs:
		return CheckedJudge
	case all.Feedback.empty():
		return Unscored
	}
	return ByFeedback
}

// scores returns those that are taken for the truth.
func (s Scoring) scores(t *tally) moments {
	if s == UncheckedJudge {
		return t.Judged
	}
	return t.Feedback
}

// estimate is a mean, and the variance of its error.
type estimate struct{ mean, variance float64 }

// measure estimates the mean score of some runs, without bias.
func (s Scoring) measure(t *tally) estimate { return s.estimate(t, s.scores(t).mean()) }

// predict is measure drawn towards one half, as suits a decision on few scores or none.
func (s Scoring) predict(t *tally) estimate { return s.estimate(t, s.scores(t).smoothed().mean()) }

// estimate uses a checked judge as a control variate (prediction-powered inference): it moves the mean
// of the feedback by how the judge's other runs differ from those with feedback, as far as the two
// kinds of score go together. So a judge adds precision, and neither its errors nor its favourites add bias.
func (s Scoring) estimate(t *tally, mean float64) estimate {
	scores := s.scores(t).smoothed()
	e := estimate{mean, scores.variance() / (scores.count() - 1)}
	unpaired := t.Judged.plus(t.Paired, -1)
	if s != CheckedJudge || t.Paired.count() < minPairs || unpaired.count() < 1 {
		return e
	}
	covariance := (t.Products - t.Paired.mean()*t.PairedFeedback) / t.Paired.count() / scores.count()
	noise := max(t.Judged.smoothed().variance(), t.Paired.variance()) * (1/unpaired.count() + 1/t.Paired.count())
	e.mean = min(max(mean+covariance/noise*(unpaired.mean()-t.Paired.mean()), 0), 1)
	// The runs can tell no more than if all had feedback.
	e.variance = max(e.variance-covariance*covariance/noise, scores.variance()/(t.scored()+1))
	return e
}
