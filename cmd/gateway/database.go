package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"drover/internal/billing"
	"drover/internal/billing/ledger"
	"drover/internal/database"
)

func databaseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "database",
		Short:   "Move from SQLite to PostgreSQL",
		Example: "  gateway database copy --config gateway.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(copyCommand())
	return cmd
}

func copyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "copy",
		Short: "Copy keys, teams, the ledger and all else from SQLite to PostgreSQL",
		Long: "Copy all that SQLite in the data_dir holds to an empty PostgreSQL database, and check the copy.\n" +
			"Stop the gateway first, and use its --config and working directory, or its GATEWAY_DATA_DIR.",
		Example: `  gateway database copy --config gateway.yaml
  DATABASE_URL=postgres://drover@db.internal/drover gateway database copy`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 { // cobra.NoArgs would quote it, with its password.
				return errors.New("gateway database copy takes no argument; name PostgreSQL with --to or database.url")
			}
			return nil
		},
	}
	load, asJSON := configFlag(cmd), jsonFlag(cmd)
	to := cmd.Flags().String("to", "", "PostgreSQL's `URL` (default: database.url, or without a file DATABASE_URL)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		url := cmp.Or(*to, cfg.Database.URL)
		if !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
			return errors.New("name the database to copy to by a postgres:// URL, with --to or database.url")
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		result, err := copyDatabase(ctx, cfg.DataDir, url, cmd.ErrOrStderr())
		switch {
		case err != nil && ctx.Err() != nil:
			return errors.New("the copy was interrupted; SQLite still has everything, so run it again")
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd, result)
		}
		return result.print(cmd.OutOrStdout())
	}
	return cmd
}

type copyResult struct {
	Tables   []database.Copied `json:"tables"`
	Requests int64             `json:"requests"`
	Cost     billing.Cost      `json:"cost_usd"`
}

func copyDatabase(ctx context.Context, dataDir, url string, remarks io.Writer) (result copyResult, err error) {
	source, err := database.OpenExisting(ctx, dataDir)
	if err != nil {
		return result, err
	}
	defer source.Close()
	target, err := database.Join(ctx, "", url, false)
	if err != nil {
		return result, err
	}
	defer target.Close()

	records, err := ledger.Open(dataDir, source, slog.New(slog.NewTextHandler(remarks, nil)))
	if err != nil {
		return result, err
	}
	if err := records.Close(ctx); err != nil {
		return result, fmt.Errorf("move the spool's records to SQLite: %w", err)
	}
	totals, err := records.Report(ctx, nil, ledger.Filter{})
	if err != nil {
		return result, err
	}
	result.Requests, result.Cost = totals[0].Requests, totals[0].Cost

	progress := func(int64, int64) {}
	if isatty.IsTerminal(os.Stderr.Fd()) {
		defer fmt.Fprint(remarks, "\r\x1b[K")
		progress = func(done, all int64) {
			const width = 30
			fmt.Fprintf(remarks, "\r[%-*s] %d/%d rows", width, strings.Repeat("#", int(width*done/max(all, 1))), done, all)
		}
	}
	result.Tables, err = database.Copy(ctx, source, target, progress)
	return result, err
}

func (r copyResult) print(out io.Writer) error {
	rows := [][]string{{"TABLE", "ROWS"}}
	for _, table := range r.Tables {
		rows = append(rows, []string{table.Name, strconv.FormatInt(table.Rows, 10)})
	}
	if err := printTable(out, rows); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "\nBoth databases have the same rows and totals: %d requests, which cost %s.\nStart the gateway with database.url set.\n", r.Requests, dollars(r.Cost))
	return err
}
