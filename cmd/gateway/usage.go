package main

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"drover/internal/billing"
	"drover/internal/billing/ledger"
)

var usageColumns = []struct{ title, field string }{
	{"REQUESTS", "requests"},
	{"ERRORS", "errors"},
	{"PROMPT", "prompt_tokens"},
	{"CACHED", "cached_tokens"},
	{"COMPLETION", "completion_tokens"},
	{"COST USD", "cost_usd"},
	{"BASELINE USD", "baseline_cost_usd"},
}

func usageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Report requests, tokens, cost and savings",
		Long:  "Report requests, tokens, cost and savings, whether or not a gateway is running.\nUse the gateway's --config and working directory, or its GATEWAY_DATA_DIR.",
		Example: `  gateway usage
  gateway usage --by team,day --from 2027-01-01 --to 2027-01-31
  gateway usage --by user --key shop --csv > shop.csv`,
		Args: cobra.NoArgs,
	}
	call, asJSON := adminFlag(cmd), jsonFlag(cmd)
	asCSV := cmd.Flags().Bool("csv", false, "print CSV that is safe to open in a spreadsheet")
	cmd.MarkFlagsMutuallyExclusive("json", "csv")
	filters := map[string]*string{
		"from": cmd.Flags().String("from", "", "the first `date`, in UTC, or a time"),
		"to":   cmd.Flags().String("to", "", "the last `date`, in UTC, or a time"),
	}
	dimensions := []string{string(ledger.Day), string(ledger.Hour)}
	for _, label := range ledger.Labels {
		name := string(label)
		filters[name], dimensions = cmd.Flags().String(name, "", "count only the requests of this "+name), append(dimensions, name)
	}
	by := cmd.Flags().StringSlice("by", []string{string(ledger.Model)}, "group by some of: "+strings.Join(dimensions, ", "))
	completeWith(cmd, "by", dimensions...)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		query := url.Values{"by": {strings.Join(*by, ",")}}
		for name, value := range filters {
			query.Set(name, *value)
		}
		if *asCSV {
			query.Set("format", "csv")
		}
		reply, err := call(http.MethodGet, "/usage?"+query.Encode(), nil)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd, json.RawMessage(reply))
		case *asCSV:
			_, err = cmd.OutOrStdout().Write(reply)
			return err
		}
		return printUsage(cmd, *by, gjson.GetBytes(reply, "data").Array())
	}
	return cmd
}

func printUsage(cmd *cobra.Command, by []string, groups []gjson.Result) error {
	if len(groups) == 0 {
		cmd.PrintErrln("No requests were found.")
		return nil
	}
	var header []string
	for _, dimension := range by {
		header = append(header, strings.ToUpper(strings.TrimSpace(dimension)))
	}
	for _, column := range usageColumns {
		header = append(header, column.title)
	}
	rows, unpriced := [][]string{append(header, "SAVED USD")}, int64(0)
	for _, group := range groups {
		var row []string
		for _, dimension := range by {
			row = append(row, group.Get(strings.TrimSpace(dimension)).Str)
		}
		for _, column := range usageColumns {
			row = append(row, strings.Replace(group.Get(column.field).Raw, "null", "unknown", 1))
		}
		rows, unpriced = append(rows, append(row, saved(group))), unpriced+group.Get("unpriced_requests").Int()
	}
	err := printTable(cmd.OutOrStdout(), rows)
	if unpriced > 0 {
		cmd.PrintErrf("Requests with no price, which the costs leave out: %d.\n", unpriced)
	}
	return err
}

// saved adds up a group's savings, which stay exact when only some of its requests have a price.
func saved(group gjson.Result) string {
	if group.Get("cost_usd").Type == gjson.Null || group.Get("baseline_cost_usd").Type == gjson.Null {
		return "unknown"
	}
	var sum billing.Money
	for _, cause := range []string{"routing", "prompt_cache", "response_cache"} {
		amount, _ := billing.ParseMoney(group.Get(cause + "_savings_usd").Raw) // The report wrote it from Money.
		sum += amount
	}
	return sum.String()
}
