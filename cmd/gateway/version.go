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
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and the date of the built-in catalogue",
		Example: "  gateway version --json",
		Args:    cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		date := catalogue.Embedded().Date
		if *asJSON {
			return printJSON(cmd, map[string]string{"version": version, "go": runtime.Version(), "catalogue": date})
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "drover %s (%s, catalogue of %s)\n", version, runtime.Version(), date)
		return err
	}
	return cmd
}
