package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/app"
	"drover/internal/config"
	"drover/internal/livecheck"
)

// tryModels calls each model, and fails if any call did.
func tryModels(cmd *cobra.Command, cfg *config.Config) ([]livecheck.Result, error) {
	if len(cfg.Models) == 0 {
		return nil, errors.New("--live has no model to try; list one under models, or in a route")
	}
	pipeline, release := app.Standalone(cmd.ErrOrStderr())
	defer release()
	results, failed := livecheck.Run(cmd.Context(), cfg, pipeline.Dispatcher), 0
	for _, result := range results {
		if result.Error != "" {
			failed++
		}
	}
	if failed > 0 {
		return results, fmt.Errorf("%d of %d live calls failed", failed, len(results))
	}
	return results, nil
}

func printLive(out io.Writer, results []livecheck.Result) error {
	if len(results) == 0 {
		return nil
	}
	rows := [][]string{{"MODEL", "PROVIDER", "TIME", "COST", "RESULT"}}
	for _, r := range results {
		verdict, cost := r.Tried+" ok", "unknown"
		if r.Error != "" {
			verdict = r.Tried + " failed: " + r.Error
		} else if r.Tried == "" {
			verdict = "not tried: it neither chats nor embeds"
		}
		if r.Cost.Known {
			cost = "$" + r.Cost.Amount.String()
		}
		rows = append(rows, []string{r.Model, r.Provider, time.Duration(r.Latency).Round(time.Millisecond).String(), cost, verdict})
	}
	fmt.Fprintln(out)
	return printTable(out, rows)
}
