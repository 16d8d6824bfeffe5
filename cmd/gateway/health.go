package main

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"
)

func healthCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "health [URL]",
		Short: "Ask a running gateway whether it is ready",
		Long: "Ask a running gateway whether it is ready, and exit with 1 if it is not.\n" +
			"The URL defaults to GATEWAY_HEALTH_URL, or else http://127.0.0.1:8080. A TLS certificate is not verified.",
		Example: "  gateway health\n  gateway health https://127.0.0.1:8443",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := askReady(cmp.Or(cmd.Flags().Arg(0), os.Getenv("GATEWAY_HEALTH_URL"), "http://127.0.0.1:8080")); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "ready")
			return nil
		},
	}
}

func askReady(address string) error {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" {
		return fmt.Errorf("%q must be a URL such as http://127.0.0.1:8080", address)
	}
	// The certificate names the gateway's public host and not its loopback, and the probe sends no secret.
	client := http.Client{Timeout: 4 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	resp, err := client.Get(base.ResolveReference(&url.URL{Path: "/readyz"}).String())
	if err != nil {
		return fmt.Errorf("not ready: %w", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 512)) // The status is enough without it.
	return fmt.Errorf("not ready: %d %q", resp.StatusCode, cmp.Or(gjson.GetBytes(body, "error.message").String(), string(body)))
}
