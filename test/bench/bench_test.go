//go:build linux

// Package bench measures the built gateway beside a bare proxy and its peers. Run it with make bench.
package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/test/testservers"
)

var (
	rounds      = flag.Int("rounds", 5, "rounds for each server and workload")
	roundLength = flag.Duration("round", 1500*time.Millisecond, "the length of a round")
	only        = flag.String("workloads", "", "the workloads to run, with commas (default: all)")
	plain       = flag.Bool("plain", false, "call the upstream as a local server: HTTP/1.1 without TLS")
	inFleet     = flag.Bool("fleet", false, "profile a replica on Redis and PostgreSQL")
	profiles    = flag.String("profiles", "", "the directory for BenchmarkProfile")
)

func BenchmarkCPU(b *testing.B) {
	upstream := canned(b)
	servers := append([]*server{startBaseline(b, upstream), startGateway(b, upstream, "")}, startPeers(b, upstream)...)
	time.Sleep(2 * time.Second)
	fmt.Println("\n| Server | Idle MB | Of which pages of files | First start, ms |\n|---|---|---|---|")
	for _, s := range servers {
		fmt.Printf("| %s | %.0f | %.0f | %d |\n", s.name, s.megabytes("VmRSS"), s.megabytes("RssFile"), s.started.Milliseconds())
	}
	fmt.Println("\n| Workload | Server | CPU µs a request | × bare proxy | Requests a second | MB |\n|---|---|---|---|---|---|")
	for _, w := range chosen() {
		samples := alternate(b, servers, w)
		for i, s := range samples {
			fmt.Printf("| %s | %s | %d | %.2f | %.0f | %.0f |\n",
				w.name, servers[i].name, s.cpu.Microseconds(), float64(s.cpu)/float64(samples[0].cpu), s.perSecond, servers[i].megabytes("VmRSS"))
		}
	}
}

const allDetectors = "guards: [{name: all, detect: [secrets, email, phone, card, iban, ip]}]\npolicy: {guards: [all]}\n"

// BenchmarkGuards shows what all the detectors add: to a request without findings, and to one with some to mask.
func BenchmarkGuards(b *testing.B) {
	upstream := canned(b)
	servers := []*server{startGateway(b, upstream, ""), startGateway(b, upstream, allDetectors)}
	fmt.Println("\n| Workload | CPU µs without guards | With all detectors | Added |\n|---|---|---|---|")
	for _, w := range []workload{agent, guarded} {
		s := alternate(b, servers, w)
		fmt.Printf("| %s | %d | %d | %d |\n", w.name, s[0].cpu.Microseconds(), s[1].cpu.Microseconds(), (s[1].cpu - s[0].cpu).Microseconds())
	}
	if !strings.Contains(servers[1].admin(b, "/metrics"), `gateway_guard_findings_total{action="mask",guard="all",kind="email"}`) {
		b.Error("nothing was masked")
	}
}

func BenchmarkLatency(b *testing.B) {
	const perSecond, count = 50, 500
	upstream := canned(b)
	servers := append([]*server{startBaseline(b, upstream), startGateway(b, upstream, "")}, startPeers(b, upstream)...)
	fmt.Printf("\n| small, %d a second | Added p50, ms | Added p99, ms |\n|---|---|---|\n", perSecond)
	base50, base99 := (&server{url: upstream}).latencies(b, small, perSecond, count)
	for _, s := range servers {
		s.round(b, small, *roundLength/4)
		p50, p99 := s.latencies(b, small, perSecond, count)
		fmt.Printf("| %s | %.2f | %.2f |\n", s.name, (p50-base50).Seconds()*1000, (p99-base99).Seconds()*1000)
	}
}

func BenchmarkStart(b *testing.B) {
	upstream := canned(b)
	var times []time.Duration
	for range 9 {
		s := startGateway(b, upstream, "")
		times = append(times, s.started)
		s.stop()
	}
	slices.Sort(times)
	fmt.Printf("Start to ready, with a new database: %d ms, the median of %d\n", times[len(times)/2].Milliseconds(), len(times))
}

// BenchmarkProfile writes a CPU profile and an allocation profile of the gateway under each workload.
func BenchmarkProfile(b *testing.B) {
	if *profiles == "" {
		b.Skip("-profiles names no directory")
	}
	if err := os.MkdirAll(*profiles, 0o700); err != nil {
		b.Fatal(err)
	}
	upstream := canned(b)
	for _, w := range chosen() {
		var stores string
		if *inFleet {
			stores = fleetConfig(testservers.Redis(b), testservers.Postgres(b))
		}
		s := startGateway(b, upstream, stores)
		s.round(b, w, *roundLength/4)
		profile := make(chan string)
		go func() { profile <- s.admin(b, fmt.Sprintf("/admin/profile/cpu?seconds=%.0f", roundLength.Seconds())) }()
		result := s.round(b, w, *roundLength)
		for name, data := range map[string]string{".cpu": <-profile, ".allocs": s.admin(b, "/admin/profile/allocs")} {
			if err := os.WriteFile(filepath.Join(*profiles, w.name+name), []byte(data), 0o600); err != nil {
				b.Fatal(err)
			}
		}
		fmt.Printf("%s: %d requests, %s each\n", w.name, result.requests, result.cpu)
		s.stop()
	}
}

func chosen() []workload {
	return slices.DeleteFunc([]workload{small, agent, translated, stream, auto}, func(w workload) bool {
		return *only != "" && !slices.Contains(strings.Split(*only, ","), w.name)
	})
}
