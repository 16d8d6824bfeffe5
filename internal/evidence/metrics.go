package evidence

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"drover/internal/router/adaptive"
)

// gaugedTasks bounds the tasks of each route that have series, since clients invent their names.
const gaugedTasks = 10

func taskGauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"route", "task"}, labels...), nil)
}

var (
	runsGauge    = taskGauge("gateway_route_runs", "A task's runs, on all replicas.")
	scoredGauge  = taskGauge("gateway_route_scored_runs", "Those with a score, by where the task's scores come from.", "scoring")
	qualityGauge = taskGauge("gateway_route_quality_kept_ratio", "Quality against the control, with its 95% interval. Absent without enough evidence.", "bound")
	savingGauge  = taskGauge("gateway_route_saving_ratio", "Money saved against the control, with its 95% interval. Absent without enough evidence.", "bound")
	shareGauge   = taskGauge("gateway_route_model_share_ratio", "A candidate's or the baseline's share of new runs.", "model")
	scoreGauge   = taskGauge("gateway_route_model_score", "Its mean score.", "model")
	costGauge    = taskGauge("gateway_route_model_cost_per_run_usd", "Its mean cost of a run.", "model")
)

// Describe is part of prometheus.Collector.
func (s *Store) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{runsGauge, scoredGauge, qualityGauge, savingGauge, shareGauge, scoreGauge, costGauge} {
		out <- desc
	}
}

// Collect gives the figures of each route's busiest tasks, as of the last Refresh.
func (s *Store) Collect(out chan<- prometheus.Metric) {
	busiestFirst := func(a, b *Task) int {
		return cmp.Or(cmp.Compare(b.Summary.Runs, a.Summary.Runs), strings.Compare(a.Name, b.Name))
	}
	gauged := map[string]int{}
	for _, task := range slices.SortedFunc(s.Tasks(), busiestFirst) {
		gauged[task.Route]++
		if gauged[task.Route] <= gaugedTasks {
			task.collect(out)
		}
	}
}

func (t *Task) collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		// A name that is not UTF-8 is no label, and must not spoil the whole scrape.
		metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, append([]string{t.Route, t.Name}, labels...)...)
		if err == nil {
			out <- metric
		}
	}
	gauge(runsGauge, float64(t.Summary.Runs))
	gauge(scoredGauge, float64(t.Summary.Scored), string(t.Summary.Scoring))
	for desc, interval := range map[*prometheus.Desc]*adaptive.Interval{qualityGauge: t.Summary.QualityKept, savingGauge: t.Summary.Saving} {
		if interval != nil {
			gauge(desc, interval.Estimate, "estimate")
			gauge(desc, interval.Low, "low")
			gauge(desc, interval.High, "high")
		}
	}
	for _, m := range t.Summary.Models {
		gauge(shareGauge, m.Share, m.Model)
		if m.Score != nil {
			gauge(scoreGauge, *m.Score, m.Model)
		}
		if m.CostPerRun != nil {
			gauge(costGauge, *m.CostPerRun, m.Model)
		}
	}
}
