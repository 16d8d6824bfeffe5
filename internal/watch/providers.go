package watch

import (
	"context"
	"fmt"
	"time"

	"drover/internal/alerts"
	"drover/internal/billing"
)

const (
	// downAfter failed calls in a row make a provider down.
	downAfter = 3
	// outageLife frees the alert of an outage whose end no replica lived to see.
	outageLife = 24 * time.Hour
)

// providerState is what calls have shown since the last that succeeded.
type providerState struct {
	failures int
	cause    string
}

// ProviderAnswered notes a call that succeeded.
func (w *Watcher) ProviderAnswered(name string) {
	w.changeProvider(name, func(p *providerState) { *p = providerState{} })
}

// ProviderFailed notes a failure that was not the request's fault. A certain one needs no repeating.
func (w *Watcher) ProviderFailed(name string, cause error, certain bool) {
	w.changeProvider(name, func(p *providerState) {
		p.failures, p.cause = p.failures+1, billing.Clip(cause.Error(), billing.MaxDetail)
		if certain {
			p.failures = downAfter
		}
	})
}

func (w *Watcher) changeProvider(name string, change func(*providerState)) {
	if !w.wants(alerts.Provider) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.providers[name] == nil {
		if w.providers == nil {
			w.providers = map[string]*providerState{}
		}
		w.providers[name] = new(providerState)
	}
	change(w.providers[name])
}

func (w *Watcher) checkProviders(ctx context.Context) {
	for _, p := range w.Config().Providers {
		state, called := w.stateOf(p.Name)
		id, alert := "provider "+p.Name, alerts.Alert{Event: alerts.Provider, Subject: p.Name, Scope: "provider"}
		switch {
		case state.failures >= downAfter:
			alert.Message = fmt.Sprintf("Drover: provider %q is down: %s", p.Name, state.cause)
			w.raise(ctx, id, outageLife, alert)
		case called && state.failures == 0:
			alert.Message = fmt.Sprintf("Drover: provider %q is up again.", p.Name)
			w.resolve(ctx, id, alert)
		}
	}
}

func (w *Watcher) stateOf(provider string) (_ providerState, called bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if state := w.providers[provider]; state != nil {
		return *state, true
	}
	return providerState{}, false
}
