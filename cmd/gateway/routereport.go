package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"drover/internal/config"
	"drover/internal/evidence"
	"drover/internal/router/adaptive"
)

// asksForReport tells "route report [NAME]" from a prompt that starts with that word. It is no
// subcommand, since that would take every such prompt.
func asksForReport(cmd *cobra.Command, args []string, cfg *config.Config) bool {
	if args[0] != "report" || cmd.ArgsLenAtDash() == 0 || slices.ContainsFunc([]string{"model", "tools"}, cmd.Flags().Changed) {
		return false
	}
	if len(args) == 2 && cfg.Route(args[1]) == nil {
		cmd.PrintErrf("The configuration has no route %q, so the words are taken as a prompt.\n", args[1])
		return false
	}
	return len(args) <= 2
}

// reportRoutes prints the report of the named route, or of them all. As JSON, each is one line.
func reportRoutes(cmd *cobra.Command, call adminCall, names []string, asJSON bool) error {
	if len(names) == 0 {
		reply, err := call(http.MethodGet, "/routes", nil)
		if err != nil {
			return err
		}
		for _, name := range gjson.GetBytes(reply, "data.#.name").Array() {
			names = append(names, name.Str)
		}
	}
	if len(names) == 0 {
		cmd.PrintErrln("The configuration has no routes.")
	}
	for _, name := range names {
		reply, err := call(http.MethodGet, "/routes/"+url.PathEscape(name), nil)
		if err != nil {
			return err
		}
		if asJSON {
			err = printJSON(cmd, json.RawMessage(reply))
		} else {
			err = printRouteReport(cmd.OutOrStdout(), reply)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func printRouteReport(out io.Writer, reply []byte) error {
	var route struct {
		Name  string
		Tasks []evidence.TaskReport
	}
	if err := json.Unmarshal(reply, &route); err != nil {
		return err
	}
	if len(route.Tasks) == 0 {
		fmt.Fprintf(out, "Route %s has had no runs.\n\n", printable(route.Name))
	}
	for _, task := range route.Tasks {
		fmt.Fprintf(out, "Route %s, task %s: %d runs, %d scored\n", printable(route.Name), printable(task.Task), task.Runs, task.Scored)
		fmt.Fprintf(out, "Quality kept: %s\nSaving: %s\n", intervalText(task.QualityKept), intervalText(task.Saving))
		fmt.Fprintf(out, "%s\nNew runs: %s.\n", task.Status, task.Reason)
		rows := [][]string{{"MODEL", "SHARE", "RUNS", "SCORED", "SCORE", "USD A RUN"}}
		for _, m := range task.Models {
			rows = append(rows, []string{
				m.Model, percentage(m.Share), strconv.FormatInt(m.Runs, 10), strconv.FormatInt(m.Scored, 10), optional("%.3f", m.Score), optional("%.6f", m.CostPerRun),
			})
		}
		if err := printTable(out, rows); err != nil {
			return err
		}
		fmt.Fprintln(out)
	}
	return nil
}

func intervalText(i *adaptive.Interval) string {
	if i == nil {
		return "unknown"
	}
	return fmt.Sprintf("%s (95%% interval: %s to %s)", percentage(i.Estimate), percentage(i.Low), percentage(i.High))
}

func percentage(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

func optional(format string, number *float64) string {
	if number == nil {
		return ""
	}
	return fmt.Sprintf(format, *number)
}
