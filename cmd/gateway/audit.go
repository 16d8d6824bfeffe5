package main

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"
)

func auditCommand() *cobra.Command {
	const short = "Show who changed what, newest first"
	cmd := &cobra.Command{
		Use: "audit", Short: short, Long: short + onTheDatabase, Args: cobra.NoArgs,
		Example: "  gateway audit --target shop\n  gateway audit --action key.revoke --json",
	}
	call, asJSON := adminFlag(cmd), jsonFlag(cmd)
	filters := map[string]*string{
		"actor":  cmd.Flags().String("actor", "", "show only the changes of the admin with this `name`"),
		"action": cmd.Flags().String("action", "", "show only one `kind` of change, such as key.create"),
		"target": cmd.Flags().String("target", "", "show only the changes to the key, team or tool with this `name`"),
		"limit":  cmd.Flags().String("limit", "100", "the `number` of entries to show, at most 1000"),
		"cursor": cmd.Flags().String("cursor", "", "go on from the `place` where an earlier page ended"),
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		query := url.Values{}
		for name, value := range filters {
			query.Set(name, *value)
		}
		reply, err := call(http.MethodGet, "/audit?"+query.Encode(), nil)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd, json.RawMessage(reply))
		}
		return printAudit(cmd, gjson.ParseBytes(reply))
	}
	return cmd
}

func printAudit(cmd *cobra.Command, page gjson.Result) error {
	entries := page.Get("data").Array()
	if len(entries) == 0 {
		cmd.PrintErrln("No changes were found.")
		return nil
	}
	rows := [][]string{{"TIME (UTC)", "ACTOR", "ACTION", "TARGET", "CHANGE"}}
	for _, e := range entries {
		rows = append(rows, []string{
			e.Get("at").Time().Format(time.DateTime), e.Get("actor").Str, e.Get("action").Str, e.Get("target").Str,
			differences(e.Get("before").Map(), e.Get("after").Map()),
		})
	}
	err := printTable(cmd.OutOrStdout(), rows)
	if next := page.Get("next_cursor"); next.Exists() {
		cmd.PrintErrf("For older changes, add --cursor %s.\n", next.Str)
	}
	return err
}

func differences(before, after map[string]gjson.Result) string {
	fields := maps.Clone(before)
	maps.Copy(fields, after)
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if old, now := before[name].Raw, after[name].Raw; old != now && name != "name" {
			changes = append(changes, name+": "+cmp.Or(old, "none")+" -> "+cmp.Or(now, "none"))
		}
	}
	return strings.Join(changes, "; ")
}
