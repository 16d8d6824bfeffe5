package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"drover/internal/app"
	"drover/internal/billing"
	"drover/internal/compare"
	"drover/internal/config"
	"drover/internal/jsonl"
	"drover/internal/rawjson"
)

const compareHelp = `Send a prompt, or a file of prompts, to several models, and show them side by side.

Each line of the file has "prompt" or "messages", and may have "tools" and what to expect:

  {"prompt": "What is 17 * 23?", "expected": 391}
  {"prompt": "Is it cold in Oslo?", "tools": [...], "expected_calls": [{"name": "weather", "arguments": {"city": "Oslo"}}]}

--out adds the rows that "gateway router train" reads: the first model is the weak one,
and the last the strong one. Prompts that the file already holds are not sent again.`

// comparison is the command line of compare.
type comparison struct {
	compare.Options
	file, tools, expected, match, maxCost, out string
	asJSON                                     bool
}

func compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare --models A,B (PROMPT | --file FILE)",
		Short: "Compare models on your own prompts, and record outcomes for the learned router",
		Long:  compareHelp,
		Example: `  gateway compare -m gpt-6-luna,gpt-6.1-sol "What is 17 * 23?" --expected 391
  gateway compare -m gpt-6-luna,gpt-6.1-sol --tools tools.json "Is it cold in Oslo?" --json
  gateway compare -m gpt-6-luna,gpt-6.1-sol -f prompts.jsonl --judge gpt-6.1-sol --max-cost 5 --out outcomes.jsonl`,
	}
	load, flags, c := configFlag(cmd), cmd.Flags(), new(comparison)
	flags.StringSliceVarP(&c.Models, "models", "m", nil, "the models or routes, from the weakest to the strongest")
	flags.StringVarP(&c.file, "file", "f", "", "a JSONL file of prompts")
	flags.StringVar(&c.tools, "tools", "", "a JSON file of tools, for the prompts that have none")
	flags.StringVar(&c.expected, "expected", "", "the right answer to PROMPT")
	flags.StringVar(&c.match, "match", string(compare.Anywhere), "where a reply must hold the expected answer: anywhere, end or exact")
	flags.StringVar(&c.Judge, "judge", "", "a model that grades the prompts that expect nothing")
	flags.StringVar(&c.maxCost, "max-cost", "1", "the most to spend, in dollars, or none")
	flags.IntVar(&c.Parallel, "parallel", 4, "how many prompts are under way at once")
	flags.StringVarP(&c.out, "out", "o", "", "add outcome rows to this JSONL file")
	flags.BoolVar(&c.asJSON, "json", false, "print JSON, with every reply")
	cmd.MarkFlagsMutuallyExclusive("file", "expected")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := c.readFlags(); err != nil {
			return err
		}
		cases, err := c.readCases(strings.Join(args, " "))
		if err != nil {
			return err
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		return c.run(cmd, cfg, cases)
	}
	return cmd
}

func (c *comparison) readFlags() error {
	const mostParallel = 256
	for i, name := range c.Models {
		c.Models[i] = strings.TrimSpace(name)
	}
	switch c.Match = compare.Match(c.match); {
	case len(c.Models) == 0:
		return errors.New(`name the models, as in: gateway compare -m gpt-6-luna,gpt-6.1-sol "What is 17 * 23?"`)
	case !slices.Contains([]compare.Match{compare.Anywhere, compare.AtEnd, compare.Exact}, c.Match):
		return fmt.Errorf("--match must be anywhere, end or exact, not %q", c.match)
	case c.Parallel < 1 || c.Parallel > mostParallel:
		return fmt.Errorf("--parallel must be from 1 to %d", mostParallel)
	case c.maxCost == "none":
		return nil
	}
	most, err := billing.ParseMoney(strings.TrimPrefix(c.maxCost, "$"))
	if err != nil || most <= 0 {
		return fmt.Errorf("--max-cost must be dollars above 0, such as 2.50, or none, not %q", c.maxCost)
	}
	c.Cap = &most
	return nil
}

func (c *comparison) readCases(prompt string) (_ []*compare.Case, err error) {
	var tools rawjson.Value
	if c.tools != "" {
		if tools, err = compare.ReadTools(c.tools); err != nil {
			return nil, err
		}
	}
	switch {
	case (prompt == "") == (c.file == ""):
		return nil, errors.New("give either a prompt, or a file of prompts with --file")
	case c.file != "":
		return compare.ReadCases(c.file, tools)
	case jsonl.Named(prompt) && !strings.Contains(prompt, " "):
		return nil, fmt.Errorf("%s would be sent as a prompt; to read it, write --file %[1]s", prompt)
	}
	one, err := compare.PromptCase(prompt, c.expected, tools)
	return []*compare.Case{one}, err
}

func (c *comparison) run(cmd *cobra.Command, cfg *config.Config, cases []*compare.Case) (err error) {
	pipeline, release := app.Standalone(cmd.ErrOrStderr())
	defer release()
	run, err := compare.New(cfg, pipeline, c.Options)
	if err != nil {
		return err
	}
	keep := func(*compare.Result) error { return nil }
	if c.out != "" {
		outcomes, left, openErr := compare.OpenOutcomes(c.out, c.Options, cases)
		if openErr != nil {
			return openErr
		}
		defer func(held int) {
			cmd.PrintErrf("Added %d rows to %s, which held %d of these prompts already.\n", outcomes.Added, c.out, held)
			err = errors.Join(err, outcomes.Close())
		}(len(cases) - len(left))
		cases, keep = left, outcomes.Add
	}
	if cfg.Simulates() {
		cmd.PrintErrln("The demo provider's replies are a simulation.")
	}

	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	progress := &compare.Progress{Out: cmd.ErrOrStderr(), Terminal: isatty.IsTerminal(os.Stderr.Fd()), Total: len(cases)}
	progress.Start()
	report, err := run.Do(ctx, cases, func(result *compare.Result, spent billing.Cost) error {
		progress.Step(spent)
		return keep(result)
	})
	progress.End()
	if c.asJSON {
		return errors.Join(printJSON(cmd, report), c.verdict(report, err))
	}
	return errors.Join(report.Print(cmd.OutOrStdout()), c.verdict(report, err))
}

// verdict fails the command unless every prompt was answered, so that a script notices.
func (c *comparison) verdict(report *compare.Report, stop error) error {
	switch {
	case errors.Is(stop, compare.ErrCapReached):
		return fmt.Errorf("stopped early: %w; raise --max-cost from $%s to go on", stop, c.Cap)
	case stop != nil:
		return fmt.Errorf("stopped early: %w", stop)
	case slices.ContainsFunc(report.Models, func(s compare.Summary) bool { return s.Failed > 0 }):
		return errors.New("some calls failed")
	}
	return nil
}
