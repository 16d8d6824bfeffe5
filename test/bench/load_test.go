//go:build linux

package bench

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// maxRequests bounds a round, whatever its length.
const maxRequests = 200_000

var (
	roots  = x509.NewCertPool()
	client = &http.Client{Timeout: 2 * time.Minute, Transport: &http.Transport{
		MaxIdleConnsPerHost: 1024, WriteBufferSize: 128 << 10, TLSClientConfig: &tls.Config{RootCAs: roots},
	}}
)

func (s *server) open(ctx context.Context, body []byte) (*http.Response, error) {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.url+"/v1/chat/completions", bytes.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+clientKey)
	req.Header.Set("Content-Type", "application/json")
	return client.Do(req)
}

// ask sends one request and checks its reply.
func (s *server) ask(w workload) error {
	resp, err := s.open(context.Background(), w.body)
	if err != nil {
		return fmt.Errorf("%s gave no reply to %s: %w", s.name, w.name, err)
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	whole := w.times == 1 || bytes.Contains(reply, []byte("[DONE]"))
	if err != nil || resp.StatusCode != http.StatusOK || bytes.Count(reply, []byte(w.want)) != w.times || !whole {
		return fmt.Errorf("%s gave a wrong reply to %s (%w): %d %.500s", s.name, w.name, err, resp.StatusCode, reply)
	}
	return nil
}

// sample is one round's result.
type sample struct {
	requests  int
	cpu       time.Duration
	perSecond float64
}

// round keeps the workload's connections busy for a time, and counts the work that the server put off too.
func (s *server) round(b *testing.B, w workload, length time.Duration) sample {
	var (
		done    atomic.Int64
		workers sync.WaitGroup
	)
	w = w.withModelPrefix(s.modelPrefix)
	before, start := cpu(s.pid), time.Now()
	for range w.connections {
		workers.Go(func() {
			for time.Since(start) < length && done.Load() < maxRequests && !b.Failed() {
				if err := s.ask(w); err != nil {
					b.Error(err)
				}
				done.Add(1)
			}
		})
	}
	if workers.Wait(); b.Failed() {
		b.FailNow()
	}
	elapsed, requests := time.Since(start), int(done.Load())
	s.served += requests
	s.settle()
	return sample{requests, (cpu(s.pid) - before) / time.Duration(requests), float64(requests) / elapsed.Seconds()}
}

// alternate warms the servers up, then gives them rounds in turn, and returns each one's median by CPU.
func alternate(b *testing.B, servers []*server, w workload) []sample {
	return alternateFor(b, servers, w, *roundLength)
}

func alternateFor(b *testing.B, servers []*server, w workload, length time.Duration) []sample {
	all := make([][]sample, len(servers))
	for _, s := range servers {
		s.round(b, w, length/4)
	}
	for range *rounds {
		for i, s := range servers {
			all[i] = append(all[i], s.round(b, w, length))
		}
	}
	medians := make([]sample, len(servers))
	for i, samples := range all {
		slices.SortFunc(samples, func(a, b sample) int { return int(a.cpu - b.cpu) })
		medians[i] = samples[len(samples)/2]
	}
	return medians
}

// latencies sends requests at a fixed rate, whether or not earlier ones have been answered.
func (s *server) latencies(b *testing.B, w workload, perSecond, count int) (p50, p99 time.Duration) {
	w = w.withModelPrefix(s.modelPrefix)
	times := make([]time.Duration, count)
	ticker := time.NewTicker(time.Second / time.Duration(perSecond))
	defer ticker.Stop()
	var requests sync.WaitGroup
	for i := range times {
		<-ticker.C
		requests.Go(func() {
			start := time.Now()
			if err := s.ask(w); err != nil {
				b.Error(err)
			}
			times[i] = time.Since(start)
		})
	}
	requests.Wait()
	s.served += count
	slices.Sort(times)
	return times[count/2], times[count*99/100]
}
