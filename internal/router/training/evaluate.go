package training

import (
	"slices"

	"drover/internal/config"
	"drover/internal/router/learned"
)

// APGR divides by the gap, so a small set or a small gap stays out of the mean.
const (
	leastSetRows = 100
	leastSetGap  = 0.03
)

var reportedQualities = []float64{0.9, 0.93, 0.95, 0.97, 0.99}

// Report says how a router does on some rows.
type Report struct {
	// Method says which weights rated each row.
	Method string `json:"method"`
	// Seen counts the rows that the weights were trained on, and FellBack those rated by the tiers score.
	Seen      int     `json:"seen_in_training"`
	FellBack  int     `json:"fell_back"`
	WeakPrice float64 `json:"weak_price"`

	Pooled SetReport   `json:"pooled"`
	Sets   []SetReport `json:"sets"`
	// WithinSets is the mean over the sets that count. It is nil if none does.
	WithinSets *APGR `json:"apgr_within_sets"`

	Qualities []QualityReport `json:"qualities"`
	Curves    struct {
		Learned Curve `json:"learned"`
		Tiers   Curve `json:"tiers"`
		Random  Curve `json:"random"`
	} `json:"curves"`
}

// APGR holds each router's average performance gap recovered. Random routing has 0.5.
type APGR struct {
	Learned float64 `json:"learned"`
	Tiers   float64 `json:"tiers"`
}

// SetReport describes one set of rows, or all.
type SetReport struct {
	Name   string  `json:"name"`
	Rows   int     `json:"rows"`
	Weak   float64 `json:"weak"`
	Strong float64 `json:"strong"`
	// APGR is nil where the strong model is no better.
	APGR *APGR `json:"apgr"`
	// Counted says that the set is large enough, and its gap too, to be in the mean.
	Counted bool `json:"counted"`
	// Defaults is what each strategy gives as it comes. It is nil where the strong model never scores.
	Defaults *Defaults `json:"at_defaults"`
}

// Defaults holds what a route of two tiers gives with each strategy's default settings.
type Defaults struct {
	Learned Point `json:"learned"`
	Tiers   Point `json:"tiers"`
}

// QualityReport is what a route's quality setting gives, and what the others save for the same accuracy.
type QualityReport struct {
	Quality float64 `json:"quality"`
	Point
	TiersSaving  float64 `json:"tiers_saving"`
	RandomSaving float64 `json:"random_saving"`
}

// Evaluate rates rows with a model. weakPrice is the weak model's price as a share of the strong one's.
func Evaluate(m *learned.Model, rows []Row, weakPrice float64) (*Report, error) {
	examples, err := examplesOf(rows, m.ReadsTools())
	if err != nil {
		return nil, err
	}
	if err := checkGap(examples); err != nil {
		return nil, err
	}
	ratings := column(examples, func(e *example) learned.Rating { return m.RateFeatures(&e.Features) })
	r := report("with fixed weights", outcomesOf(m, examples, ratings), weakPrice)
	for _, e := range examples {
		if _, seen := slices.BinarySearch(m.Seen, e.fingerprint); seen {
			r.Seen++
		}
	}
	return r, nil
}

func byGain(o outcome) float64  { return o.Gain }
func byTiers(o outcome) float64 { return o.tiers }

func report(method string, outcomes []outcome, weakPrice float64) *Report {
	r := &Report{Method: method, WeakPrice: weakPrice, Pooled: reportSet("pooled", outcomes, weakPrice)}
	for _, o := range outcomes {
		if o.Unlike() {
			r.FellBack++
		}
	}
	r.addSets(outcomes)
	prices := newPricer(outcomes, weakPrice)
	tiers := Curve(column(sweep(outcomes, byTiers), prices.point))
	r.Curves.Learned = Curve(column(sweep(outcomes, outcome.worth), prices.point)).thinned()
	r.Curves.Tiers, r.Curves.Random = tiers.thinned(), Curve{prices.point(tally{}), prices.point(prices.all)}
	for _, quality := range reportedQualities {
		p := prices.point(sentBy(outcomes, clearsBar(quality)))
		r.Qualities = append(r.Qualities, QualityReport{quality, p, tiers.savingAt(p.Kept), r.Curves.Random.savingAt(p.Kept)})
	}
	return r
}

func clearsBar(quality float64) func(outcome) bool {
	return func(o outcome) bool { return o.Gain >= o.judged.Bar(quality, o.Rating) }
}

func sentBy(outcomes []outcome, goesStrong func(outcome) bool) (sent tally) {
	for _, o := range outcomes {
		if goesStrong(o) {
			sent.add(o)
		}
	}
	return sent
}

func (r *Report) addSets(outcomes []outcome) {
	var ours, tiers []float64
	for _, name := range setsOf(examplesIn(outcomes)) {
		set := reportSet(name, slices.DeleteFunc(slices.Clone(outcomes), func(o outcome) bool { return o.set != name }), r.WeakPrice)
		r.Sets = append(r.Sets, set)
		if set.Counted {
			ours, tiers = append(ours, set.APGR.Learned), append(tiers, set.APGR.Tiers)
		}
	}
	if len(ours) > 0 {
		r.WithinSets = &APGR{mean(ours), mean(tiers)}
	}
}

func reportSet(name string, outcomes []outcome, weakPrice float64) SetReport {
	s := SetReport{Name: name, Rows: len(outcomes)}
	s.Weak, s.Strong = accuracies(examplesIn(outcomes))
	if s.Strong-s.Weak > noGap {
		s.APGR = &APGR{apgr(outcomes, byGain), apgr(outcomes, byTiers)}
	}
	s.Counted = s.Rows >= leastSetRows && s.Strong-s.Weak >= leastSetGap
	if s.Strong > 0 {
		prices := newPricer(outcomes, weakPrice)
		s.Defaults = &Defaults{
			Learned: prices.point(sentBy(outcomes, clearsBar(config.DefaultQuality))),
			Tiers:   prices.point(sentBy(outcomes, func(o outcome) bool { return o.tiers >= config.DefaultThreshold })),
		}
	}
	return s
}

func examplesIn(outcomes []outcome) []*example {
	return column(outcomes, func(o outcome) *example { return o.example })
}

func setsOf(examples []*example) []string {
	return slices.Compact(slices.Sorted(slices.Values(column(examples, func(e *example) string { return e.set }))))
}

func accuracies(examples []*example) (weak, strong float64) {
	return mean(column(examples, func(e *example) float64 { return e.weak })), mean(column(examples, func(e *example) float64 { return e.strong }))
}
