package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/config"
	"drover/internal/livecheck"
	"drover/internal/router"
	"drover/internal/traces"
)

type checkReport struct {
	// Valid says that the configuration has no faults, whatever the probes found.
	Valid    bool               `json:"valid"`
	Faults   config.Faults      `json:"faults"`
	Warnings []string           `json:"warnings,omitempty"`
	Probes   []probe            `json:"probes,omitzero"`
	Live     []livecheck.Result `json:"live,omitzero"`
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [FILE]",
		Short: "List every fault in a configuration",
		Long:  "List every fault in a configuration, with its place. The exit status is 1 if there is one, or if a probe or a live call fails.",
		Example: `  gateway check --config gateway.yaml
  gateway check --config gateway.yaml --probe --json
  gateway check --config gateway.yaml --live`,
		Args: fileArgument,
	}
	load, asJSON := configFlag(cmd), jsonFlag(cmd)
	probing := cmd.Flags().Bool("probe", false, "ask each provider for its list of models with each key, which costs nothing")
	live := cmd.Flags().Bool("live", false, "try each model with one small tool call, which its provider bills")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		report := checkReport{Faults: listFaults(append(traces.CheckEnvironment(), err))}
		report.Valid = len(report.Faults) == 0
		if !report.Valid {
			err = report.Faults
		} else {
			report.Warnings = cfg.Warnings()
		}
		if report.Valid && *probing {
			report.Probes = probeAll(cmd.Context(), cfg.Providers)
			err = probeVerdict(report.Probes)
		}
		if report.Valid && *live {
			var failure error
			report.Live, failure = tryModels(cmd, cfg)
			err = errors.Join(err, failure)
		}
		switch {
		case *asJSON:
			return errors.Join(printJSON(cmd, report), err)
		case !report.Valid:
			return err
		}
		printSummary(cmd.OutOrStdout(), cfg, cmd.Flags().Changed("config"))
		return errors.Join(printProbes(cmd.OutOrStdout(), report.Probes), printLive(cmd.OutOrStdout(), report.Live), err)
	}
	return cmd
}

func listFaults(errs []error) config.Faults {
	all := config.Faults{}
	for _, err := range errs {
		if faults, ok := errors.AsType[config.Faults](err); ok {
			all = append(all, faults...)
		} else if err != nil {
			all = append(all, config.Fault{Message: err.Error()})
		}
	}
	return all
}

func printSummary(out io.Writer, cfg *config.Config, fromFile bool) {
	if !fromFile {
		fmt.Fprintln(out, "No file was named, so the environment was checked.")
	}
	fmt.Fprintf(out, "The configuration is valid. Providers: %d, models: %d, routes: %d, keys: %d.\n",
		len(cfg.Providers), len(cfg.Models), len(cfg.Routes), len(cfg.Keys))
	for _, p := range cfg.Providers {
		if !p.Kind.KeyOptional && p.Credential == nil && p.APIKeys[0] == "" && len(p.Headers) == 0 {
			fmt.Fprintf(out, "The provider %q has no api_key, or an empty one.\n", p.Name)
		}
	}
	for _, route := range cfg.Routes {
		printLines(out, describeRoute(route))
	}
	for _, warning := range cfg.Warnings() {
		printLines(out, "Warning: "+warning)
	}
	date, age := cfg.Catalogue.PricesDate(time.Now())
	printLines(out, fmt.Sprintf("The catalogue's prices are of %s. Their age in days: %d.", date, age))
	unpriced := cfg.Unpriced()
	if len(unpriced) > 0 {
		fmt.Fprintln(out, "Each of these has no price, so it cannot be called under a budget; give it price or like, or set unknown_price:")
		printLines(out, "  "+strings.Join(unpriced, "\n  "))
	}
}

// describeRoute says what is known of a route's quality, so that nobody takes a setting for a measurement.
func describeRoute(r *config.Route) string {
	text := fmt.Sprintf("The %s route %q ", r.Strategy, r.Name)
	switch {
	case r.Strategy == config.Adaptive:
		text += fmt.Sprintf("aims to keep %s of the quality of %s with %s. At least %s of its runs are the control, and without scores all stay on the baseline.",
			percent(r.Quality), r.Baseline.Name, strings.Join(router.SettingsOf(r).Candidates, ", "), percent(max(r.Control, 1-r.MaxShare)))
	case r.Measured():
		text += fmt.Sprintf("sends %s of its runs to %s as a control. Its quality is unmeasured until runs have scores.", percent(r.Control), r.Baseline.Name)
	default:
		text += "has no control, so its quality is unmeasured; set control: 0.1, and score its runs."
	}
	if r.Judge == nil {
		return text
	}
	budget := "no budget"
	if b := r.Judge.Budget; b != nil {
		budget = fmt.Sprintf("a budget of $%s (%s)", b.USD, b.Period)
	}
	return text + fmt.Sprintf("\n  Its judge, %s, scores %s of the runs, with %s. It is unchecked until some of those have feedback too.",
		r.Judge.Model.Name, percent(r.Judge.Sample), budget)
}

func percent(share float64) string { return fmt.Sprintf("%.4g%%", 100*share) }
