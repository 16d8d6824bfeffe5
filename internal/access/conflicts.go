package access

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"drover/internal/config"
)

// maxNamed bounds the keys that one error or log line names.
const maxNamed = 20

// conflict is one way in which a stored key does not fit a configuration.
type conflict struct {
	key  *config.Key
	kind conflictKind
	// with names the file's key, the team or the model.
	with string
}

type conflictKind int

const (
	// A key that has the name or the secret of one in the file is left out.
	clash conflictKind = iota
	// A key whose team is missing is refused.
	missingTeam
	// A key whose summary_model is missing works, and the gateway chooses a model for its summaries.
	missingSummaryModel
)

func (c conflict) String() string {
	switch c.kind {
	case clash:
		return fmt.Sprintf("%q has the name or the secret of the configuration's key %q", c.key.Name, c.with)
	case missingTeam:
		return fmt.Sprintf("%q is in the missing team %q", c.key.Name, c.with)
	}
	return fmt.Sprintf("%q has the missing summary_model %q", c.key.Name, c.with)
}

// checkReferences notes what a stored key names and the configuration lacks. Its
// models and tools need no check: one that is missing only allows it less.
func (s *Snapshot) checkReferences(entry *Entry) {
	key := entry.Key
	if expired(key) { // It spends nothing, so it must not hold up a reload.
		return
	}
	if entry.Stranded() {
		s.conflicts = append(s.conflicts, conflict{key, missingTeam, key.Team})
	}
	if name := key.Policy.SummaryModel; name != "" {
		target, err := s.Config.Resolve(name)
		if err != nil || target.Model == nil {
			s.conflicts = append(s.conflicts, conflict{key, missingSummaryModel, name})
		}
	}
}

// conflictsSince returns the conflicts that an earlier snapshot did not have.
func (s *Snapshot) conflictsSince(earlier *Snapshot) []conflict {
	type identity struct {
		key, with string
		kind      conflictKind
	}
	known := make(map[identity]bool, len(earlier.conflicts))
	for _, c := range earlier.conflicts {
		known[identity{c.key.Name, c.with, c.kind}] = true
	}
	return slices.DeleteFunc(slices.Clone(s.conflicts), func(c conflict) bool { return known[identity{c.key.Name, c.with, c.kind}] })
}

// leftOut names the stored keys that the snapshot does not hold. It is nil if it holds all.
func (s *Snapshot) leftOut() error {
	clashes := ofKind(s.conflicts, clash)
	if len(clashes) == 0 {
		return s.stored.unreadable
	}
	return errors.Join(s.stored.unreadable, fmt.Errorf("the configuration clashes with a key made through the admin API: %s", describe(clashes)))
}

func ofKind(conflicts []conflict, kind conflictKind) (found []conflict) {
	for _, c := range conflicts {
		if c.kind == kind {
			found = append(found, c)
		}
	}
	return found
}

// describe sorts conflicts by their keys' names, lists the first few, and counts the rest.
func describe(conflicts []conflict) string {
	slices.SortStableFunc(conflicts, func(a, b conflict) int { return cmp.Compare(a.key.Name, b.key.Name) })
	var parts []string
	for _, c := range conflicts[:min(len(conflicts), maxNamed)] {
		parts = append(parts, c.String())
	}
	if len(conflicts) > maxNamed {
		parts = append(parts, fmt.Sprintf("and %d more", len(conflicts)-maxNamed))
	}
	return strings.Join(parts, ", ")
}
