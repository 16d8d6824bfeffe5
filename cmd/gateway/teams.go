package main

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"
)

const teamsPath = "/teams"

var teamEntries = collection{noun: "team", path: teamsPath, print: printTeams, settings: slices.Concat(sharedSettings, []entrySetting{
	{"tools", "tools", "the gateway-run tools that its keys may be given, as `names` or globs", asList},
})}

func teamsCommand() *cobra.Command {
	const listing = "List the teams"
	// On its own, it lists the teams.
	cmd := teamEntries.listCommand(listing)
	cmd.Use, cmd.Short = "teams", "Create, list, edit and delete teams"
	cmd.Long = cmd.Short + onTheDatabase
	cmd.Example = `  gateway teams create retail --budget 500/month
  gateway keys create shop --team retail`
	cmd.AddCommand(
		teamEntries.listCommand(listing),
		teamEntries.create(&cobra.Command{
			Use:     "create NAME",
			Short:   "Make a team",
			Example: "  gateway teams create retail --models auto --budget 500/month --metadata cost_centre=007",
		}, teamEntries.printOne),
		teamEntries.edit(&cobra.Command{
			Use:     "edit NAME",
			Short:   "Change some of a team's settings",
			Example: "  gateway teams edit retail --policy context=trim --unset budget",
		}),
		teamEntries.remove(&cobra.Command{
			Use:     "delete NAME",
			Short:   "Delete a team that has no keys, and keep the records of its use",
			Example: "  gateway teams delete retail",
		}, "Deleted"),
	)
	return cmd
}

func printTeams(cmd *cobra.Command, entries ...gjson.Result) error {
	rows := [][]string{{"NAME", "SOURCE", "MODELS", "TOOLS", "RPM", "TPM", "CONCURRENCY", "BUDGET", "METADATA"}}
	for _, team := range entries {
		text := func(path string) string { return team.Get(path).String() }
		rows = append(rows, []string{
			text("name"), text("source"), boundText(team.Get("models")), boundText(team.Get("tools")),
			text("limits.rpm"), text("limits.tpm"), text("limits.concurrency"), budgetText(team.Get("budget")), text("metadata"),
		})
	}
	return printTable(cmd.OutOrStdout(), rows)
}
