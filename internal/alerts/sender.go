package alerts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// maxQueued bounds the alerts that wait for one hook, and maxRecent those that are kept to be shown.
	maxQueued, maxRecent = 1024, 200
	attemptTimeout       = 10 * time.Second
	retryFor             = 15 * time.Minute
)

// The states of a delivery.
const (
	Pending   = "pending"
	Delivered = "delivered"
	Failed    = "failed"
)

// Delivery is one alert on its way to one hook.
type Delivery struct {
	Alert
	Hook  string `json:"hook"`
	State string `json:"state"`
	// Error is why the latest attempt failed.
	Error string `json:"error,omitempty"`
}

// Sender gives each hook its alerts in order, and lets no hook hold up another.
type Sender struct {
	// Hooks returns the current configuration's. Each attempt asks, so a mended address gets the alerts that wait.
	Hooks func() []Hook
	Log   *slog.Logger
	// Ended hears of each delivery that has succeeded or been given up.
	Ended func(Delivery)

	sending sync.WaitGroup
	mu      sync.Mutex
	// queues has an entry, and a goroutine, for each hook that has something to deliver.
	queues map[string][]*Delivery
	recent []*Delivery
}

// A redirect would turn the POST into a GET, and so lose the alert unseen.
var client = &http.Client{Timeout: attemptTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Send queues an alert for each hook that wants it, until ctx ends. It does not wait.
func (s *Sender) Send(ctx context.Context, alert Alert) {
	s.Log.Warn("alert", "event", alert.Event, "message", alert.Message)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queues == nil {
		s.queues = map[string][]*Delivery{}
	}
	for _, hook := range s.Hooks() {
		if !slices.Contains(hook.Events, alert.Event) {
			continue
		}
		d := &Delivery{Alert: alert, Hook: hook.Name, State: Pending}
		s.recent = append(s.recent[max(0, len(s.recent)+1-maxRecent):], d)
		queue, running := s.queues[hook.Name]
		if len(queue) == maxQueued {
			s.end(d, errors.New("too many alerts are waiting"))
			continue
		}
		s.queues[hook.Name] = append(queue, d)
		if !running {
			s.sending.Go(func() { s.drain(ctx, hook.Name) })
		}
	}
}

// Wait returns once nothing is on its way.
func (s *Sender) Wait() { s.sending.Wait() }

// Recent returns the latest deliveries, newest first.
func (s *Sender) Recent() []Delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	recent := make([]Delivery, 0, len(s.recent))
	for _, d := range slices.Backward(s.recent) {
		recent = append(recent, *d)
	}
	return recent
}

func (s *Sender) drain(ctx context.Context, hook string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queues[hook]) > 0 {
		d := s.queues[hook][0]
		s.mu.Unlock()
		err := s.deliver(ctx, d)
		s.mu.Lock()
		s.end(d, err)
		s.queues[hook] = s.queues[hook][1:]
	}
	delete(s.queues, hook)
}

// end is called with the lock held.
func (s *Sender) end(d *Delivery, err error) {
	d.State, d.Error = Delivered, ""
	if err != nil {
		d.State, d.Error = Failed, err.Error()
		s.Log.Error("an alert was not delivered", "hook", d.Hook, "event", d.Event, "error", err)
	}
	s.Ended(*d)
}

func (s *Sender) deliver(ctx context.Context, d *Delivery) error {
	attempt := func() (struct{}, error) { return struct{}{}, s.post(ctx, d.Hook, d.Alert) }
	noteFailure := func(err error, _ time.Duration) {
		s.mu.Lock()
		defer s.mu.Unlock()
		d.Error = err.Error()
	}
	_, err := backoff.Retry(ctx, attempt, backoff.WithMaxElapsedTime(max(time.Until(d.At.Add(retryFor)), 1)), backoff.WithNotify(noteFailure))
	return err
}

// post makes one attempt. Its error holds no part of the URL but the port.
func (s *Sender) post(ctx context.Context, name string, alert Alert) error {
	hooks := s.Hooks()
	i := slices.IndexFunc(hooks, func(h Hook) bool { return h.Name == name })
	if i < 0 {
		return backoff.Permanent(errors.New("the hook is no longer configured"))
	}
	body, err := hooks[i].body(alert)
	if err != nil {
		return backoff.Permanent(err)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, hooks[i].URL, bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(errors.New("its url is not valid"))
	}
	req.Header.Set("Content-Type", "application/json")
	maps.Copy(req.Header, hooks[i].Headers)
	resp, err := client.Do(req)
	if err != nil {
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
		// Some services put the secret in the host's name, which a failed lookup or handshake quotes.
		return errors.New(strings.ReplaceAll(err.Error(), req.URL.Hostname(), "[host]"))
	}
	_ = resp.Body.Close() // Only the status matters.
	return verdict(resp)
}

func verdict(resp *http.Response) error {
	refusal := fmt.Errorf("the hook answered %d", resp.StatusCode)
	seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
	switch status := resp.StatusCode; {
	case status < http.StatusMultipleChoices:
		return nil
	case status < http.StatusInternalServerError && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests:
		return backoff.Permanent(refusal)
	case seconds > 0:
		return fmt.Errorf("%w, %w", refusal, backoff.RetryAfter(min(seconds, 60)))
	}
	return refusal
}
