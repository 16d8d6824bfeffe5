package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"drover/internal/jsonl"
	"drover/internal/router/learned"
	"drover/internal/router/training"
	"drover/internal/router/weights"
	"drover/internal/server/completions"
)

const rowsHelp = `

ROWS are .jsonl or .jsonl.gz files, or directories of them, as "gateway compare"
writes them. Each line holds a prompt, and each model's score from 0 to 1:

  {"messages": [{"role": "user", "content": "What is 17 * 23?"}], "weak": 0, "strong": 1}`

func routerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "router",
		Short:   "Train and evaluate the learned router, and replay the adaptive one",
		Example: "  gateway router train outcomes.jsonl\n  gateway router eval outcomes.jsonl --svg curve.svg",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(trainCommand(), evalCommand(), replayCommand())
	return cmd
}

func trainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "train ROWS...",
		Short: "Train weights for a learned route",
		Long:  "Train weights for a learned route, and report how they do on questions that were held out." + rowsHelp,
		Example: `  gateway router train outcomes.jsonl
  gateway router train outcomes/ --out support.weights --svg support.svg`,
	}
	out := cmd.Flags().StringP("out", "o", "router.weights", "the weights file to write")
	reportOnRows(cmd, func(rows []training.Row, weakPrice float64) (*training.Report, error) {
		model, report, err := training.Train(rows, weakPrice)
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(*out, model.Encode(), 0o644); err != nil {
			return nil, err
		}
		cmd.PrintErrf("Wrote %s. Name it as a learned route's weights.\n", *out)
		return report, nil
	})
	return cmd
}

func evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval ROWS...",
		Short: "Show cost against quality for the learned router, tiers and random routing",
		Long:  "Show cost against quality for the learned router, tiers and random routing. No model is called." + rowsHelp,
		Example: `  gateway router eval outcomes.jsonl --svg curve.svg
  gateway router eval new.jsonl --weights support.weights --weak-price 0.2 --json
  gateway router eval outcomes/ --out-of-fold`,
	}
	weightsPath := cmd.Flags().StringP("weights", "w", "", "the weights file to score (default: the shipped weights)")
	outOfFold := cmd.Flags().Bool("out-of-fold", false, "train on the rows, and rate each with weights that never saw its question")
	unseenSets := cmd.Flags().Bool("unseen-sets", false, "train on the rows, and rate each with weights that never saw its set")
	cmd.MarkFlagsMutuallyExclusive("weights", "out-of-fold", "unseen-sets")
	reportOnRows(cmd, func(rows []training.Row, weakPrice float64) (*training.Report, error) {
		switch {
		case *unseenSets:
			return training.EvaluateUnseenSets(rows, weakPrice)
		case *outOfFold:
			_, report, err := training.Train(rows, weakPrice)
			return report, err
		}
		file, err := weights.Load(*weightsPath)
		if err != nil {
			return nil, err
		}
		return training.Evaluate(&learned.Model{File: file}, rows, weakPrice)
	})
	return cmd
}

// reportOnRows makes a command read the rows in its arguments, and show the report that run makes of them.
func reportOnRows(cmd *cobra.Command, run func(rows []training.Row, weakPrice float64) (*training.Report, error)) {
	weakPrice := cmd.Flags().Float64("weak-price", 0.06, "the weak model's price, as a share of the strong one's")
	svg := cmd.Flags().String("svg", "", "draw the curves in this file")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			return fmt.Errorf("name a file or a directory of rows, as in: %s outcomes.jsonl", cmd.CommandPath())
		}
		if !(*weakPrice >= 0 && *weakPrice < 1) {
			return errors.New("--weak-price must be at least 0 and below 1, such as 0.06")
		}
		if err := spareRows(cmd, paths); err != nil {
			return err
		}
		rows, err := training.Read(completions.Dialect.Decode, paths...)
		if err != nil {
			return err
		}
		report, err := run(rows, *weakPrice)
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd, report)
		} else {
			err = report.Print(cmd.OutOrStdout())
		}
		if err != nil || *svg == "" {
			return err
		}
		return os.WriteFile(*svg, report.SVG(), 0o644)
	}
}

// spareRows refuses to write over rows, which were paid for. Compare's --out names them, so the slip is easy.
func spareRows(cmd *cobra.Command, inputs []string) error {
	for _, name := range []string{"out", "svg"} {
		path, _ := cmd.Flags().GetString(name) // It is empty for a command without the flag.
		if jsonl.Named(path) || path != "" && slices.Contains(inputs, path) {
			return fmt.Errorf("--%s would write over the rows in %s; name another file", name, path)
		}
	}
	return nil
}
