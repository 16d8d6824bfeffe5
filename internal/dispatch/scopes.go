package dispatch

import (
	"strconv"

	"drover/internal/billing"
	"drover/internal/config"
	"drover/internal/ratelimit"
)

// scopes returns all that limits a call to the target, but for its caller. It leaves room for those.
func (t *target) scopes(room int) []ratelimit.Scope {
	scopes := make([]ratelimit.Scope, 0, 3+room)
	gateway, provider := t.OuterBudgets()
	if gateway != nil {
		scopes = append(scopes, GatewayScope(gateway))
	}
	if provider != nil {
		scopes = append(scopes, ProviderScope(t.Provider, provider))
	}
	return append(ModelScopes(scopes, t.Deployment), t.scope())
}

// GatewayScope holds the budget of the whole gateway.
func GatewayScope(budget *billing.Budget) ratelimit.Scope {
	return ratelimit.Scope{Kind: ratelimit.Gateway, Name: "gateway", Budget: budget}
}

// ProviderScope holds a provider's budget.
func ProviderScope(p *config.Provider, budget *billing.Budget) ratelimit.Scope {
	return ratelimit.Scope{Kind: ratelimit.Provider, Name: p.Name, Budget: budget, Account: billing.Account{Provider: p.Name}}
}

// ModelScopes appends a deployment's limits and budget, and those that it shares with its model's others.
func ModelScopes(scopes []ratelimit.Scope, d *config.Deployment) []ratelimit.Scope {
	m := d.Model
	if d.ID == m.Name {
		return append(scopes, modelScope(d.ID, d.Limits, m.Budget, billing.Account{Model: m.Name}))
	}
	return append(scopes,
		modelScope(m.Name, m.Limits, m.Budget, billing.Account{Model: m.Name}),
		modelScope(d.ID, d.Limits, d.Budget, billing.Account{Model: m.Name, Provider: d.Provider.Name}))
}

func modelScope(name string, l config.Limits, budget *billing.Budget, account billing.Account) ratelimit.Scope {
	return ratelimit.Scope{Kind: ratelimit.Model, Name: name, RPM: l.RPM, TPM: l.TPM, Concurrency: l.Concurrency, Budget: budget, Account: account}
}

// TargetScope names a deployment with one key of its pool.
func TargetScope(d *config.Deployment, keyIndex int) ratelimit.Scope {
	if len(d.Provider.APIKeys) == 1 {
		return ratelimit.Scope{Kind: ratelimit.Target, Name: d.ID}
	}
	return ratelimit.Scope{Kind: ratelimit.Target, Name: d.ID + "#" + strconv.Itoa(keyIndex)}
}
