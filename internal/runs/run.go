// Package runs follows runs while they last: a session, or else one conversation.
// What they cost and how they scored is the ledger's business.
package runs

import (
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"drover/internal/billing"
)

// maxAssignments bounds the routes that one run keeps its place in.
const maxAssignments = 16

// Run is what a request needs to know of the run that it is part of.
type Run struct {
	billing.Run

	// Failed says that it has had a score under PassMark.
	Failed bool `json:"-"`
	// stored says that the tracker holds it, and changed that it holds an older state.
	stored, changed bool
}

// PassMark is the least score of a run that went well.
const PassMark = 0.5

// Start begins a run with its first request. session is empty for a conversation.
func Start(requestID, session, task string, at time.Time) *Run {
	r := &Run{Run: billing.Run{ID: "run_" + strings.TrimPrefix(requestID, "req_"), Session: session, Task: task, Started: at.UTC()}}
	if session == "" {
		r.Session = r.ID
	}
	return r
}

// IsConversation reports whether the client gave the run no name.
func (r *Run) IsConversation() bool { return r.Session == r.ID }

// AssignmentIn returns the run's place in a route, if it has one.
func (r *Run) AssignmentIn(route string) (billing.Assignment, bool) {
	at := slices.IndexFunc(r.Assignments, func(a billing.Assignment) bool { return a.Route == route })
	if at < 0 {
		return billing.Assignment{}, false
	}
	return r.Assignments[at], true
}

// Assign gives the run its place in a route, and reports whether it can keep another.
func (r *Run) Assign(a billing.Assignment) bool {
	if len(r.Assignments) == maxAssignments {
		return false
	}
	r.Assignments, r.changed = append(r.Assignments, a), true
	return true
}

// Draw returns a number from 0 up to 1 that is random for the run and a purpose, and the same on every replica.
func (r *Run) Draw(purpose string) float64 {
	return float64(xxhash.Sum64String(purpose+"\x00"+r.ID)>>11) / (1 << 53)
}
