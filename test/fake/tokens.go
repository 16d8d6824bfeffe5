package fake

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"drover/test/harness"
)

// tokenLife is how long every token lasts.
const tokenLife = time.Hour

// Tokens is what a cloud's token service has issued, and its models' API accepts.
type Tokens struct {
	// URL is the token service's.
	URL string

	mu sync.Mutex
	// The tokens are numbered from 1, and those up to revoked no longer work.
	issued, revoked int
}

// Issued counts the tokens so far.
func (t *Tokens) Issued() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.issued
}

// Revoke ends every token so far.
func (t *Tokens) Revoke() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.revoked = t.issued
}

// tokenFormat is like no cloud's, so that only knowing a token can redact it.
const tokenFormat = "ISSUEDTOKEN%d"

func (t *Tokens) issue() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.issued++
	return fmt.Sprintf(tokenFormat, t.issued)
}

func (t *Tokens) accepts(token string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	var number int
	_, err := fmt.Sscanf(token, tokenFormat, &number)
	return err == nil && number > t.revoked && number <= t.issued
}

// guard takes a live bearer token, and no key beside it, in place of the key that api wants in a header.
func (t *Tokens) guard(api harness.Answer, keyHeader string, refusal harness.Answer) harness.Answer {
	return func(w http.ResponseWriter, seen *harness.Seen) {
		token, isBearer := strings.CutPrefix(seen.Header.Get("Authorization"), "Bearer ")
		if !isBearer || !t.accepts(token) || seen.Header[keyHeader] != nil {
			refusal(w, seen)
			return
		}
		api(w, withKey(seen, keyHeader, APIKey))
	}
}

// withKey returns a copy of a request that has a key in place of its authorization.
func withKey(seen *harness.Seen, header, key string) *harness.Seen {
	keyed := *seen
	keyed.Request = seen.Clone(seen.Context())
	keyed.Header.Del("Authorization")
	keyed.Header.Set(header, key)
	return &keyed
}

func (t *Tokens) oauthAnswer() harness.Answer {
	return harness.JSON(200, encode(object{"access_token": t.issue(), "token_type": "Bearer", "expires_in": tokenLife.Seconds()}))
}

// oauthError quotes the request, as a careless service or proxy might.
func oauthError(status int, code, description string, seen *harness.Seen) harness.Answer {
	return harness.JSON(status, encode(object{"error": code, "error_description": description + " Got: " + seen.Text}))
}

// deciding answers as decide says.
func deciding(decide func(*harness.Seen) harness.Answer) harness.Answer {
	return func(w http.ResponseWriter, seen *harness.Seen) { decide(seen)(w, seen) }
}
