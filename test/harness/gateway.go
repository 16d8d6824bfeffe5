package harness

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// AdminKey is the admin key of every gateway that Start runs.
const AdminKey = "test-admin-key"

// patience bounds every wait, generously enough for a loaded machine.
const patience = 60 * time.Second

var listening = regexp.MustCompile(`"msg":"listening","address":"([^"]+)"`)

// Gateway is a running gateway process. It is killed when its test ends.
type Gateway struct {
	// URL has no path, as in http://127.0.0.1:4321.
	URL string
	// Dir is its working directory, which holds gateway.yaml and the data.
	Dir string
	// Key is sent with client requests.
	Key string
	// Binary is what Run starts: the one that Main built, unless a test sets another.
	Binary string

	t      testing.TB
	env    []string
	args   []string
	cmd    *exec.Cmd
	output *output
	exited chan struct{}
}

// Start runs a gateway on a configuration, which is formatted with args.
func Start(t testing.TB, config string, args ...any) *Gateway {
	t.Helper()
	g := New(t, nil, "--config", "gateway.yaml")
	g.Configure(config, args...)
	g.Run()
	return g
}

// New prepares "gateway serve" on a free port, with extra variables and arguments.
func New(t testing.TB, env []string, args ...string) *Gateway {
	g := &Gateway{Dir: t.TempDir(), Key: "any-key", Binary: Binary, t: t, env: env, args: append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)}
	t.Cleanup(g.Kill)
	return g
}

// Configure writes gateway.yaml, and adds the admin key to it.
func (g *Gateway) Configure(config string, args ...any) {
	g.t.Helper()
	text := "admin_key: " + AdminKey + "\n" + fmt.Sprintf(config, args...)
	if err := os.WriteFile(filepath.Join(g.Dir, "gateway.yaml"), []byte(text), 0o600); err != nil {
		g.t.Fatal(err)
	}
}

// Run starts the process, again if it has ended, and waits until it listens.
func (g *Gateway) Run() {
	g.t.Helper()
	cmd, exited := Command(g.Dir, g.env, g.args...), make(chan struct{})
	cmd.Path, g.output = g.Binary, &output{}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = g.output, g.output, time.Second
	if err := cmd.Start(); err != nil {
		g.t.Fatal(err)
	}
	g.cmd, g.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // Wait reads the status from ProcessState.
		close(exited)
	}()
	Eventually(g.t, "the gateway listens", func() bool {
		select {
		case <-exited:
			g.t.Fatalf("the gateway exited:\n%s", g.Log())
		default:
		}
		return listening.MatchString(g.Log())
	})
	g.URL = "http://" + listening.FindStringSubmatch(g.Log())[1]
}

// Log returns all that the process has printed.
func (g *Gateway) Log() string { return g.output.String() }

// PID returns the process's id.
func (g *Gateway) PID() int { return g.cmd.Process.Pid }

// Signal sends the process a signal.
func (g *Gateway) Signal(signal os.Signal) { _ = g.cmd.Process.Signal(signal) }

// Wait waits for the process to end, and returns its exit code.
func (g *Gateway) Wait() int {
	g.t.Helper()
	select {
	case <-g.exited:
	case <-time.After(patience):
		g.t.Fatalf("the gateway did not exit:\n%s", g.Log())
	}
	if log := g.Log(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
		g.t.Errorf("the gateway raced or panicked:\n%s", log)
	}
	return g.cmd.ProcessState.ExitCode()
}

// Kill ends the process as a crash would.
func (g *Gateway) Kill() {
	if g.cmd != nil {
		g.Signal(os.Kill)
		g.Wait()
	}
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
