//go:build deploy && linux

// Package deploy checks deploy/ and the Dockerfile, as far as that goes without a Docker engine or a cluster.
package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"drover/test/harness"
	"drover/test/testservers"
)

var repository, _ = filepath.Abs("../..")

func TestMain(m *testing.M) { harness.Main(m) }

// command prepares a tool to run in the repository, without this process's keys.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(testservers.Program(t, program), args...)
	cmd.Dir, cmd.Env = repository, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	return cmd
}

// output returns what a command prints, and fails the test if the command fails.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func wantFailure(t *testing.T, cmd *exec.Cmd, cause string) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), cause) {
		t.Errorf("%s: want a failure that says %q, got %v: %s", cmd, cause, err, out)
	}
}

// background starts a server, and returns what waits for a pattern in its log and gives the pattern's group.
func background(t *testing.T, cmd *exec.Cmd) (await func(pattern string) string) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_, _ = cmd.Wait(), log.Close()
		if t.Failed() {
			t.Log(read(t, log.Name()))
		}
	})
	return func(pattern string) string {
		var match []string
		harness.Eventually(t, "the log has "+pattern, func() bool {
			match = regexp.MustCompile(pattern).FindStringSubmatch(read(t, log.Name()))
			return match != nil
		})
		return match[1]
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

// write makes a temporary file, and returns its path.
func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
