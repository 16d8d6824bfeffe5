package dispatch

import (
	"net/http"

	"drover/internal/chat"
)

// Outages hears what each attempt says about its provider as a whole.
type Outages interface {
	ProviderAnswered(name string)
	ProviderFailed(name string, cause error, certain bool)
}

// reportOutage leaves out rate limits, and whatever the request was to blame for. e is nil on success.
func (d *Dispatcher) reportOutage(t *target, e *chat.Error) {
	switch {
	case d.Outages == nil:
	case e == nil:
		d.Outages.ProviderAnswered(t.Provider.Name)
	case e.Inconclusive || t.mayRenew(e):
	case e.Class == chat.Account, e.Class == chat.Transient && e.Status != http.StatusTooManyRequests:
		d.Outages.ProviderFailed(t.Provider.Name, e, revokesKey(e) && len(t.Provider.APIKeys) == 1)
	}
}
