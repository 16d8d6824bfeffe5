// Package harness runs the built gateway, and the upstreams that tests put behind it.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// Binary is the gateway that Main built.
var Binary string

var certificateFile string

// Main builds the gateway, with the race detector if DROVER_RACE is set, and runs the tests.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "drover-test")
	if err != nil {
		panic(err)
	}
	Binary, certificateFile = filepath.Join(dir, "gateway"), filepath.Join(dir, "upstreams.pem")
	if err := WriteCertificate(certificateFile); err != nil {
		panic(err)
	}
	race := os.Getenv("DROVER_RACE") != ""
	build := exec.Command("go", "build", "-ldflags=-s -w -X drover/internal/recycle.overwriting=on", "-o", Binary, fmt.Sprint("-race=", race), "drover/cmd/gateway")
	if race {
		build.Env = append(os.Environ(), "CGO_ENABLED=1")
	}
	status := 1
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building the gateway: %v\n%s", err, out)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

// Command prepares the gateway to run in dir. It gets none of this process's
// variables, so that a developer's provider keys stay out of the tests,
// and it trusts no server but theirs.
func Command(dir string, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(Binary, args...)
	cmd.Dir = dir
	cmd.Env = slices.Concat([]string{
		"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0", "SSL_CERT_FILE=" + certificateFile, "SSL_CERT_DIR=" + os.DevNull,
	}, noCloud(), env)
	return cmd
}
