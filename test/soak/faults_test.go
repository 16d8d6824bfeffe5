//go:build soak

package soak

import (
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"drover/test/harness"
)

// outage is how long a fault lasts: longer than Redis's timeout and than the spool's interval.
const outage = 2 * time.Second

// faults is one round. Each returns once it has removed its cause.
var faults = []func(*fleet){
	(*fleet).kill,
	func(f *fleet) { during(f.postgres.Stop, f.postgres.Start) },
	func(f *fleet) { during(f.redis.Freeze, f.redis.Thaw) },
	func(f *fleet) { whileSet(&f.upstream.faulty) },
	(*fleet).terminate,
	func(f *fleet) { during(f.postgres.Freeze, f.postgres.Thaw) },
	(*fleet).emptyRedis,
	func(f *fleet) { whileSet(&f.load.faulty) },
	(*fleet).fillDisk,
	(*fleet).reload,
	(*fleet).startTwice,
}

func during(begin, end func()) {
	begin()
	time.Sleep(outage)
	end()
}

func whileSet(faulty *atomic.Bool) {
	during(func() { faulty.Store(true) }, func() { faulty.Store(false) })
}

// kill may come between a call's settlement and its record.
func (f *fleet) kill() {
	f.mayMove.up = true
	during(func() { f.replicas[1].Kill() }, func() { f.start(1) })
}

// emptyRedis has the budget rebuilt from the ledger, while replicas have spend yet to store or to send.
func (f *fleet) emptyRedis() {
	f.mayMove.up, f.mayMove.down = true, true
	during(f.redis.Stop, f.redis.Start)
}

func (f *fleet) terminate() {
	f.replicas[2].Signal(syscall.SIGTERM)
	if code := f.replicas[2].Wait(); code != 0 {
		f.Errorf("SIGTERM gave the exit code %d", code)
	}
	f.start(2)
}

func (f *fleet) fillDisk() {
	g := f.replicas[0]
	during(func() { g.LimitFileSize("100") }, func() { g.LimitFileSize("unlimited") })
}

func (f *fleet) reload() {
	g := f.replicas[0]
	g.Configure("models: [")
	g.Admin("POST", "/admin/reload", "").Want(400)
	f.configure(0)
	g.Admin("POST", "/admin/reload", "").Want(200)
}

func (f *fleet) startTwice() {
	out, err := harness.Command(f.replicas[0].Dir, nil, "serve", "--config", "gateway.yaml", "--listen", "127.0.0.1:0").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "in use by another gateway") {
		f.Errorf("a second gateway on one data_dir: %v:\n%s", err, out)
	}
}
