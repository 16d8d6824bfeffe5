//go:build clients

// Package clients runs real SDKs, frameworks and coding agents against the built
// gateway. "make test-clients" installs them and runs it.
package clients

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"drover/test/harness"
)

// isolate is the start of a command that runs in a new network namespace, with loopback up.
var isolate = []string{"unshare", "--map-root-user", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}

// TestMain moves the tests, and so all that they start, to where only loopback can be reached.
func TestMain(m *testing.M) {
	if !onlyLoopback() {
		fmt.Fprintln(os.Stderr, "no network namespace:", restartIsolated())
	}
	harness.Main(m)
}

// restartIsolated replaces this process, and returns only if it cannot.
func restartIsolated() error {
	probe := exec.Command(isolate[0], append(isolate[1:], "true")...)
	if out, err := probe.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return syscall.Exec(probe.Path, slices.Concat(isolate, os.Args), os.Environ())
}

func onlyLoopback() bool {
	interfaces, err := net.Interfaces()
	if err != nil {
		panic(err)
	}
	return !slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp
	})
}

// needIsolation guards programs that may call their makers, whatever the base URL.
func needIsolation(t *testing.T) {
	t.Helper()
	if onlyLoopback() {
		return
	}
	if os.Getenv("CI") == "true" {
		t.Fatal("a network namespace is needed under CI=true")
	}
	t.Skip("no network namespace could be made")
}
