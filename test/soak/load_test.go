//go:build soak

package soak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	callsPerSecond = 30
	mostClients    = 128
)

// load calls the replicas in turn, and keeps what came of each call.
type load struct {
	clients sync.WaitGroup
	// faulty makes some clients hang up, and others never send their body.
	faulty atomic.Bool
	// running is held by each call, so that locking it makes the fleet idle.
	running sync.RWMutex

	mu sync.Mutex
	// whole maps the id of each reply that was received in full to its call's number.
	whole map[string]int64
	// refused holds the numbers of the calls that were turned away before any attempt.
	refused  []int64
	cutShort int
}

func startLoad(ctx context.Context, urls []atomic.Value) *load {
	l := &load{whole: map[string]int64{}}
	l.clients.Go(func() {
		busy, tick := make(chan struct{}, mostClients), time.Tick(time.Second/callsPerSecond)
		for call := int64(1); ctx.Err() == nil; call++ {
			<-tick
			busy <- struct{}{}
			l.clients.Go(func() {
				l.call(urls[call%int64(len(urls))].Load().(string), call)
				<-busy
			})
		}
	})
	return l
}

func (l *load) served() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.whole)
}

func (l *load) call(url string, call int64) {
	l.running.RLock()
	defer l.running.RUnlock()
	stream, patience := call%2 == 0, time.Minute
	var body io.Reader = strings.NewReader(fmt.Sprintf(
		`{"model":"m","max_tokens":%d,"stream":%t,"messages":[{"role":"user","content":"%d"}]}`, mostTokens, stream, call))
	switch faulty := l.faulty.Load(); {
	case faulty && call%5 == 0:
		patience = 50 * time.Millisecond
	case faulty && call%5 == 1:
		silent, never := io.Pipe()
		defer never.Close()
		body = io.MultiReader(strings.NewReader("{"), silent)
		time.AfterFunc(2*outage, func() { never.Close() })
	}
	resp, reply, err := post(url, body, patience)

	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case errors.Is(err, syscall.ECONNREFUSED), err == nil && resp.StatusCode != http.StatusOK && !attempted(resp.Header):
		l.refused = append(l.refused, call)
	case stream && strings.Contains(reply, "[DONE]") && !strings.Contains(reply, `"error"`), !stream && err == nil && resp.StatusCode == http.StatusOK:
		l.whole[resp.Header.Get("X-Request-Id")] = call
	default:
		l.cutShort++
	}
}

func attempted(header http.Header) bool {
	attempts, _ := strconv.Atoi(header.Get("X-Gateway-Attempts")) // A missing one is none.
	return attempts > 0
}

// head is a reply without its body.
type head struct {
	StatusCode int
	Header     http.Header
}

func post(url string, body io.Reader, patience time.Duration) (head, string, error) {
	req, err := http.NewRequest(http.MethodPost, url+"/v1/chat/completions", body)
	if err != nil {
		return head{}, "", err
	}
	req.Header.Set("Authorization", "Bearer any-key")
	resp, err := (&http.Client{Timeout: patience}).Do(req)
	if err != nil {
		return head{}, "", err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	return head{resp.StatusCode, resp.Header}, string(reply), err
}
