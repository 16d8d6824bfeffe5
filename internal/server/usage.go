package server

import (
	"cmp"
	"context"
	"net/http"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/ratelimit"
	"drover/internal/runs"
	"drover/internal/server/limits"
)

// ownUsage is how a caller's key, team, end user and run stand.
type ownUsage struct {
	Key  accountUsage  `json:"key"`
	Team *limits.State `json:"team,omitempty"`
	User *accountUsage `json:"user,omitempty"`
	// SessionBudget is what each run may spend, and Session the run that the caller named.
	SessionBudget *billing.Budget `json:"session_budget,omitempty"`
	Session       *limits.State   `json:"session,omitempty"`
}

type accountUsage struct {
	limits.State
	// Spend is nil while the database cannot be read.
	Spend map[billing.Period]billing.Money `json:"spend_usd"`
}

func (s *Server) usage(r *http.Request, who caller) (any, error) {
	user, refusal := endUser(r, r.URL.Query().Get("user"))
	if refusal != nil {
		return nil, refusal
	}
	session := cmp.Or(sessionOf(r), runs.SessionName(r.URL.Query().Get("session")))
	run, err := s.budgetedRun(r.Context(), who, session)
	if err != nil {
		s.Telemetry.Log.Warn("a run cannot be read", "error", err)
		return nil, chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the run cannot be read; the gateway's log has the cause")
	}
	scopes := who.Scopes(user, run)
	states, err := limits.Read(r.Context(), s.Pipeline.Dispatcher.Limiter, s.Telemetry.Log, scopes)
	if err != nil {
		return nil, err
	}
	byKind := map[ratelimit.Kind]*limits.State{}
	for i, scope := range scopes {
		byKind[scope.Kind] = &states[i]
	}
	reply := ownUsage{
		Key:  accountUsage{*byKind[ratelimit.Key], s.spend(r.Context(), billing.Account{Key: who.Key.Name})},
		Team: byKind[ratelimit.Team],
	}
	if user != "" {
		reply.User = &accountUsage{Spend: s.spend(r.Context(), billing.Account{Key: who.Key.Name, User: user})}
		if state := byKind[ratelimit.User]; state != nil {
			reply.User.State = *state
		}
		reply.User.Name = user
	}
	if reply.SessionBudget = who.Key.SessionBudget; reply.SessionBudget != nil && session != "" {
		unstarted := &limits.State{Budget: &limits.Budget{Budget: *reply.SessionBudget}}
		reply.Session = cmp.Or(byKind[ratelimit.Run], unstarted)
		reply.Session.Name = session
	}
	return reply, nil
}

// budgetedRun returns the live run of a name, if that has a budget. Asking does not keep it alive.
func (s *Server) budgetedRun(ctx context.Context, who caller, name string) (*billing.Run, error) {
	if who.Key.SessionBudget == nil || name == "" {
		return nil, nil
	}
	live := s.Pipeline.Runs.Of(who.Key, who.config.Timeouts.Run)
	run, err := live.Peek(ctx, name)
	if run == nil {
		run, err = live.Recorded(ctx, name)
	}
	if run == nil {
		return nil, err
	}
	return &run.Run, nil
}

// spend reads an account's spend in the current period of each length.
func (s *Server) spend(ctx context.Context, account billing.Account) map[billing.Period]billing.Money {
	spend, err := s.Ledger.SpentByPeriod(ctx, account)
	if err != nil {
		s.Telemetry.Log.Warn("a key's spend cannot be read", "error", err)
	}
	return spend
}
