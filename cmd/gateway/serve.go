package main

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"drover/internal/app"
	"drover/internal/telemetry"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [FILE]",
		Short: "Run the gateway",
		Long:  "Run the gateway. SIGHUP reloads the configuration, and SIGTERM lets open requests finish.",
		Example: `  OPENAI_API_KEY=sk-... gateway serve
  gateway serve --config configs/tiers.yaml --listen 0.0.0.0:8080`,
		Args: fileArgument,
	}
	load := configFlag(cmd)
	cmd.Flags().String("listen", "", "address to listen on (default 127.0.0.1:8080)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		go func() {
			<-ctx.Done()
			stop() // A second signal ends the process at once.
		}()
		reloads := make(chan os.Signal, 1)
		signal.Notify(reloads, syscall.SIGHUP)

		level, lines := new(slog.LevelVar), telemetry.NewLogWriter(os.Stderr)
		defer lines.Flush()
		log := slog.New(slog.NewJSONHandler(lines, &slog.HandlerOptions{Level: level}))
		return app.Run(ctx, app.Options{Version: version, Load: load, Reloads: reloads, Log: log, RequestLog: lines, Level: level, Out: cmd.OutOrStdout()})
	}
	return cmd
}
