package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"drover/internal/billing"
	"drover/internal/catalogue"
)

// priceRow is a model's standard rates, in USD for a million tokens.
type priceRow struct {
	Provider      string       `json:"provider"`
	Model         string       `json:"model"`
	Input         billing.Cost `json:"input"`
	CachedInput   billing.Cost `json:"cached_input"`
	CacheWrite    billing.Cost `json:"cache_write"`
	Output        billing.Cost `json:"output"`
	ContextWindow int          `json:"context_window"`
	Per           billing.Fees `json:"per,omitzero"`
	Notes         []string     `json:"notes,omitempty"`
}

type priceList struct {
	Date    string     `json:"date"`
	Updated string     `json:"updated,omitempty"`
	Source  string     `json:"source,omitempty"`
	Data    []priceRow `json:"data"`
}

func pricesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prices [TEXT]",
		Short: "Show the catalogue's prices, compare them or update them",
		Long:  "Show the catalogue's prices, for the models whose provider/model contains TEXT.\nA price in the configuration overrides the one shown.",
		Example: `  gateway prices claude
  gateway prices openai/ --json
  gateway prices update https://models.dev/api.json`,
		Args: cobra.MaximumNArgs(1),
	}
	load, asJSON := configFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		text := strings.Join(args, "")
		list := listPrices(cfg.Catalogue, text)
		switch {
		case len(list.Data) == 0:
			return fmt.Errorf("no model in the catalogue has %q in its name", text)
		case *asJSON:
			return printJSON(cmd, list)
		}
		return printPrices(cmd, list)
	}
	cmd.AddCommand(updatePricesCommand(), comparePricesCommand())
	return cmd
}

func listPrices(c *catalogue.Catalogue, text string) priceList {
	list := priceList{Date: c.Date}
	if c.Update != nil {
		list.Updated, list.Source = c.Update.Date, c.Update.Source
	}
	for _, vendor := range c.Vendors {
		for _, id := range vendor.Models() {
			if strings.Contains(strings.ToLower(vendor.Name+"/"+id), strings.ToLower(text)) {
				list.Data = append(list.Data, newPriceRow(vendor, id))
			}
		}
	}
	return list
}

func newPriceRow(vendor *catalogue.Vendor, id string) priceRow {
	entry, _ := vendor.Lookup(id)
	row := priceRow{Provider: vendor.Name, Model: id, ContextWindow: entry.Traits.ContextWindow}
	if successor := vendor.Successor(id); successor != "" {
		row.Notes = append(row.Notes, "retired: use "+successor)
	}
	p := entry.Price
	if p == nil {
		return row
	}
	row.Input, row.Output = billing.Known(p.Input), billing.Known(p.Output)
	row.CachedInput, row.CacheWrite = billing.Known(p.CachedInput), billing.Known(p.CacheWrite)
	if row.Per = p.Per; p.Input == 0 && p.Per != (billing.Fees{}) {
		row.Notes = append(row.Notes, "priced by the piece: see --json")
	}
	for _, tier := range p.Above {
		row.Notes = append(row.Notes, fmt.Sprintf("$%s and $%s above %d tokens", tier.Input, tier.Output, tier.Tokens))
	}
	for _, name := range slices.Sorted(maps.Keys(p.Modes)) {
		row.Notes = append(row.Notes, fmt.Sprintf("$%s and $%s for %s", p.Modes[name].Input, p.Modes[name].Output, name))
	}
	if s := p.Surge; s != nil && s.WeekdayHours != nil {
		row.Notes = append(row.Notes, fmt.Sprintf("%d times at peak hours", s.Times))
	} else if s != nil {
		row.Notes = append(row.Notes, fmt.Sprintf("%d times from %s", s.Times, s.From.Format("2006-01-02")))
	}
	return row
}

func printPrices(cmd *cobra.Command, list priceList) error {
	title := "Catalogue of " + list.Date
	if list.Updated != "" {
		title += ", updated on " + list.Updated + " from " + printable(list.Source)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s. Prices are for a million tokens.\n\n", title)
	rows := [][]string{{"PROVIDER", "MODEL", "INPUT", "CACHED", "CACHE WRITE", "OUTPUT", "WINDOW", "NOTES"}}
	for _, r := range list.Data {
		rows = append(rows, []string{
			r.Provider, r.Model, dollars(r.Input), dollars(r.CachedInput), dollars(r.CacheWrite), dollars(r.Output),
			cmp.Or(strings.TrimPrefix(strconv.Itoa(r.ContextWindow), "0"), "unknown"), strings.Join(r.Notes, "; "),
		})
	}
	return printTable(cmd.OutOrStdout(), rows)
}
