package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"drover/internal/billing/ledger"
)

func usersCommand() *cobra.Command {
	forget := &cobra.Command{
		Use:   "forget USER",
		Short: "Remove an end user's name and stored content, and keep the totals",
		Long: "Remove an end user's name and stored content under every key, and keep the totals. It cannot be undone.\n" +
			"Use the gateway's --config and working directory, or its GATEWAY_DATA_DIR.",
		Example: "  gateway users forget ann@example.com",
		Args:    oneArgument("the end user's name"),
	}
	call, asJSON := adminFlag(forget), jsonFlag(forget)
	forget.RunE = func(cmd *cobra.Command, args []string) error {
		reply, err := call(http.MethodDelete, "/users/"+url.PathEscape(args[0]), nil)
		if err != nil {
			return err
		}
		// Running gateways get the time to clear their caches.
		time.Sleep(ledger.PurgeEvery * 3 / 2)
		if *asJSON {
			return printJSON(cmd, json.RawMessage(reply))
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "The user is forgotten. Requests that had the name: %d.\n", gjson.GetBytes(reply, "requests").Int())
		return err
	}
	cmd := &cobra.Command{
		Use:     "users",
		Short:   "Forget an end user",
		Example: forget.Example,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(forget)
	return cmd
}
