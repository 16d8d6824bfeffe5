package config

import (
	"path/filepath"
	"slices"

	"drover/internal/billing"
	"drover/internal/router/weights"
)

const (
	// DefaultToolWeight is what a tool adds to the tiers score.
	DefaultToolWeight = 50
	// DefaultThreshold is the tiers score at which a request is no longer simple.
	DefaultThreshold = 100
	// DefaultQuality is the share of the baseline's quality that a route keeps.
	DefaultQuality = 0.95
)

// Strategy says how a route chooses.
type Strategy string

// The strategies.
const (
	Tiers    Strategy = "tiers"
	Learned  Strategy = "learned"
	Adaptive Strategy = "adaptive"
)

// maxCandidates bounds an adaptive route's models, each of which has to be tried on each task.
const maxCandidates = 16

// Judge is a model that scores a sample of a route's runs.
type Judge struct {
	Model  *Model
	Sample float64
	// Budget is nil for no bound.
	Budget *billing.Budget
	Rubric string
}

// Measured reports whether some of a route's runs go to the baseline by chance, without which its quality is unknown.
func (r *Route) Measured() bool { return r.Control > 0 }

// Models lists all that a route may choose, through other routes too.
func (r *Route) Models() (models []*Model) {
	for _, tier := range r.Tiers {
		models = append(append(models, tier.Models...), tier.WithTools...)
	}
	for _, candidate := range r.Candidates {
		if candidate.Route != nil {
			models = append(models, candidate.Route.Models()...)
		} else {
			models = append(models, candidate.Model)
		}
	}
	if r.Strategy == Adaptive {
		models = append(models, r.Baseline)
	}
	return models
}

func (c *Config) readStrategy(r *Route, n *node) {
	r.Strategy = choice(n.get("strategy"), Tiers, Tiers, Learned, Adaptive)
	r.Quality = n.get("quality").share(DefaultQuality, "0.95")
	r.MaxShare = n.get("max_share").number(1)
	r.Judge = c.readJudge(n.get("judge"))
	if r.MaxShare > 1 {
		n.get("max_share").mustBe("from 0 to 1, such as 0.2")
	}
	onlyFor := func(strategy Strategy, key string) {
		if n.get(key).given() && r.Strategy != strategy {
			n.get(key).advise("add strategy: "+string(strategy), "has no effect on a %s route", r.Strategy)
		}
	}
	onlyFor(Learned, "weights")
	onlyFor(Adaptive, "models")
	onlyFor(Adaptive, "max_share")
	if r.Strategy == Adaptive {
		if tiers := n.get("tiers"); tiers.given() {
			tiers.advise("list the candidates under models", "has no effect on an adaptive route")
		}
		r.Control = n.get("control").share(0.1, "0.1")
		r.Baseline = c.readModelName(n.get("baseline").required("the model whose quality is to be kept"))
		return
	}
	r.Control = n.get("control").number(0)
	if r.Control > 1 {
		n.get("control").mustBe("from 0 to 1, such as 0.1")
	}
	c.readTiers(r, n)
	if r.Strategy == Learned {
		r.Weights = readWeights(n.get("weights"))
	}
}

// share reads a fraction above 0.
func (n *node) share(fallback float64, example string) float64 {
	share := n.number(fallback)
	if share == 0 || share > 1 {
		n.mustBe("above 0 and at most 1, such as " + example)
	}
	return share
}

func (c *Config) readTiers(r *Route, n *node) {
	tiers := n.get("tiers").required("at least complex: {models: [NAME]}")
	for i, name := range TierNames {
		tier := tiers.get(name)
		r.Tiers[i] = Tier{each(tier.get("models"), c.readModelName), each(tier.get("with_tools"), c.readModelName)}
		if models := slices.Concat(r.Tiers[i].Models, r.Tiers[i].WithTools); len(models) > 0 {
			r.Baseline = models[0]
		}
	}
	if r.Baseline == nil {
		tiers.advise("write complex: {models: [NAME]}", "has no models")
	}
	if baseline := n.get("baseline"); baseline.given() {
		r.Baseline = c.readModelName(baseline)
	}
}

// readWeights loads a learned route's weights now, so that a bad file is a fault of the configuration.
func readWeights(n *node) *weights.File {
	path := n.filePath()
	if path != "" && !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(n.doc.file), path)
	}
	file, err := weights.Load(path)
	if err != nil {
		n.fail("cannot be loaded: %v", err)
	}
	return file
}

func (c *Config) readJudge(n *node) *Judge {
	if !n.present() {
		return nil
	}
	j := &Judge{
		Model:  c.readModelName(n.get("model").required("the model that reads the runs")),
		Sample: n.get("sample").share(0.2, "0.2"),
		Budget: readBudget(n.get("budget")),
		Rubric: n.get("rubric").text(),
	}
	if j.Budget != nil && slices.ContainsFunc(j.Model.Deployments, func(d *Deployment) bool { return d.Price == nil }) {
		n.get("model").advise("give it a price", "has no known price, so the judge's budget cannot hold")
	}
	return j
}

// readCandidates runs once every route has its name, since a candidate may be a later one.
func (c *Config) readCandidates(r *Route, n *node) {
	list := n.get("models").required("the models or routes that may stand in for the baseline")
	for _, item := range list.items() {
		target := c.readTarget(item)
		switch {
		case target.Route != nil && target.Route.leadsTo(r):
			item.fail("names the route %q, which leads back to this one", target.Name)
		case target == Target{}, target.Model == r.Baseline, slices.Contains(r.Candidates, target):
		default:
			r.Candidates = append(r.Candidates, target)
		}
	}
	if len(r.Candidates) == 0 || len(r.Candidates) > maxCandidates {
		list.fail("must name from 1 to %d models or routes other than the baseline", maxCandidates)
	}
}

func (r *Route) leadsTo(other *Route) bool {
	return r == other || slices.ContainsFunc(r.Candidates, func(t Target) bool { return t.Route != nil && t.Route.leadsTo(other) })
}
