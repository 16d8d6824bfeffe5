//go:build clients

package clients

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"drover/test/harness"
)

const repository = "../.."

var fenced = regexp.MustCompile("(?s)```(sh|python)\n(.*?)\n```")

// The namespace keeps the README's port free. Its "make test" is left to .ci/run.
func TestTheReadmesCommandsWork(t *testing.T) {
	needIsolation(t)
	readme, err := os.ReadFile(repository + "/README.md")
	if err != nil {
		t.Fatal(err)
	}
	var replies int
	for _, block := range fenced.FindAllStringSubmatch(string(readme), -1) {
		switch interpreter, code := block[1], block[2]; code {
		case "make run":
			makeRun(t)
		case "make test":
		default:
			if got := run(t, t.TempDir(), nil, interpreter, "-c", code); !strings.Contains(got, "simulation") {
				t.Errorf("%s\nprinted %q, which is not the demo's reply", code, got)
			}
			replies++
		}
	}
	if replies < 2 {
		t.Errorf("ran %d requests, want the curl and the SDK's", replies)
	}
}

func makeRun(t *testing.T) (stop func()) {
	return startServing(t, repository, "GATEWAY_DATA_DIR='"+t.TempDir()+"' make run")
}

// startServing runs a command that serves on the default port. It passes on only
// what Go needs to build, so that no provider is configured.
func startServing(t *testing.T, dir, command string) (stop func()) {
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = dir, t.Output(), &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return !regexp.MustCompile(`^(PATH|HOME|XDG_CACHE_HOME|GO\w+)=`).MatchString(variable)
	})
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stop = sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait() // It was killed.
	})
	t.Cleanup(stop)
	harness.Eventually(t, command+" is ready", func() bool {
		resp, err := http.Get("http://127.0.0.1:8080/readyz")
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	})
	return stop
}
