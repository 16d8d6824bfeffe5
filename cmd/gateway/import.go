package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"drover/internal/config"
	"drover/internal/litellm"
)

func importCommand() *cobra.Command {
	const example = `  gateway import litellm config.yaml > gateway.yaml
  gateway check --config gateway.yaml --probe`
	fromLiteLLM := &cobra.Command{
		Use:     "litellm FILE",
		Short:   "Convert the configuration of a LiteLLM proxy",
		Long:    "Convert the configuration of a LiteLLM proxy, and print the result.\nWhat could not be carried is listed on standard error.",
		Example: example,
		Args:    oneArgument("LiteLLM's file"),
	}
	asJSON := jsonFlag(fromLiteLLM)
	fromLiteLLM.RunE = func(cmd *cobra.Command, args []string) error {
		data, err := os.ReadFile(args[0])
		if err != nil {
			return err
		}
		result, err := litellm.Convert(args[0], data)
		printLines(cmd.ErrOrStderr(), foldRepeats(result.Notes).Error())
		switch {
		case result.Config == "":
			return err
		case err != nil:
			err = fmt.Errorf("the result needs mending before it can be used:\n%w", err)
		}
		if *asJSON {
			return errors.Join(printJSON(cmd, result), err)
		}
		_, printErr := io.WriteString(cmd.OutOrStdout(), result.Config)
		return errors.Join(printErr, err)
	}
	cmd := &cobra.Command{
		Use:     "import",
		Short:   "Convert another gateway's configuration",
		Example: example,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(fromLiteLLM)
	return cmd
}

// foldRepeats names a setting once, however many entries have it, or it would bury the models that were left behind.
func foldRepeats(notes config.Faults) (folded config.Faults) {
	kindOf := func(note config.Fault) string {
		return note.Path[strings.LastIndexByte(note.Path, '.')+1:] + note.Message + note.Suggestion
	}
	counts := map[string]int{}
	for _, note := range notes {
		if counts[kindOf(note)]++; counts[kindOf(note)] == 1 {
			folded = append(folded, note)
		}
	}
	for i, note := range folded {
		if count := counts[kindOf(note)]; count > 1 {
			folded[i].Message += fmt.Sprintf(" (in %d places, which --json lists)", count)
		}
	}
	return folded
}
