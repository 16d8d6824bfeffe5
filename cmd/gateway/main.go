// Command gateway is Drover, an OpenAI-compatible gateway for tool-calling agents.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"drover/internal/config"
)

func main() {
	if err := rootCommand().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "gateway",
		Short:         "Drover routes, limits, caches, retries and bills the model calls of tool-calling agents",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(serveCommand(), checkCommand(), routeCommand(), routerCommand(), versionCommand())
	return root
}

// configFlag adds --config to a command, and returns what loads it.
func configFlag(cmd *cobra.Command) func() (*config.Config, error) {
	path := cmd.Flags().StringP("config", "c", "", "configuration file (default: the providers whose keys are in the environment)")
	return func() (*config.Config, error) { return config.Load(*path, cmd.Flags()) }
}
