package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"drover/internal/catalogue"
)

// version is set by the linker in a release.
var version = "dev"

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and the date of the price catalogue",
		Example: "  gateway version",
		Args:    cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "drover %s (%s, catalogue of %s)\n", version, runtime.Version(), catalogue.Date())
		},
	}
}
