// Package harness runs the built gateway, and the upstreams that tests put behind it.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// Binary is the gateway that Main built.
var Binary string

// Main builds the gateway, with the race detector if the tests have it, and runs the tests.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "drover-test")
	if err != nil {
		panic(err)
	}
	Binary = filepath.Join(dir, "gateway")
	args := []string{"build", "-o", Binary}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	status := 1
	if out, err := exec.Command("go", append(args, "drover/cmd/gateway")...).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building the gateway: %v\n%s", err, out)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

// Command prepares the gateway to run in dir. It gets none of this process's
// variables, so that a developer's provider keys stay out of the tests.
func Command(dir string, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(Binary, args...)
	cmd.Dir = dir
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}, env...)
	return cmd
}
