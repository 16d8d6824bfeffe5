package access

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/config"
)

// CheckGrant refuses what a team_admin may not give a key. before is nil for a new one.
// What the key has already may stay while it stays in its team, since an admin gave it that.
func (s *Snapshot) CheckGrant(who Admin, before, key *config.Key) error {
	if who.Role == config.RoleAdmin {
		return nil
	}
	if !who.Manages(key.Team) {
		return notGranted("team", "must be one of your teams")
	}
	if err := s.requireTeam(key); err != nil {
		return err
	}
	had, team := cmp.Or(before, &config.Key{}), s.teams[key.Team]
	if key.LogBodies != had.LogBodies {
		return notGranted("log_bodies", "can be changed only by an admin")
	}
	if had.Team != key.Team {
		had = &config.Key{}
	}
	var models error
	if team.Models != nil {
		models = checkNames("models", key.Models, had.Models, team.Models)
	}
	return cmp.Or(
		models,
		checkNames("tools", key.Tools, had.Tools, team.Tools),
		checkBudget("budget", key.Budget, had.Budget, team.Budget),
		checkBudget("user_budget", key.UserBudget, had.UserBudget, team.Budget),
		checkBudget("session_budget", key.SessionBudget, had.SessionBudget, team.Budget),
		checkLimit("limits.rpm", key.Limits.RPM, had.Limits.RPM, team.Limits.RPM),
		checkLimit("limits.tpm", key.Limits.TPM, had.Limits.TPM, team.Limits.TPM),
		checkLimit("limits.concurrency", key.Limits.Concurrency, had.Limits.Concurrency, team.Limits.Concurrency),
		checkPolicy(key.Policy, had.Policy, team.Policy),
	)
}

func checkNames(field string, wanted, had, team config.Globs) error {
	for _, glob := range wanted {
		if !team.Cover(glob) && !slices.Contains(had, glob) {
			return notGranted(field, "has %q, which the team lacks", glob)
		}
	}
	return nil
}

// A key may go without a budget or a limit of its own, since its team's still holds it.
func checkBudget(field string, wanted, had, team *billing.Budget) error {
	if wanted == nil || team == nil || wanted.USD <= team.USD || had != nil && *had == *wanted {
		return nil
	}
	return notGranted(field, "is more than the team's %s USD", team.USD)
}

func checkLimit(field string, wanted, had, team int) error {
	if team == 0 || wanted <= team || wanted == had {
		return nil
	}
	return notGranted(field, "is more than the team's %d", team)
}

// checkPolicy lets no field be overridden, as a key's policy wins over those that only an admin can write.
func checkPolicy(wanted, had, team config.PolicyLayer) error {
	fields, hadFields, teamFields := policyFields(wanted), policyFields(had), policyFields(team)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !bytes.Equal(fields[name], hadFields[name]) && !bytes.Equal(fields[name], teamFields[name]) {
			return notGranted("policy."+name, "must be the team's, or be left out")
		}
	}
	return nil
}

func policyFields(policy config.PolicyLayer) (fields map[string]json.RawMessage) {
	data, _ := json.Marshal(policy) // It holds nothing that could fail.
	_ = json.Unmarshal(data, &fields)
	return fields
}

func notGranted(field, format string, args ...any) error {
	refusal := chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed, field+" "+format, args...)
	refusal.Param = field
	return refusal
}
