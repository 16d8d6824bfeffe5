// Command gateway is Drover, an OpenAI-compatible gateway for tool-calling agents.
package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"drover/internal/config"
)

func main() {
	if err := rootCommand().Execute(); err != nil {
		printLines(os.Stderr, err.Error())
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "gateway",
		Short: "Drover routes, limits, caches, retries and bills the model calls of tool-calling agents",
		Example: `  OPENAI_API_KEY=sk-... gateway serve
  gateway keys create shop --budget 10/month
  gateway usage --by key`,
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: refuseEmptyFlags,
	}
	root.AddCommand(serveCommand(), checkCommand(), routeCommand(), routerCommand(), compareCommand(), healthCommand(), versionCommand())
	root.AddCommand(keysCommand(), teamsCommand(), auditCommand(), usageCommand(), usersCommand(), databaseCommand(), pricesCommand(), importCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // The line above made it.
	completion.Example = "  source <(gateway completion bash)\n  gateway completion fish | source"
	return root
}

// refuseEmptyFlags keeps an unset shell variable from passing for a flag that was
// left out: --listen "" would open every interface, and --key "" report on all keys.
func refuseEmptyFlags(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		list, isList := flag.Value.(pflag.SliceValue)
		if isList && len(list.GetSlice()) == 0 || flag.Value.Type() == "string" && strings.TrimSpace(flag.Value.String()) == "" {
			err = fmt.Errorf("--%s is empty; give it a value, or leave it out", flag.Name)
		}
	})
	return err
}

// configFlag adds --config to a command, and returns what loads it.
func configFlag(cmd *cobra.Command) func() (*config.Config, error) {
	path := cmd.Flags().StringP("config", "c", "", "configuration file (default: the providers whose keys are in the environment)")
	_ = cmd.MarkFlagFilename("config", "yaml", "yml", "json") // It fails only for an unknown flag.
	return func() (*config.Config, error) { return config.Load(*path, cmd.Flags()) }
}

// fileArgument lets a command's argument stand for --config.
func fileArgument(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case len(args) > 1 || cmd.Flags().Changed("config"):
		return fmt.Errorf("%s reads one file: name it as the argument, or with --config", cmd.CommandPath())
	}
	return cmd.Flags().Set("config", args[0])
}

// completeWith has shells offer some words for a flag.
func completeWith(cmd *cobra.Command, flag string, words ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // It fails only for an unknown flag.
}

// oneArgument is cobra.ExactArgs(1), with an error that says what is wanted.
func oneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return fmt.Errorf("%s takes one argument, %s, as in:\n%s", cmd.CommandPath(), what, cmd.Example)
		}
		return nil
	}
}
