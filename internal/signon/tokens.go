package signon

import (
	"context"
	"crypto/sha256"
	"slices"
	"time"

	"github.com/maypok86/otter/v2"

	"drover/internal/config"
)

const (
	// A token is checked again after recheckAfter, so that it does not long outlive a key that its issuer withdrew.
	recheckAfter = time.Minute
	maxVerified  = 50_000
	maxToken     = 32 << 10
	maxUser      = 256
)

// Tokens verifies the JWTs of the client API.
type Tokens struct {
	issuers  *Issuers
	verified *otter.Cache[[sha256.Size]byte, verified]
}

// Bearer is what a token stands for.
type Bearer struct {
	// Key names the key that it acts as.
	Key string
	// User is empty unless its rule has a user_claim.
	User string
}

type verified struct {
	Bearer
	// rule belongs to one configuration, so a reload has every token checked again.
	rule  *config.JWT
	until time.Time
}

// NewTokens returns a verifier that remembers the tokens it has accepted.
func NewTokens(issuers *Issuers) *Tokens {
	return &Tokens{issuers, otter.Must(&otter.Options[[sha256.Size]byte, verified]{MaximumSize: maxVerified})}
}

// Verify applies the first rule that a token matches. Its error is a *chat.Error.
func (t *Tokens) Verify(ctx context.Context, rules []*config.JWT, raw string) (Bearer, error) {
	if len(raw) > maxToken {
		return Bearer{}, badToken("is longer than %d KiB", maxToken>>10)
	}
	hash := sha256.Sum256([]byte(raw))
	if known, ok := t.verified.GetIfPresent(hash); ok && time.Now().Before(known.until) && slices.Contains(rules, known.rule) {
		return known.Bearer, nil
	}
	fresh, err := t.check(ctx, rules, raw)
	if err != nil {
		return Bearer{}, err
	}
	t.verified.Set(hash, fresh)
	return fresh.Bearer, nil
}

func (t *Tokens) check(ctx context.Context, rules []*config.JWT, raw string) (verified, error) {
	// The claims only choose among the configured issuers until one of those has vouched for them.
	said := claimsOf(raw)
	from := said.text("iss")
	if !slices.ContainsFunc(rules, func(rule *config.JWT) bool { return rule.Issuer == from }) {
		return verified{}, badToken("is from an issuer that the gateway does not trust")
	}
	token, err := t.issuers.at(from).verify(ctx, raw)
	if err != nil {
		return verified{}, err
	}
	mismatch := "is addressed to another audience"
	for _, rule := range rules {
		if rule.Issuer != from || !slices.Contains(token.Audience, rule.Audience) {
			continue
		}
		if !said.match(rule.Claims) {
			mismatch = "lacks the claims that the gateway asks for"
			continue
		}
		v := verified{Bearer{Key: rule.Key}, rule, time.Now().Add(min(recheckAfter, time.Until(token.Expiry)))}
		if rule.UserClaim == "" {
			return v, nil
		}
		if v.User = said.text(rule.UserClaim); v.User == "" || len(v.User) > maxUser {
			return verified{}, badToken("must name its end user in the claim %q, in at most %d bytes", rule.UserClaim, maxUser)
		}
		return v, nil
	}
	return verified{}, badToken("%s", mismatch)
}

func (c claims) match(required map[string]string) bool {
	for name, value := range required {
		if !slices.Contains(c.values(name), value) {
			return false
		}
	}
	return true
}
