package signon

import (
	"log/slog"
	"testing"
	"time"

	"drover/internal/config"
	"drover/test/harness"
	"drover/test/issuertest"
)

func TestAWithdrawnKeyLastsOnlyAsLongAsWhatIsRemembered(t *testing.T) {
	provider := issuertest.Start(t)
	rules := []*config.JWT{{Issuer: provider.Issuer(), Audience: "drover", Key: "shop"}}
	tokens := NewTokens(NewIssuers(slog.Default()))
	accepts := func(token string) bool {
		_, err := tokens.Verify(t.Context(), rules, token)
		return err == nil
	}
	seen := provider.Token(nil)
	if !accepts(seen) {
		t.Fatal("a good token is refused")
	}
	old := *provider.Keypair
	provider.Rotate()
	issuer := tokens.issuers.at(provider.Issuer())
	issuer.latest.Load().at, issuer.asked = time.Now().Add(-2*keysLast), time.Time{}
	harness.Eventually(t, "the old keys are read again", func() bool {
		fresh, err := old.SignJWT(provider.Payload(issuertest.Claims{"jti": time.Now().String()}))
		return err == nil && !accepts(fresh)
	})
	if !accepts(seen) {
		t.Error("a token that was just accepted had its signature checked again")
	}
	for hash, remembered := range tokens.verified.All() {
		remembered.until = remembered.until.Add(-recheckAfter)
		tokens.verified.Set(hash, remembered)
	}
	if accepts(seen) {
		t.Error("a token outlives its withdrawn key by more than recheckAfter")
	}
}
