package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"drover/internal/access"
	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/router"
)

func routeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "route TEXT | report [NAME]",
		Short: "Explain which model a prompt would go to, or report what routes kept and saved",
		Long: `Explain which model a prompt would go to, without calling any.

"report" shows, for each task of one route or of all, the quality kept and the money
saved. Use the gateway's --config and working directory, or its GATEWAY_DATA_DIR.
Anything else that starts with that word is a prompt, as is all that follows "--".`,
		Example: `  gateway route "What is the capital of France?"
  gateway route --config configs/tiers.yaml --tools 3 --json "Plan my trip"
  gateway route report auto`,
		Args: func(cmd *cobra.Command, args []string) error {
			return oneArgument("the prompt")(cmd, []string{strings.Join(args, " ")})
		},
	}
	load := configFlag(cmd)
	model := cmd.Flags().StringP("model", "m", "auto", "the route or model to ask for")
	tools := cmd.Flags().Uint8("tools", 0, "the number of tools on offer")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		if asksForReport(cmd, args, cfg) {
			return reportRoutes(cmd, adminOf(cmd, load), args[1:], *asJSON)
		}
		req := &chat.Request{Model: *model, Messages: []chat.Message{chat.NewText(chat.User, strings.Join(args, " "))}}
		for i := range *tools {
			req.Tools = append(req.Tools, chat.Tool{Name: "tool_" + strconv.Itoa(int(i))})
		}
		query, err := router.NewQuery(cfg, access.Principal{Key: &config.Key{}}, req, time.Now())
		if err != nil {
			return err
		}
		plan, err := router.Choose(query)
		if err != nil {
			return err
		}
		explanation := plan.Explain(query)
		if *asJSON {
			return printJSON(cmd, explanation)
		}
		return printExplanation(cmd.OutOrStdout(), explanation)
	}
	return cmd
}

func printExplanation(out io.Writer, e router.Explanation) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Model\t%s (%s)\nTier\t%s\nReason\t%s\n", e.Model, e.Provider, e.Tier, e.Reason)
	fmt.Fprintf(table, "Estimated cost\t%s\nBaseline\t%s on %s\n", dollars(e.Cost), dollars(e.BaselineCost), e.Baseline)
	if e.Saving.Known && e.BaselineCost.Amount > 0 {
		fmt.Fprintf(table, "Saving\t%s (%.0f%%)\n", dollars(e.Saving), 100*e.Saving.Amount.Dollars()/e.BaselineCost.Amount.Dollars())
	}
	if len(e.Fallbacks) > 0 {
		fmt.Fprintf(table, "Fallbacks\t%s\n", strings.Join(e.Fallbacks, ", "))
	}
	return table.Flush()
}
