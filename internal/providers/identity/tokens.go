// Package identity signs in to the clouds with their makers' modules, and keeps
// the tokens that they give. Nothing here uses the network before a call needs a token.
package identity

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"drover/internal/panics"
)

const (
	// A token is replaced from refreshAhead before its end, and never sent in its last expiryMargin.
	// For a short-lived one these shrink to a half and a tenth of its life.
	refreshAhead = 5 * time.Minute
	expiryMargin = 30 * time.Second
	// After a failure or a refusal, a token service is asked retryBurst times at once, then every retryEvery.
	retryBurst = 5
	retryEvery = time.Second
	// keptTokens is how many tokens are remembered, since an error may quote one that has been replaced.
	keptTokens = 4
)

// token is a bearer token, or a set of AWS keys.
type token struct {
	// value is the bearer token, or the access key's id.
	value                   string
	secretKey, sessionToken string
	quotaProject            string
	// expires is zero for a token without an end.
	expires time.Time
}

// A source fetches a new token. previous is the value of the one before it, if any.
// The makers' credentials cache their tokens, so a source builds them anew each time.
type source func(ctx context.Context, previous string) (token, error)

// tokens keeps one identity's token fresh, with one fetch at a time for all callers.
type tokens struct {
	// service names the source in errors.
	service string
	source  source
	// secrets are what the source proves itself with.
	secrets []string
	retries *rate.Limiter

	mu sync.Mutex
	// recent starts with the newest token. Both times are past if that must not be sent, or there is none.
	recent               []token
	refreshAt, sendUntil time.Time
	// running is the fetch under way, and failure the error of the latest one.
	running *fetch
	failure error
}

type fetch struct {
	done  chan struct{}
	token token
	err   error
}

func newTokens(service string, source source, secrets ...string) *tokens {
	return &tokens{service: service, source: source, secrets: secrets, retries: rate.NewLimiter(rate.Every(retryEvery), retryBurst)}
}

// get waits only when there is no token that can be sent. patience bounds a fetch that it starts.
func (t *tokens) get(ctx context.Context, patience time.Duration) (token, error) {
	t.mu.Lock()
	now := time.Now().Round(0) // By the wall clock, since the monotonic one stops while a machine sleeps.
	if t.running == nil && !now.Before(t.refreshAt) && (t.failure == nil || t.retries.Allow()) {
		t.running = &fetch{done: make(chan struct{})}
		go t.run(t.running, t.newest().value, patience)
	}
	current, usable, running, failure := t.newest(), now.Before(t.sendUntil), t.running, t.failure
	t.mu.Unlock()
	switch {
	case usable:
		return current, nil
	case running == nil:
		return token{}, failure
	}
	select {
	case <-running.done:
		return running.token, running.err
	case <-ctx.Done():
		return token{}, fmt.Errorf("%s gave no token in time", t.service)
	}
}

func (t *tokens) newest() token {
	if len(t.recent) == 0 {
		return token{}
	}
	return t.recent[0]
}

// run belongs to no request, so a caller that hangs up fails no other.
func (t *tokens) run(f *fetch, previous string, patience time.Duration) {
	defer close(f.done)
	f.token, f.err = t.ask(previous, patience)
	if f.err != nil {
		f.err = fmt.Errorf("%s gave no token: %s", t.service, oneLine(f.err))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running, t.failure = nil, f.err
	if f.err != nil {
		return
	}
	t.recent = append([]token{f.token}, t.recent[:min(len(t.recent), keptTokens-1)]...)
	end := f.token.expires
	if end.IsZero() {
		end = time.Now().AddDate(100, 0, 0)
	}
	life := max(time.Until(end), 0)
	t.refreshAt, t.sendUntil = end.Add(-min(refreshAhead, life/2)), end.Add(-min(expiryMargin, life/10))
}

// ask does not rely on the source to return in time, since parts of Google's module ignore their context.
func (t *tokens) ask(previous string, patience time.Duration) (token, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var got token
	ended := make(chan error, 1)
	go func() {
		ended <- panics.Catch(func() (err error) {
			got, err = t.source(ctx, previous)
			return err
		})
	}()
	select {
	case err := <-ended:
		if panicked, ok := errors.AsType[*panics.Error](err); ok {
			err = fmt.Errorf("its module failed: %v", panicked.Value) // The stack is not for clients.
		}
		if err == nil && got.value == "" {
			err = errors.New("its answer holds none")
		}
		if err == nil || ctx.Err() == nil {
			return got, err
		}
	case <-ctx.Done():
	}
	return token{}, fmt.Errorf("no answer came in %s", patience)
}

// discard drops the token that a provider has refused, and reports whether the next call will have another.
// sent tells that token from the others, so that many refusals of one token cost one fetch.
func (t *tokens) discard(sent func(token) bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !sent(t.newest()) || t.sendUntil.IsZero() {
		return true
	}
	if !t.retries.Allow() {
		return false
	}
	t.refreshAt, t.sendUntil = time.Time{}, time.Time{}
	return true
}

// secretVariables hold what the makers' chains may send to a token service.
var secretVariables = []string{
	"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN",
	"AZURE_CLIENT_SECRET", "AZURE_PASSWORD", "IDENTITY_HEADER", "MSI_SECRET",
}

// Secrets also lists each secret as a form carries it, since a token service may quote its request.
func (t *tokens) Secrets() []string {
	secrets := slices.Clone(t.secrets)
	for _, name := range secretVariables {
		secrets = append(secrets, os.Getenv(name))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, k := range t.recent {
		secrets = append(secrets, k.value, k.secretKey, k.sessionToken)
	}
	for _, secret := range secrets {
		secrets = append(secrets, url.QueryEscape(secret))
	}
	return secrets
}

// signedToken matches a JWT or one of Google's access tokens, which the modules make or read without showing them to us.
var signedToken = regexp.MustCompile(`(eyJ[\w-]+|ya29)\.[\w.-]+`)

func oneLine(err error) string {
	return signedToken.ReplaceAllString(strings.Join(strings.Fields(err.Error()), " "), "[redacted]")
}

// without removes from an error the secrets that a source came by on its way.
func without(err error, secrets ...string) error {
	text := err.Error()
	for _, secret := range secrets {
		if secret != "" {
			text = strings.NewReplacer(secret, "[redacted]", url.QueryEscape(secret), "[redacted]").Replace(text)
		}
	}
	return errors.New(text)
}
