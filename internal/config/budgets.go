package config

import "drover/internal/billing"

func readBudget(n *node) *billing.Budget {
	if !n.present() {
		return nil
	}
	return &billing.Budget{
		USD:    n.get("usd").required("a number of dollars").money(0),
		Period: choice(n.get("period"), billing.Total, billing.Day, billing.Week, billing.Month, billing.Total),
	}
}

// readSessionBudget takes no period but total, since a run's budget lasts as long as the run.
func readSessionBudget(n *node) *billing.Budget {
	if !n.present() {
		return nil
	}
	return &billing.Budget{USD: n.get("usd").required("a number of dollars").money(0), Period: choice(n.get("period"), billing.Total, billing.Total)}
}

func (c *Config) readProviderBudgets(list *node) {
	for i, n := range list.items() {
		c.budgets[c.Providers[i]] = readBudget(n.get("budget"))
	}
}

// BudgetOf returns a provider's budget, or nil.
func (c *Config) BudgetOf(p *Provider) *billing.Budget { return c.budgets[p] }

// OuterBudgets returns the whole gateway's budget and that of the deployment's provider. Each may be nil.
func (d *Deployment) OuterBudgets() (gateway, provider *billing.Budget) {
	return d.config.Budget, d.config.BudgetOf(d.Provider)
}

// Budgeted reports whether a budget covers every call to the deployment, whoever makes it.
func (d *Deployment) Budgeted() bool {
	gateway, provider := d.OuterBudgets()
	return gateway != nil || provider != nil || d.Model.Budget != nil || d.Budget != nil
}
