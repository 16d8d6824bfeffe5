package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/billing"
	"drover/internal/catalogue"
)

type priceComparison struct {
	// Compared counts the models that both price.
	Compared int                    `json:"compared"`
	Data     []catalogue.Difference `json:"data"`
}

func comparePricesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare FILE|URL",
		Short: "List where another source's prices differ from the catalogue's",
		Long:  "List where the standard rates in LiteLLM's price file, or in genai-prices' data.json,\ndiffer from the catalogue's. Nothing is changed.",
		Example: `  gateway prices compare model_prices_and_context_window.json
  gateway prices compare data.json --missing`,
		Args: oneArgument("a file or a URL"),
	}
	load, asJSON := configFlag(cmd), jsonFlag(cmd)
	missing := cmd.Flags().Bool("missing", false, "also list the models that only the other source prices")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		body, name, err := openSource(args[0])
		if err != nil {
			return err
		}
		defer body.Close()
		shared, differences, err := cfg.Catalogue.Compare(body, time.Now().UTC().Format(time.DateOnly))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		differences = slices.DeleteFunc(differences, func(d catalogue.Difference) bool { return !d.Ours.Known && !*missing })
		report := priceComparison{Compared: shared, Data: append([]catalogue.Difference{}, differences...)}
		if *asJSON {
			return printJSON(cmd, report)
		}
		return printComparison(cmd, report)
	}
	return cmd
}

func printComparison(cmd *cobra.Command, report priceComparison) error {
	fmt.Fprintf(cmd.OutOrStdout(), "Models that both price: %d. Differences: %d.\n", report.Compared, len(report.Data))
	if len(report.Data) == 0 {
		return nil
	}
	fmt.Fprint(cmd.OutOrStdout(), "Prices are for a million tokens.\n\n")
	rows := [][]string{{"PROVIDER", "MODEL", "RATE", "OURS", "THEIRS"}}
	for _, d := range report.Data {
		rows = append(rows, []string{d.Provider, printable(d.Model), d.Rate, dollars(d.Ours), dollars(billing.Known(d.Theirs))})
	}
	return printTable(cmd.OutOrStdout(), rows)
}
