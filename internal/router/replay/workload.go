// Package replay plays recorded runs against the adaptive policy, which learns only of the model that it chose.
package replay

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"drover/internal/jsonl"
	"drover/internal/rawjson"
)

// maxCost keeps sums of squared costs finite.
const maxCost = 1e9

// Outcome is how one model did on one piece of work.
type Outcome struct{ Score, Cost float64 }

// Workload has every model's outcome on the same pieces of work.
type Workload struct {
	Name string
	// Models has the baseline first, and each of the Rows is in its order.
	Models []string
	Rows   [][]Outcome
	// Skipped counts the rows that lacked one of the models.
	Skipped int
}

// Read reads rows with "runs" for the given models, the baseline first. With none, it reads rows
// with "strong" and "weak" scores, whose runs cost 1 and weakPrice.
func Read(path string, models []string, weakPrice float64) (*Workload, error) {
	w, found := &Workload{Name: jsonl.Name(path), Models: models}, map[string]bool{}
	read := func(row rawjson.Value) ([]Outcome, error) { return readRuns(row, models, found) }
	if len(models) == 0 {
		w.Models = []string{"strong", "weak"}
		read = func(row rawjson.Value) ([]Outcome, error) { return readPair(row, weakPrice) }
	}
	err := jsonl.Each(path, func(_ int, row rawjson.Value) error {
		outcomes, err := read(row)
		if len(outcomes) == len(w.Models) {
			w.Rows = append(w.Rows, outcomes)
		} else {
			w.Skipped++
		}
		return err
	})
	missing := slices.IndexFunc(models, func(model string) bool { return !found[model] })
	switch {
	case err != nil:
		return nil, err
	case len(w.Rows)+w.Skipped == 0:
		return nil, fmt.Errorf("%s has no rows", path)
	case missing >= 0:
		return nil, fmt.Errorf("%s has no run of the model %q", path, models[missing])
	case len(w.Rows) == 0:
		return nil, fmt.Errorf("%s has no row with runs of all the models", path)
	}
	if baseline := w.means(false, 0)[0]; baseline.Score == 0 || baseline.Cost == 0 {
		return nil, fmt.Errorf("%s: the baseline never scores or costs nothing, so there is nothing to keep or save", path)
	}
	return w, nil
}

func readPair(row rawjson.Value, weakPrice float64) ([]Outcome, error) {
	if row.Get("runs").Exists() && !row.Get("strong").Exists() {
		return nil, errors.New(`the row has "runs", so name its models with --baseline and --models`)
	}
	strong, err := number(row, "strong", 1)
	if err != nil {
		return nil, err
	}
	weak, err := number(row, "weak", 1)
	return []Outcome{{strong, 1}, {weak, weakPrice}}, err
}

// readRuns returns the first run of each of the models that the row has, and notes them as found.
func readRuns(row rawjson.Value, models []string, found map[string]bool) (outcomes []Outcome, err error) {
	runs := row.Get("runs")
	if runs.Kind() != rawjson.Object {
		return nil, errors.New(`"runs" must be an object with a member for each model; for "weak" and "strong" rows, leave out --baseline and --models`)
	}
	for _, model := range models {
		run := runs.Get(model)
		if run.Kind() == rawjson.Array {
			run = run.Index(0)
		}
		if !run.IsSet() {
			continue
		}
		var o Outcome
		if o.Score, err = number(run, "success", 1); err == nil {
			o.Cost, err = number(run, "cost", maxCost)
		}
		if err != nil {
			return nil, fmt.Errorf("the run of %q: %w", model, err)
		}
		outcomes, found[model] = append(outcomes, o), true
	}
	return outcomes, nil
}

func number(object rawjson.Value, name string, most float64) (float64, error) {
	member := object.Get(name)
	if member.Kind() != rawjson.Number || math.IsNaN(member.Float()) || member.Float() < 0 || member.Float() > most {
		return 0, fmt.Errorf("%q must be a number from 0 to %.0f", name, most)
	}
	return member.Float(), nil
}

// finish returns what comes of a model's first try. A client that retries takes a failure on to the baseline.
func finish(row []Outcome, model int, first Outcome, retry bool) (last Outcome, retried bool) {
	if !retry || model == 0 || first.Score >= 0.5 {
		return first, false
	}
	return Outcome{row[0].Score, first.Cost + row[0].Cost}, true
}

// means returns each model's true mean outcome. Half the first tries of the halved candidate, if it is not 0, score nothing.
func (w *Workload) means(retry bool, halved int) []Outcome {
	means := make([]Outcome, len(w.Models))
	for _, row := range w.Rows {
		for model, first := range row {
			tries := []Outcome{first}
			if model == halved && halved > 0 {
				tries = append(tries, Outcome{Cost: first.Cost})
			}
			for _, try := range tries {
				last, _ := finish(row, model, try, retry)
				means[model].add(last, 1/float64(len(tries)*len(w.Rows)))
			}
		}
	}
	return means
}

func (o *Outcome) add(other Outcome, weight float64) {
	o.Score += weight * other.Score
	o.Cost += weight * other.Cost
}
