package server

import (
	"context"
	"net/http"

	"drover/internal/billing"
	"drover/internal/ratelimit"
	"drover/internal/server/limits"
)

// ownUsage is how a caller's key, team and end user stand.
type ownUsage struct {
	Key  accountUsage  `json:"key"`
	Team *limits.State `json:"team,omitempty"`
	User *accountUsage `json:"user,omitempty"`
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
	scopes := who.Scopes(user)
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
	return reply, nil
}

// spend reads an account's spend in the current period of each length.
func (s *Server) spend(ctx context.Context, account billing.Account) map[billing.Period]billing.Money {
	spend, err := s.Ledger.SpentByPeriod(ctx, account)
	if err != nil {
		s.Telemetry.Log.Warn("a key's spend cannot be read", "error", err)
	}
	return spend
}
