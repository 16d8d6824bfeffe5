// Package testservers gives tests the real programs and outside data that they run against.
package testservers

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Program returns the path of the named program. Where it is not installed the
// test is skipped, except under CI=true, where a skip would pass for coverage.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err == nil {
		return path
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s must be installed under CI=true: %v", name, err)
	}
	t.Skipf("%s is not installed", name)
	return ""
}

// Shared returns the path of a file or directory below the optional "shared"
// directory beside the repository, and skips the test where it is absent.
func Shared(t testing.TB, relativePath string) string {
	t.Helper()
	path := filepath.Join(repositoryRoot(t), "..", "shared", relativePath)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("optional test data is absent: %v", err)
	}
	return path
}

func repositoryRoot(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("no go.mod in or above the working directory")
	return ""
}

// freePort returns a loopback port that nothing listened on a moment ago.
func freePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
