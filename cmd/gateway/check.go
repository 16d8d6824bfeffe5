package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"drover/internal/config"
)

type checkReport struct {
	// Valid says that the configuration has no faults, whatever the probes found.
	Valid  bool          `json:"valid"`
	Faults config.Faults `json:"faults"`
	Probes []probe       `json:"probes,omitzero"`
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [FILE]",
		Short: "List every fault in a configuration",
		Long:  "List every fault in a configuration, with its place. The exit status is 1 if there is one, or if a probe fails.",
		Example: `  gateway check --config gateway.yaml
  gateway check --config gateway.yaml --probe --json`,
		Args: cobra.MaximumNArgs(1),
	}
	load, asJSON := configFlag(cmd), jsonFlag(cmd)
	probing := cmd.Flags().Bool("probe", false, "ask each provider for its list of models with each key, which costs nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file := cmd.Flag("config")
		if len(args) == 1 && file.Changed {
			return errors.New("name the file once: as the argument, or with --config")
		} else if len(args) == 1 {
			_ = file.Value.Set(args[0]) // Any text is a valid string.
		}
		cfg, err := load()
		report := checkReport{Valid: err == nil, Faults: config.Faults{}}
		if err != nil && !errors.As(err, &report.Faults) {
			report.Faults = config.Faults{{Message: err.Error()}}
		}
		if report.Valid && *probing {
			report.Probes = probeAll(cmd.Context(), cfg.Providers)
			err = probeVerdict(report.Probes)
		}
		switch {
		case *asJSON:
			return errors.Join(printJSON(cmd, report), err)
		case !report.Valid:
			return err
		}
		printSummary(cmd.OutOrStdout(), cfg, file.Value.String() != "")
		return errors.Join(printProbes(cmd.OutOrStdout(), report.Probes), err)
	}
	return cmd
}

func printSummary(out io.Writer, cfg *config.Config, fromFile bool) {
	if !fromFile {
		fmt.Fprintln(out, "No file was named, so the environment was checked.")
	}
	fmt.Fprintf(out, "The configuration is valid. Providers: %d, models: %d, routes: %d, keys: %d.\n",
		len(cfg.Providers), len(cfg.Models), len(cfg.Routes), len(cfg.Keys))
	for _, m := range cfg.Models {
		for _, d := range m.Deployments {
			if d.Price == nil {
				fmt.Fprintf(out, "The model %q has no price, so keys with a budget cannot call it; give it price or like, or set unknown_price.\n", d.ID)
			}
		}
	}
}
