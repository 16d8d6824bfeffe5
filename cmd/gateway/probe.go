package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"drover/internal/config"
	"drover/internal/providers"
)

// probe is the result of trying one of a provider's keys.
type probe struct {
	Provider string `json:"provider"`
	// Key counts the provider's keys from 1.
	Key        int    `json:"key"`
	OK         bool   `json:"ok"`
	Error      string `json:"error,omitempty"`
	Suggestion string `json:"suggestion,omitempty"`

	provider *config.Provider
}

func probeAll(ctx context.Context, all []*config.Provider) []probe {
	const atOnce = 16
	probes := []probe{}
	for _, p := range all {
		for i := range p.APIKeys {
			probes = append(probes, probe{Provider: p.Name, Key: i + 1, provider: p})
		}
	}
	var client providers.Client
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range probes {
		group.Go(func() error { probes[i].run(ctx, &client); return nil })
	}
	_ = group.Wait() // Each probe keeps its own failure.
	return probes
}

func (p *probe) run(ctx context.Context, client *providers.Client) {
	const timeToAnswer = 10 * time.Second
	patience := p.provider.Timeouts.Connect + min(p.provider.Timeouts.Idle, timeToAnswer)
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer in %s", patience))
	defer cancel()
	status, err := client.Probe(ctx, p.provider, p.provider.APIKeys[p.Key-1])
	p.OK = err == nil
	if p.OK {
		return
	}
	p.Error = err.Error()
	switch {
	case status == 0:
		p.Suggestion = "check base_url and the network"
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		p.Suggestion = "try again later"
	case status == http.StatusNotFound || status < http.StatusBadRequest:
		p.Suggestion = "check base_url, which includes the API's version, as in /v1"
	case p.provider.Credential != nil:
		p.Suggestion = "check the cloud credentials, and their permissions"
	default:
		p.Suggestion = "check api_key"
	}
}

func probeVerdict(probes []probe) error {
	failed := slices.DeleteFunc(slices.Clone(probes), func(p probe) bool { return p.OK })
	if len(failed) == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d probes failed", len(failed), len(probes))
}

func printProbes(out io.Writer, probes []probe) error {
	if len(probes) == 0 {
		return nil
	}
	rows := [][]string{{"PROVIDER", "KEY", "RESULT"}}
	for _, p := range probes {
		result := "ok"
		if !p.OK {
			result = p.Error + "; " + p.Suggestion
		}
		rows = append(rows, []string{p.Provider, strconv.Itoa(p.Key), result})
	}
	fmt.Fprintln(out)
	return printTable(out, rows)
}
