package access

import (
	"cmp"
	"net/http"
	"reflect"
	"slices"
	"strings"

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
	if before == nil && slices.ContainsFunc(s.Config.JWT, func(rule *config.JWT) bool { return rule.Key == key.Name }) {
		// The tokens may be another team's, whose requests would then be this one's to read.
		return notGranted("name", "is one that an issuer's tokens act as, so only an admin can create that key")
	}
	if key.LogBodies != (before != nil && before.LogBodies) {
		return notGranted("log_bodies", "can be changed only by an admin")
	}
	had, team := givenInTeam(before, key.Team), s.teams[key.Team]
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
		checkPolicy(key.Policy, had.Policy),
		checkGuardsKept(key, before),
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

// checkPolicy lets no field be set, as a key's policy wins over those that only an admin can write.
func checkPolicy(wanted, had config.PolicyLayer) error {
	wanted.Guards = nil // They only add to the others.
	for field, value := range reflect.ValueOf(wanted).Fields() {
		if !value.IsZero() && !hasValue(had, field, value) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			return notGranted("policy."+name, "must be the team's, or be left out")
		}
	}
	return nil
}

func checkGuardsKept(key, before *config.Key) error {
	for _, guard := range cmp.Or(before, key).Policy.Guards {
		if !slices.Contains(key.Policy.Guards, guard) {
			return notGranted("policy.guards", "can lose %q only through an admin", guard)
		}
	}
	return nil
}

// InheritPolicy leaves out of a key's policy what a team_admin has copied from its team's.
// A copy would outlast the team's value, and so keep what an admin later takes from the team.
func (s *Snapshot) InheritPolicy(who Admin, before, key *config.Key) {
	team := s.teams[key.Team]
	if who.Role == config.RoleAdmin || team == nil || !who.Manages(key.Team) {
		return
	}
	had := givenInTeam(before, key.Team).Policy
	for field, value := range reflect.ValueOf(&key.Policy).Elem().Fields() {
		if hasValue(team.Policy, field, value) && !hasValue(had, field, value) {
			value.SetZero()
		}
	}
}

func hasValue(policy config.PolicyLayer, field reflect.StructField, value reflect.Value) bool {
	return reflect.DeepEqual(reflect.ValueOf(policy).FieldByIndex(field.Index).Interface(), value.Interface())
}

// givenInTeam returns what a key had, if it had it in this team, and otherwise a key that has nothing.
func givenInTeam(before *config.Key, team string) *config.Key {
	if before == nil || before.Team != team {
		return &config.Key{}
	}
	return before
}

func notGranted(field, format string, args ...any) error {
	refusal := chat.Errorf(http.StatusForbidden, chat.CodeNotAllowed, field+" "+format, args...)
	refusal.Param = field
	return refusal
}
