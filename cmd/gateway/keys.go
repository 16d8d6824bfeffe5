package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"drover/internal/access"
)

const keysPath = "/keys"

func keysCommand() *cobra.Command {
	// On its own, it lists the keys.
	cmd := listKeysCommand()
	cmd.Use, cmd.Short = "keys", "Create, list, edit and revoke clients' keys"
	cmd.Long = cmd.Short + ", whether or not a gateway is running.\nUse the gateway's --config and working directory, or its GATEWAY_DATA_DIR."
	cmd.Example = `  gateway keys create shop --budget 10/month
  gateway keys list
  gateway keys edit shop --rpm 60
  gateway keys revoke shop`
	cmd.AddCommand(createKeyCommand(), listKeysCommand(), editKeyCommand(), rotateKeyCommand(), revokeKeyCommand())
	return cmd
}

func listKeysCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the keys, without their secrets",
		Example: "  gateway keys list --config gateway.yaml --json",
		Args:    cobra.NoArgs,
	}
	call, asJSON := adminFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		reply, err := call(http.MethodGet, keysPath, nil)
		switch entries := gjson.GetBytes(reply, "data").Array(); {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd, json.RawMessage(reply))
		case len(entries) == 0:
			cmd.PrintErrln(`There are no keys. Make one with "gateway keys create NAME".`)
			return nil
		default:
			return printKeys(cmd, entries...)
		}
	}
	return cmd
}

func createKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Make a key, and print its secret this once",
		Example: `  KEY=$(gateway keys create shop)
  gateway keys create trial --models 'auto,gpt-*' --rpm 60 --budget 10/month --expires 2027-12-31`,
	}
	entry := keyFlags(cmd)
	return changeKey(cmd, printSecret, func(call adminCall, name string) ([]byte, error) {
		entry["name"] = name
		return call(http.MethodPost, keysPath, entry)
	})
}

func editKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "edit NAME",
		Short: "Change some of a key's settings, and keep its secret",
		Example: `  gateway keys edit shop --rpm 120 --budget 50/month
  gateway keys edit shop --unset budget,expires`,
	}
	patch := keyFlags(cmd)
	unset := cmd.Flags().StringSlice("unset", nil, "the `flags` whose settings to remove, such as budget,rpm")
	completeWith(cmd, "unset", keyFlagNames()...)
	show := func(cmd *cobra.Command, key gjson.Result) error { return printKeys(cmd, key) }
	return changeKey(cmd, show, func(call adminCall, name string) ([]byte, error) {
		if err := patch.unset(cmd, *unset); err != nil {
			return nil, err
		}
		if len(patch) == 0 {
			return nil, errors.New("name a setting to change, as in: gateway keys edit shop --rpm 60")
		}
		return call(http.MethodPatch, keyPath(name), patch)
	})
}

func rotateKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rotate NAME",
		Short:   "Give a key a new secret, and print it this once",
		Example: "  KEY=$(gateway keys rotate shop)",
	}
	return changeKey(cmd, printSecret, func(call adminCall, name string) ([]byte, error) {
		return call(http.MethodPost, keyPath(name)+"/rotate", nil)
	})
}

func revokeKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "revoke NAME",
		Short:   "Delete a key, and keep the records of its use",
		Example: "  gateway keys revoke shop",
	}
	show := func(cmd *cobra.Command, key gjson.Result) error {
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "Revoked the key %q.\n", key.Get("name").Str)
		return err
	}
	return changeKey(cmd, show, func(call adminCall, name string) ([]byte, error) {
		return call(http.MethodDelete, keyPath(name), nil)
	})
}

// changeKey makes a command change the key that its argument names, and show the reply.
func changeKey(cmd *cobra.Command, show func(*cobra.Command, gjson.Result) error, change func(adminCall, string) ([]byte, error)) *cobra.Command {
	call, asJSON := adminFlag(cmd), jsonFlag(cmd)
	cmd.Args, cmd.ValidArgsFunction = oneArgument("the key's name"), cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		reply, err := change(call, args[0])
		if err != nil {
			return err
		}
		// A script's next line may rely on the change, so running gateways get the time to see it.
		defer time.Sleep(access.RefreshEvery * 3 / 2)
		if *asJSON {
			return printJSON(cmd, json.RawMessage(reply))
		}
		return show(cmd, gjson.ParseBytes(reply))
	}
	return cmd
}

func keyPath(name string) string { return keysPath + "/" + url.PathEscape(name) }

// printSecret leaves the secret alone on standard output, for $(...).
func printSecret(cmd *cobra.Command, key gjson.Result) error {
	cmd.PrintErrf("The secret of the key %q is shown only this once:\n", key.Get("name").Str)
	_, err := fmt.Fprintln(cmd.OutOrStdout(), key.Get("key").Str)
	return err
}

func printKeys(cmd *cobra.Command, entries ...gjson.Result) error {
	rows := [][]string{{"NAME", "SOURCE", "TEAM", "MODELS", "TOOLS", "RPM", "TPM", "CONCURRENCY", "BUDGET", "USER BUDGET", "EXPIRES"}}
	for _, key := range entries {
		text := func(path string) string { return key.Get(path).String() }
		models := "all"
		if list := key.Get("models"); list.Exists() {
			models = cmp.Or(commaList(list), "none")
		}
		team := text("team")
		if key.Get("stranded").Bool() {
			team += " (missing)"
		}
		rows = append(rows, []string{
			text("name"), text("source"), team, models, commaList(key.Get("tools")),
			text("limits.rpm"), text("limits.tpm"), text("limits.concurrency"),
			budgetText(key.Get("budget")), budgetText(key.Get("user_budget")), text("expires"),
		})
	}
	return printTable(cmd.OutOrStdout(), rows)
}

func commaList(list gjson.Result) string {
	var names []string
	for _, name := range list.Array() {
		names = append(names, name.Str)
	}
	return strings.Join(names, ",")
}

func budgetText(budget gjson.Result) string {
	if !budget.Exists() {
		return ""
	}
	return "$" + budget.Get("usd").Raw + "/" + budget.Get("period").Str
}
