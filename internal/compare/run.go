package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"drover/internal/billing"
	"drover/internal/config"
	"drover/internal/pipeline"
)

// mostFailures in a row end a run, so that a wrong key for one model does not waste the money spent on the others.
const mostFailures = 5

// Options says what to compare.
type Options struct {
	Models []string
	// Judge grades the cases that expect nothing. It may be empty.
	Judge string
	Match Match
	// Cap bounds the spend of all calls, the judge's too. Nil is no bound.
	Cap *billing.Money
	// Parallel is the number of cases under way at once.
	Parallel int
}

// Result holds a case's replies, in the order of the models.
type Result struct {
	ID      string   `json:"id"`
	Replies []*Reply `json:"replies"`

	of *Case
}

// Run is one comparison.
type Run struct {
	Options
	cfg      *config.Config
	pipeline *pipeline.Pipeline
	models   []*contender
	judge    *contender

	mu    sync.Mutex
	spent billing.Cost
	// failures counts, for each model, the latest cases that it or its judge failed.
	failures []int
}

// New checks the models. It calls none.
func New(cfg *config.Config, p *pipeline.Pipeline, o Options) (r *Run, err error) {
	r = &Run{Options: o, cfg: cfg, pipeline: p, spent: billing.Known(0), failures: make([]int, len(o.Models))}
	for _, name := range o.Models {
		model, err := newContender(cfg, name, o.Cap)
		if err != nil {
			return nil, err
		}
		r.models = append(r.models, model)
	}
	if o.Judge != "" {
		r.judge, err = newContender(cfg, o.Judge, o.Cap)
	}
	return r, err
}

// Do runs the cases, and passes each to finished, one at a time, with the spend so far.
// An error says why it stopped early. The report then covers the cases that every model finished.
func (r *Run) Do(ctx context.Context, cases []*Case, finished func(*Result, billing.Cost) error) (*Report, error) {
	// A stop starts nothing new, but lets the cases under way finish, since they are paid for.
	group, starting := errgroup.WithContext(ctx)
	group.SetLimit(r.Parallel)
	results := make([]*Result, len(cases))
	for i, c := range cases {
		group.Go(func() (err error) {
			if starting.Err() != nil {
				return context.Cause(starting)
			}
			if results[i], err = r.try(ctx, c); err != nil {
				return err
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			return cmp.Or(finished(results[i], r.spent), r.countFailures(results[i]))
		})
	}
	err := group.Wait()
	return r.report(slices.DeleteFunc(results, func(result *Result) bool { return result == nil }), len(cases), err), err
}

func (r *Run) try(ctx context.Context, c *Case) (*Result, error) {
	result := &Result{ID: c.ID, Replies: make([]*Reply, len(r.models)), of: c}
	var group errgroup.Group
	for i, model := range r.models {
		group.Go(func() (err error) {
			if result.Replies[i], err = r.ask(ctx, model, c); err != nil {
				return err
			}
			return r.grade(ctx, c, result.Replies[i])
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return result, nil
}

func (r *Run) addSpend(cost billing.Cost) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spent = r.spent.Plus(cost)
}

func (r *Run) countFailures(result *Result) (err error) {
	for i, reply := range result.Replies {
		if reply.failure() == "" {
			r.failures[i] = 0
		} else if r.failures[i]++; r.failures[i] >= mostFailures {
			err = fmt.Errorf("%d prompts in a row failed on %s", mostFailures, reply.Model)
		}
	}
	return err
}

// failure says why the call or its grading failed, or is empty.
func (r *Reply) failure() string {
	if r.JudgeError != "" {
		return "the judge failed: " + r.JudgeError
	}
	return r.Error
}
