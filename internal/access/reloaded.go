package access

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strconv"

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
	if names := changedSecrets(old, next); names != nil {
		after["changed_secrets"], _ = json.Marshal(names) // Strings cannot fail.
	}
	return audit.Change{Action: "config.reload", Target: "configuration", Before: before, After: after}
}

// changedSecrets names the admins and keys that have another secret, and the files that hold another.
func changedSecrets(old, next *config.Config) (names []string) {
	before := secretDigests(old)
	for name, digest := range secretDigests(next) {
		if was, known := before[name]; known && was != digest {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func secretDigests(cfg *config.Config) map[string][sha256.Size]byte {
	digests := map[string][sha256.Size]byte{config.AdminKeyActor: sha256.Sum256([]byte(cfg.AdminKey))}
	for _, admin := range cfg.Admins {
		digests["admins."+admin.Name] = admin.Hash
	}
	for _, key := range cfg.Keys {
		digests["keys."+key.Name] = key.Hash
	}
	for path, digest := range cfg.Files {
		digests["file:"+path] = digest
	}
	return digests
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
	add("policy", cfg.TopPolicy())
	add("log.bodies", cfg.Log.Bodies)
	add("database.retention", cfg.Database.Retention.String())
	for _, admin := range cfg.Admins {
		add("admins."+admin.Name, map[string]any{"role": admin.Role, "teams": admin.Teams})
	}
	if sso := cfg.SSO; sso != nil {
		var roles []map[string]any
		for _, rule := range sso.Roles {
			roles = append(roles, map[string]any{"group": rule.Group, "role": rule.Role, "teams": rule.Teams})
		}
		add("sso", map[string]any{"issuer": sso.Issuer, "client_id": sso.ClientID, "groups_claim": sso.GroupsClaim, "roles": roles})
	}
	for i, rule := range cfg.JWT {
		add("jwt."+strconv.Itoa(i), map[string]any{"issuer": rule.Issuer, "audience": rule.Audience, "claims": rule.Claims, "key": rule.Key, "user_claim": rule.UserClaim})
	}
	for _, hook := range cfg.Alerts {
		add("alerts."+hook.Name, map[string]any{"format": hook.Format, "events": hook.Events})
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
