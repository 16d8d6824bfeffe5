package main

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"
)

const keysPath = "/keys"

var keyEntries = collection{noun: "key", path: keysPath, print: printKeys, settings: slices.Concat(sharedSettings, []entrySetting{
	{"team", "team", "the `name` of its team", asText},
	{"tools", "tools", "the gateway-run tools that it may use, as `names` or globs (default none)", asList},
	{"user-budget", "user_budget", "`dollars/period` for each end user", asBudget},
	{"session-budget", "session_budget", "the `dollars` for each run", asBudget},
	{"expires", "expires", "the last `date` on which it works, in UTC, or a time", asText},
	{"log-bodies", "log_bodies", "whether the ledger keeps its prompts and replies: `true` or false", asText},
})}

func keysCommand() *cobra.Command {
	const listing = "List the keys, without their secrets"
	// On its own, it lists the keys.
	cmd := keyEntries.listCommand(listing)
	cmd.Use, cmd.Short = "keys", "Create, list, edit and revoke clients' keys"
	cmd.Long = cmd.Short + onTheDatabase
	cmd.Example = `  gateway keys create shop --budget 10/month
  gateway keys list
  gateway keys edit shop --rpm 60
  gateway keys revoke shop`
	cmd.AddCommand(
		keyEntries.listCommand(listing),
		keyEntries.create(&cobra.Command{
			Use:   "create NAME",
			Short: "Make a key, and print its secret this once",
			Example: `  KEY=$(gateway keys create shop)
  gateway keys create trial --models 'auto,gpt-*' --rpm 60 --budget 10/month --expires 2027-12-31`,
		}, printSecret),
		keyEntries.edit(&cobra.Command{
			Use:   "edit NAME",
			Short: "Change some of a key's settings, and keep its secret",
			Example: `  gateway keys edit shop --rpm 120 --budget 50/month
  gateway keys edit shop --unset budget,expires`,
		}),
		keyEntries.change(&cobra.Command{
			Use:     "rotate NAME",
			Short:   "Give a key a new secret, and print it this once",
			Example: "  KEY=$(gateway keys rotate shop)",
		}, printSecret, rotateKey),
		keyEntries.remove(&cobra.Command{
			Use:     "revoke NAME",
			Short:   "Delete a key, and keep the records of its use",
			Example: "  gateway keys revoke shop",
		}, "Revoked"),
	)
	return cmd
}

func rotateKey(call adminCall, name string) ([]byte, error) {
	return call(http.MethodPost, keyEntries.pathOf(name)+"/rotate", nil)
}

// printSecret leaves the secret alone on standard output, for $(...).
func printSecret(cmd *cobra.Command, key gjson.Result) error {
	cmd.PrintErrf("The secret of the key %q is shown only this once:\n", key.Get("name").Str)
	_, err := fmt.Fprintln(cmd.OutOrStdout(), key.Get("key").Str)
	return err
}

func printKeys(cmd *cobra.Command, entries ...gjson.Result) error {
	rows := [][]string{{"NAME", "SOURCE", "TEAM", "MODELS", "TOOLS", "RPM", "TPM", "CONCURRENCY", "BUDGET", "USER BUDGET", "EXPIRES", "SESSION BUDGET"}}
	for _, key := range entries {
		text := func(path string) string { return key.Get(path).String() }
		team := text("team")
		if key.Get("stranded").Bool() {
			team += " (missing)"
		}
		rows = append(rows, []string{
			text("name"), text("source"), team, boundText(key.Get("models")), commaList(key.Get("tools")),
			text("limits.rpm"), text("limits.tpm"), text("limits.concurrency"),
			budgetText(key.Get("budget")), budgetText(key.Get("user_budget")), text("expires"), text("session_budget.usd"),
		})
	}
	return printTable(cmd.OutOrStdout(), rows)
}
