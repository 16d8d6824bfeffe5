package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"drover/internal/router/replay"
)

const replayHelp = `Replay recorded runs against the adaptive strategy, which learns only of the model
that it chose. No model is called.

Each of the FILES is a workload, as .jsonl or .jsonl.gz. A line is one piece of work,
with each model's success from 0 to 1 and its cost. Name the models with --baseline
and --models:

  {"runs": {"big": [{"success": 1, "cost": 0.8}], "small": [{"success": 0, "cost": 0.1}]}}

Without those flags, a line has two scores, as "gateway compare" writes them:

  {"weak": 0, "strong": 1}`

// The bounds of a replay's memory.
const maxReplayRuns, maxReplaySeeds = 1_000_000, 10_000

func replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay FILES...",
		Short: "Show what an adaptive route would keep and save on recorded runs",
		Long:  replayHelp,
		Example: `  gateway router replay outcomes.jsonl
  gateway router replay runs.jsonl --baseline big --models small,tiny --feedback 0.2`,
	}
	o, flags := replay.Defaults, cmd.Flags()
	baseline := flags.String("baseline", "", "the model whose quality is to be kept")
	candidates := flags.StringSlice("models", nil, "the candidates")
	cmd.MarkFlagsRequiredTogether("baseline", "models")
	weakPrice := flags.Float64("weak-price", 0.06, "the weak model's price, as a share of the strong one's")
	flags.IntVar(&o.Runs, "runs", o.Runs, "the runs of each replay, drawn from the rows")
	flags.IntVar(&o.Seeds, "seeds", o.Seeds, "the number of replays")
	flags.Uint64Var(&o.FirstSeed, "first-seed", 0, "the first replay's seed, from which the others count up")
	flags.Float64Var(&o.Quality, "quality", o.Quality, "the share of the baseline's score to keep")
	flags.Float64Var(&o.Control, "control", o.Control, "the least share of runs on the baseline")
	flags.Float64Var(&o.Feedback, "feedback", o.Feedback, "the share of runs that the client scores")
	flags.BoolVar(&o.Retry, "retry", false, "try each failed run once more, on the baseline")
	flags.IntVar(&o.Delay, "delay", 0, "the runs that start before a score comes")
	flags.IntVar(&o.Batch, "batch", o.Batch, "the runs that start before the mix is remade")
	flags.Float64Var(&o.Judge, "judge", 0, "the share of runs that a judge scores")
	flags.Float64Var(&o.JudgeError, "judge-error", 0, "how often the judge is wrong")
	flags.IntVar(&o.HalveAt, "halve-at", 0, "halve the leading candidate's success after this many runs")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			return fmt.Errorf("name a file of rows, as in: %s outcomes.jsonl", cmd.CommandPath())
		}
		var models []string
		if flags.Changed("baseline") {
			models = append([]string{*baseline}, *candidates...)
		}
		if err := checkReplay(o, models, *weakPrice); err != nil {
			return err
		}
		var results []replay.Result
		for _, path := range paths {
			w, err := replay.Read(path, models, *weakPrice)
			if err != nil {
				return err
			}
			if w.Skipped > 0 {
				cmd.PrintErrf("%s: %d rows are used, and %d lack one of the models.\n", printable(path), len(w.Rows), w.Skipped)
			}
			results = append(results, replay.Run(w, o))
		}
		if *asJSON {
			return printJSON(cmd, results)
		}
		return printTable(cmd.OutOrStdout(), replayTable(results, o))
	}
	return cmd
}

func checkReplay(o replay.Options, models []string, weakPrice float64) error {
	isShare := func(x float64) bool { return x >= 0 && x <= 1 }
	distinct := len(slices.Compact(slices.Sorted(slices.Values(models))))
	for _, rule := range []struct {
		holds bool
		says  string
	}{
		{distinct == len(models) && distinct != 1, "--models must name at least one model, each once, and not the baseline"},
		{isShare(weakPrice) && weakPrice < 1, "--weak-price must be at least 0 and below 1, such as 0.06"},
		{o.Runs >= 1 && o.Runs <= maxReplayRuns, fmt.Sprint("--runs must be from 1 to ", maxReplayRuns)},
		{o.Seeds >= 1 && o.Seeds <= maxReplaySeeds, fmt.Sprint("--seeds must be from 1 to ", maxReplaySeeds)},
		{isShare(o.Quality) && o.Quality > 0, "--quality must be above 0 and at most 1, such as 0.95"},
		{isShare(o.Control) && o.Control > 0, "--control must be above 0 and at most 1, such as 0.1"},
		{isShare(o.Feedback), "--feedback must be from 0 to 1, such as 0.2"},
		{isShare(o.Judge), "--judge must be from 0 to 1, such as 0.2"},
		{isShare(o.JudgeError), "--judge-error must be from 0 to 1, such as 0.2"},
		{o.JudgeError == 0 || o.Judge > 0, "--judge-error has no effect without --judge"},
		{o.Delay >= 0, "--delay must not be negative"},
		{o.Batch >= 1, "--batch must be at least 1"},
		{o.HalveAt >= 0 && o.HalveAt < o.Runs, "--halve-at must be from 0 to below --runs"},
	} {
		if !rule.holds {
			return errors.New(rule.says)
		}
	}
	return nil
}

func replayTable(results []replay.Result, o replay.Options) [][]string {
	rows := [][]string{{"WORKLOAD", "KEPT", "LEAST", "HELD", "SAVED", "BEST FIXED MIX", "OF THE BEST", "INTERVALS RIGHT"}}
	if o.HalveAt > 0 {
		rows[0] = append(rows[0], "LOST HALF ITS SHARE")
	}
	for _, r := range results {
		var ofBest string
		if r.BestSaving > 0 {
			ofBest = percentage(r.Saved / r.BestSaving)
		}
		row := []string{
			r.Workload, percentage(r.Kept), percentage(r.LeastKept), fmt.Sprintf("%d/%d", r.Held, r.Seeds),
			percentage(r.Saved), percentage(r.BestSaving), ofBest, fmt.Sprintf("%d/%d", r.Covered, r.Intervals),
		}
		switch {
		case r.Reacted > 0:
			row = append(row, fmt.Sprintf("%d/%d, after %d scored runs (at most %d)", r.Reacted, r.Seeds, r.Reaction, r.SlowestReaction))
		case o.HalveAt > 0:
			row = append(row, "never")
		}
		rows = append(rows, row)
	}
	return rows
}
