package ratelimit

import (
	"fmt"
	"time"

	"drover/internal/billing"
)

// Kind says what a scope limits.
type Kind uint8

// The kinds of scope, from the most widely shared to the narrowest.
const (
	Gateway Kind = iota
	Provider
	Model
	Target
	Team
	Key
	User
	Run
)

func (k Kind) String() string {
	return [...]string{"gateway", "provider", "model", "target", "team", "key", "user", "run"}[k]
}

func (k Kind) isCaller() bool { return k >= Team }

// Scope is one thing that has limits. They travel with each claim, so a scope's
// state outlives a reload and follows changed limits.
type Scope struct {
	Kind Kind
	// Name is unique within its kind.
	Name string
	// A limit of zero is none.
	RPM, TPM, Concurrency int
	Budget                *billing.Budget
	// Account says whose spend Budget counts.
	Account billing.Account
	// Counted says that the call has already taken its request from this scope.
	Counted bool
}

type scopeID struct {
	kind Kind
	name string
}

func (s *Scope) id() scopeID { return scopeID{s.Kind, s.Name} }

// String names the scope in a message.
func (s *Scope) String() string {
	if s.Kind == Gateway {
		return "the gateway"
	}
	return fmt.Sprintf("%s %q", s.Kind, s.Name)
}

// requests is how many a claim takes from s.
func (s *Scope) requests() int {
	if s.Counted {
		return 0
	}
	return 1
}

// share is how many of a claim's tokens s reserves. It is at most a full
// bucket, or a large cap could never be admitted.
func (s *Scope) share(tokens int) int { return max(0, min(tokens, s.TPM)) }

// Claim is what one candidate needs. It gets all of its scopes or none.
type Claim struct {
	// Scopes names each scope once, and must not change until the hold is settled.
	Scopes []Scope
	// Tokens is the estimate to reserve. At most a full bucket is taken.
	Tokens int
	// The call's cost at its full cap, at a lowered cap, and with the least useful reply.
	Full, Reduced, Least billing.Money
	// MaxWait counts from the start of Admit. Zero refuses at once.
	MaxWait time.Duration
}
