package access

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"drover/internal/chat"
	"drover/internal/config"
)

// maxNamed bounds the keys that one error or log line names.
const maxNamed = 20

// conflict is one way in which a stored key or team does not fit a configuration.
type conflict struct {
	// subject names the key or the team, as a message does.
	subject string
	kind    conflictKind
	// with names the file's key, the team, the model or the guard.
	with string
}

type conflictKind int

const (
	// A key that has the name or the secret of one in the file is left out.
	clash conflictKind = iota
	// So is a team that has the name of one in the file.
	teamClash
	// A key whose team is missing is refused.
	missingTeam
	// A key or a team whose summary_model is missing works, and the gateway chooses a model for its summaries.
	missingSummaryModel
	// The model calls of a key or a team whose guard is missing are refused.
	missingGuard
)

func keyNamed(key *config.Key) string { return strconv.Quote(key.Name) }

func teamNamed(team *config.Team) string { return "the team " + strconv.Quote(team.Name) }

func (c conflict) String() string {
	switch c.kind {
	case clash:
		return fmt.Sprintf("%s has the name or the secret of the configuration's key %q", c.subject, c.with)
	case teamClash:
		return c.subject + " has the name of one in the configuration"
	case missingTeam:
		return fmt.Sprintf("%s is in the missing team %q", c.subject, c.with)
	case missingGuard:
		return fmt.Sprintf("%s has the missing guard %q", c.subject, c.with)
	}
	return fmt.Sprintf("%s has the missing summary_model %q", c.subject, c.with)
}

// checkReferences notes what a stored key names and the configuration lacks. Its
// models and tools need no check: one that is missing only allows it less.
func (s *Snapshot) checkReferences(entry *Entry) {
	key := entry.Key
	if expired(key) { // It spends nothing, so it must not hold up a reload.
		return
	}
	if entry.Stranded() {
		s.conflicts = append(s.conflicts, conflict{keyNamed(key), missingTeam, key.Team})
	}
	s.checkPolicyNames(keyNamed(key), &key.Policy)
}

func (s *Snapshot) checkPolicyNames(subject string, policy *config.PolicyLayer) {
	if s.lacksModel(policy.SummaryModel) {
		s.conflicts = append(s.conflicts, conflict{subject, missingSummaryModel, policy.SummaryModel})
	}
	for _, name := range policy.Guards {
		if s.Config.Guard(name) == nil {
			s.conflicts = append(s.conflicts, conflict{subject, missingGuard, name})
		}
	}
}

func (s *Snapshot) requireGuards(policy *config.PolicyLayer) error {
	for _, name := range policy.Guards {
		if s.Config.Guard(name) == nil {
			return chat.Invalid("policy.guards", "has %q, which is not among the guards", name)
		}
	}
	return nil
}

func (s *Snapshot) lacksModel(name string) bool {
	if name == "" {
		return false
	}
	target, err := s.Config.Resolve(name)
	return err != nil || target.Model == nil
}

// conflictsSince returns the conflicts that an earlier snapshot did not have.
func (s *Snapshot) conflictsSince(earlier *Snapshot) []conflict {
	known := make(map[conflict]bool, len(earlier.conflicts))
	for _, c := range earlier.conflicts {
		known[c] = true
	}
	return slices.DeleteFunc(slices.Clone(s.conflicts), func(c conflict) bool { return known[c] })
}

// leftOut names the stored keys and teams that the snapshot does not hold. It is nil if it holds all.
func (s *Snapshot) leftOut() error {
	err := errors.Join(s.stored.keys.unreadable, s.stored.teams.unreadable)
	if clashes := ofKind(s.conflicts, clash); len(clashes) > 0 {
		err = errors.Join(err, fmt.Errorf("the configuration clashes with a key made through the admin API: %s", describe(clashes)))
	}
	if clashes := ofKind(s.conflicts, teamClash); len(clashes) > 0 {
		err = errors.Join(err, fmt.Errorf("the configuration clashes with a team made through the admin API: %s", describe(clashes)))
	}
	return err
}

func ofKind(conflicts []conflict, kind conflictKind) (found []conflict) {
	for _, c := range conflicts {
		if c.kind == kind {
			found = append(found, c)
		}
	}
	return found
}

// describe sorts conflicts by their subjects, lists the first few, and counts the rest.
func describe(conflicts []conflict) string {
	slices.SortStableFunc(conflicts, func(a, b conflict) int { return cmp.Compare(a.subject, b.subject) })
	var parts []string
	for _, c := range conflicts[:min(len(conflicts), maxNamed)] {
		parts = append(parts, c.String())
	}
	if len(conflicts) > maxNamed {
		parts = append(parts, fmt.Sprintf("and %d more", len(conflicts)-maxNamed))
	}
	return strings.Join(parts, ", ")
}
