package identity

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const patience = 10 * time.Second

// service takes a second to give a token, or to fail.
type service struct {
	*tokens
	asked   atomic.Int32
	failing atomic.Bool
}

func newService(life time.Duration) *service {
	s := &service{}
	s.tokens = newTokens("the service", func(context.Context, string) (token, error) {
		number := s.asked.Add(1)
		if s.failing.Load() {
			return token{}, errors.New("it is\n\tdown")
		}
		time.Sleep(time.Second)
		return token{value: fmt.Sprint("token-", number), expires: time.Now().Add(life)}, nil
	})
	return s
}

// want checks a token or an error, and how long it took to come.
func (s *service) want(t *testing.T, want string, wait time.Duration) {
	t.Helper()
	start := time.Now()
	k, err := s.get(t.Context(), patience)
	if err != nil {
		k.value = err.Error()
	}
	if k.value != want || time.Since(start) != wait {
		t.Errorf("got %q after %s, want %q after %s", k.value, time.Since(start), want, wait)
	}
}

func is(value string) func(token) bool { return func(k token) bool { return k.value == value } }

func TestWaitersShareAFetchThatOutlivesItsStarter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newService(time.Hour)
		ctx, hangUp := context.WithCancel(t.Context())
		hangUp()
		if _, err := s.get(ctx, patience); err == nil {
			t.Error("a caller that had left waited for a token")
		}
		var waiters sync.WaitGroup
		for range 50 {
			waiters.Go(func() { s.want(t, "token-1", time.Second) })
		}
		waiters.Wait()
	})
}

func TestATokenIsReplacedBeforeItEndsWithoutAWait(t *testing.T) {
	for life, due := range map[time.Duration]time.Duration{time.Hour: 55 * time.Minute, time.Minute: 30 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			s := newService(life)
			s.want(t, "token-1", time.Second)
			time.Sleep(due - 2*time.Second)
			for range 3 {
				s.want(t, "token-1", 0)
				time.Sleep(time.Second)
				synctest.Wait()
			}
			s.want(t, "token-2", 0)
			time.Sleep(life)
			s.want(t, "token-3", time.Second)
		})
	}
}

func TestAFailingServiceIsAskedSparinglyWhileTheTokenLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newService(time.Hour)
		s.want(t, "token-1", time.Second)
		s.failing.Store(true)
		time.Sleep(59 * time.Minute)
		for range 100 {
			s.want(t, "token-1", 0)
			synctest.Wait()
		}
		if asked := s.asked.Load(); asked != 2+retryBurst {
			t.Errorf("it was asked %d times", asked)
		}
		time.Sleep(time.Minute - expiryMargin)
		s.want(t, "the service gave no token: it is down", 0)
		s.failing.Store(false)
		s.want(t, "token-9", time.Second)
	})
}

func TestASourceThatIgnoresItsDeadlineIsLeftBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		s := service{tokens: newTokens("the service", func(context.Context, string) (token, error) { <-release; return token{}, nil })}
		s.want(t, "the service gave no token: no answer came in 10s", patience)
	})
}

func TestRefusalsOfOneTokenCostOneFetch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newService(time.Hour)
		s.want(t, "token-1", time.Second)
		for range 20 {
			if !s.discard(is("token-1")) {
				t.Fatal("a refusal got no other token")
			}
		}
		s.want(t, "token-2", time.Second)
		s.discard(is("token-1"))
		s.want(t, "token-2", 0)
		if secrets := strings.Join(s.Secrets(), " "); !strings.Contains(secrets, "token-1") || !strings.Contains(secrets, "token-2") {
			t.Error("a token that an error may quote is no longer a secret")
		}
	})
}

func TestEndlessRefusalsDoNotFloodTheService(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		asked := 0
		s := service{tokens: newTokens("the service", func(context.Context, string) (token, error) { asked++; return token{value: "same"}, nil })}
		for range 100 {
			s.want(t, "same", 0)
			s.discard(is("same"))
		}
		if asked != 1+retryBurst {
			t.Errorf("it was asked %d times", asked)
		}
	})
}
