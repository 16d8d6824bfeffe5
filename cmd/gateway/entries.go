package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"drover/internal/access"
)

// collection is the keys or the teams, as the commands for both see them.
type collection struct {
	noun, path string
	settings   []entrySetting
	print      func(*cobra.Command, ...gjson.Result) error
}

func (c collection) pathOf(name string) string { return c.path + "/" + url.PathEscape(name) }

func (c collection) listCommand(short string) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: short, Example: "  gateway " + c.noun + "s list --config gateway.yaml --json", Args: cobra.NoArgs}
	call, asJSON := adminFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		reply, err := call(http.MethodGet, c.path, nil)
		switch entries := gjson.GetBytes(reply, "data").Array(); {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd, json.RawMessage(reply))
		case len(entries) == 0:
			cmd.PrintErrf("There are no %ss. Make one with \"gateway %[1]ss create NAME\".\n", c.noun)
			return nil
		default:
			return c.print(cmd, entries...)
		}
	}
	return cmd
}

// showEntry prints the reply to a change.
type showEntry func(*cobra.Command, gjson.Result) error

func (c collection) printOne(cmd *cobra.Command, entry gjson.Result) error {
	return c.print(cmd, entry)
}

func (c collection) create(cmd *cobra.Command, show showEntry) *cobra.Command {
	entry := entryFlags(cmd, c.settings)
	return c.change(cmd, show, func(call adminCall, name string) ([]byte, error) {
		entry["name"] = name
		return call(http.MethodPost, c.path, entry)
	})
}

func (c collection) edit(cmd *cobra.Command) *cobra.Command {
	patch := entryFlags(cmd, c.settings)
	unset := cmd.Flags().StringSlice("unset", nil, "the `flags` whose settings to remove, such as budget,rpm")
	completeWith(cmd, "unset", flagNames(c.settings)...)
	return c.change(cmd, c.printOne, func(call adminCall, name string) ([]byte, error) {
		if err := patch.unset(cmd, c.settings, *unset); err != nil {
			return nil, err
		}
		if len(patch) == 0 {
			return nil, fmt.Errorf("name a setting to change, as in: gateway %ss edit shop --rpm 60", c.noun)
		}
		return call(http.MethodPatch, c.pathOf(name), patch)
	})
}

func (c collection) remove(cmd *cobra.Command, done string) *cobra.Command {
	show := func(cmd *cobra.Command, entry gjson.Result) error {
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s the %s %q.\n", done, c.noun, entry.Get("name").Str)
		return err
	}
	return c.change(cmd, show, func(call adminCall, name string) ([]byte, error) {
		return call(http.MethodDelete, c.pathOf(name), nil)
	})
}

// change makes a command change the entry that its argument names, and show the reply.
func (c collection) change(cmd *cobra.Command, show showEntry, change func(adminCall, string) ([]byte, error)) *cobra.Command {
	call, asJSON := adminFlag(cmd), jsonFlag(cmd)
	cmd.Args, cmd.ValidArgsFunction = oneArgument("the "+c.noun+"'s name"), cobra.NoFileCompletions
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

// boundText writes a list that allows all when it is left out.
func boundText(list gjson.Result) string {
	if !list.Exists() {
		return "all"
	}
	return cmp.Or(commaList(list), "none")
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
