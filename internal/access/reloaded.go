package access

import (
	"bytes"
	"encoding/json"

	"drover/internal/audit"
	"drover/internal/billing"
	"drover/internal/config"
)

// reloadChange says what a reload changed of who may use what. Other settings may hold secrets, and are left out.
func reloadChange(old, next *config.Config) audit.Change {
	before, after := auditedParts(old), auditedParts(next)
	for name, part := range before {
		if bytes.Equal(part, after[name]) {
			delete(before, name)
			delete(after, name)
		}
	}
	return audit.Change{Action: "config.reload", Target: "configuration", Before: before, After: after}
}

func auditedParts(cfg *config.Config) map[string]json.RawMessage {
	parts := map[string]json.RawMessage{}
	add := func(name string, value any) {
		parts[name], _ = json.Marshal(value) // None holds anything that could fail.
	}
	type budgeted struct {
		Budget *billing.Budget `json:"budget,omitzero"`
		Limits config.Limits   `json:"limits,omitzero"`
	}
	add("budget", cfg.Budget)
	for _, admin := range cfg.Admins {
		add("admins."+admin.Name, map[string]any{"role": admin.Role, "teams": admin.Teams})
	}
	for _, key := range cfg.Keys {
		add("keys."+key.Name, key)
	}
	for _, team := range cfg.Teams {
		add("teams."+team.Name, team)
	}
	for _, provider := range cfg.Providers {
		add("providers."+provider.Name, budgeted{Budget: cfg.BudgetOf(provider)})
	}
	for _, model := range cfg.Models {
		add("models."+model.Name, budgeted{model.Budget, model.Limits})
	}
	for _, route := range cfg.Routes {
		var models []string
		for _, model := range route.Models() {
			models = append(models, model.Name)
		}
		add("routes."+route.Name, map[string]any{"models": models, "policy": route.Policy})
	}
	return parts
}
