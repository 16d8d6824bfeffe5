// Package signon trusts OpenID issuers: people sign in to the console through
// one, and services show their tokens to the client API in place of a key.
package signon

import (
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/tidwall/gjson"

	"drover/internal/chat"
)

const (
	// An issuer's keys are read again once they are keysLast old, and for an
	// unknown key id, but never within askAtMostEvery of the last try.
	keysLast       = 5 * time.Minute
	askAtMostEvery = 5 * time.Second

	issuerTimeout = 5 * time.Second
	maxKeySet     = 1 << 20
)

// algorithms leaves out "none", and those with which a public key could sign.
var algorithms = []string{oidc.RS256, oidc.RS384, oidc.RS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.EdDSA}

var errIssuerDown = chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the issuer cannot be reached; the gateway's log has the cause")

// Issuers holds what each issuer has published. It asks only when it needs to, so one that is down does not hold up a start.
type Issuers struct {
	log   *slog.Logger
	byURL sync.Map // From a configured URL to its *issuer.
}

// NewIssuers returns a set that knows none yet.
func NewIssuers(log *slog.Logger) *Issuers { return &Issuers{log: log} }

func (all *Issuers) at(url string) *issuer {
	found, _ := all.byURL.LoadOrStore(url, &issuer{url: url, log: all.log})
	return found.(*issuer)
}

// issuer keeps its own keys, since go-oidc's remote set asks again for every bad signature, and never drops a withdrawn key otherwise.
type issuer struct {
	url    string
	log    *slog.Logger
	latest atomic.Pointer[published]

	asking sync.Mutex
	asked  time.Time
	failed bool
}

// published is an issuer's discovery document and keys.
type published struct {
	provider *oidc.Provider
	metadata struct {
		KeysURL string   `json:"jwks_uri"`
		Scopes  []string `json:"scopes_supported"`
	}
	keys []jose.JSONWebKey
	at   time.Time
}

// current waits only if nothing is known yet. What is old keeps serving while the issuer is down.
func (i *issuer) current() (*published, error) {
	known := i.latest.Load()
	if known == nil {
		return i.refresh()
	}
	if time.Since(known.at) > keysLast && i.asking.TryLock() {
		go func() {
			defer i.asking.Unlock()
			i.askIfDue()
		}()
	}
	return known, nil
}

func (i *issuer) refresh() (*published, error) {
	i.asking.Lock()
	defer i.asking.Unlock()
	if i.askIfDue(); i.failed {
		return nil, errIssuerDown
	}
	return i.latest.Load(), nil
}

// askIfDue runs under asking. Others wait for its result, so no one caller's context may end it.
func (i *issuer) askIfDue() {
	if time.Since(i.asked) < askAtMostEvery {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), issuerTimeout)
	defer cancel()
	fresh, err := discover(ctx, i.url)
	if i.asked, i.failed = time.Now(), err != nil; i.failed {
		i.log.Warn("an issuer's keys cannot be read", "issuer", i.url, "error", fmt.Sprintf("%.500v", err))
		return
	}
	i.latest.Store(fresh)
}

func discover(ctx context.Context, url string) (*published, error) {
	provider, err := oidc.NewProvider(ctx, url)
	if err != nil {
		return nil, err
	}
	p := &published{provider: provider, at: time.Now()}
	if err := provider.Claims(&p.metadata); err != nil {
		return nil, err
	}
	p.keys, err = fetchKeys(ctx, p.metadata.KeysURL)
	return p, err
}

func fetchKeys(ctx context.Context, url string) (keys []jose.JSONWebKey, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var set struct{ Keys []json.RawMessage }
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxKeySet)).Decode(&set); err != nil || resp.StatusCode != http.StatusOK || set.Keys == nil {
		return nil, errors.Join(fmt.Errorf("its jwks_uri gave no set of keys, with status %d", resp.StatusCode), err)
	}
	for _, text := range set.Keys {
		// RFC 7517 has a reader skip the kinds of key that it does not know.
		var key jose.JSONWebKey
		if key.UnmarshalJSON(text) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// keysWith returns the keys that have an id, or all for a token that names none.
func (p *published) keysWith(id string) (keys []crypto.PublicKey) {
	for _, key := range p.keys {
		if id == "" || key.KeyID == id {
			keys = append(keys, key.Key)
		}
	}
	return keys
}

// verify checks a token's signature, issuer and times. Its audience is for the caller to check.
func (i *issuer) verify(ctx context.Context, raw string) (*oidc.IDToken, error) {
	known, err := i.current()
	keyID := gjson.GetBytes(segment(raw, 0), "kid").String()
	if err == nil && known.keysWith(keyID) == nil {
		known, err = i.refresh()
	}
	if err != nil {
		return nil, err
	}
	keys := &oidc.StaticKeySet{PublicKeys: known.keysWith(keyID)}
	token, err := oidc.NewVerifier(i.url, keys, &oidc.Config{SkipClientIDCheck: true, SupportedSigningAlgs: algorithms}).Verify(ctx, raw)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return nil, badToken("has expired, or has no exp")
	} else if err != nil {
		return nil, badToken("is not signed by its issuer, or is not valid yet")
	}
	return token, nil
}

func badToken(format string, args ...any) error {
	return chat.Errorf(http.StatusUnauthorized, chat.CodeInvalidKey, "the token "+format, args...)
}
