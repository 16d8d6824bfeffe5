package app

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"drover/internal/access"
	"drover/internal/config"
	"drover/internal/console"
	"drover/internal/providers/kinds"
	"drover/internal/router"
)

// ensureKeys makes the keys without which a first start would be unusable or open to the network.
func (a *app) ensureKeys(ctx context.Context, cfg *config.Config) (err error) {
	if cfg.AdminKey == "" {
		if a.server.OwnAdminKey, _, err = access.AdminKey(cfg.DataDir); err != nil {
			return err
		}
		a.Log.Info("the admin key is in a file", "path", filepath.Join(cfg.DataDir, access.AdminKeyFile))
	}
	switch {
	case a.access.Snapshot().HadKeys(), len(cfg.JWT) > 0:
	case a.server.Loopback:
		a.Log.Info("no key exists yet, so any key works from this machine")
	default:
		secret, err := a.access.CreateFirstKey(ctx, config.Key{Name: "default"})
		if err != nil || secret == "" { // Another replica may have made it, and shown it.
			return err
		}
		fmt.Fprintf(a.Out, "The gateway is open to the network, so it made an API key. It is shown only this once:\n\n  %s\n\n", secret)
	}
	return nil
}

// announce logs what the routes will call and at what price, and then that the gateway is up.
func (a *app) announce(cfg *config.Config, address net.Addr) {
	for _, route := range cfg.Routes {
		if route.Strategy == config.Adaptive {
			a.Log.Info("route", "route", route.Name, "baseline", route.Baseline.Name, "candidates", router.SettingsOf(route).Candidates)
		}
		for level, tier := range route.Tiers {
			for _, m := range slices.Concat(tier.Models, tier.WithTools) {
				attrs := []any{"route", route.Name, "tier", config.TierNames[level], "model", m.Name}
				if price := m.Deployments[0].Price; price != nil {
					attrs = append(attrs, "input_usd_per_million", price.Input, "output_usd_per_million", price.Output)
				}
				a.Log.Info("route", attrs...)
			}
		}
	}
	if cfg.Simulates() {
		a.Log.Warn("the demo provider's replies are a simulation; set " + strings.Join(kinds.KeyVariables(), ", ") + " or OLLAMA_HOST for real ones")
	}
	a.Log.Info("listening", "address", address.String(), "console", consoleURL(address.(*net.TCPAddr), cfg.Certificate != nil))
}

// consoleURL is for a browser on this machine, which cannot open 0.0.0.0.
func consoleURL(address *net.TCPAddr, secure bool) string {
	u := url.URL{Scheme: "http", Host: address.String(), Path: console.Path}
	if address.IP.IsUnspecified() {
		u.Host = fmt.Sprint("localhost:", address.Port)
	}
	if secure {
		u.Scheme = "https"
	}
	return u.String()
}
