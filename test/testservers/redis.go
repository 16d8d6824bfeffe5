package testservers

import (
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"testing"
)

// Patient is the option of a Redis URL that keeps a slow machine from passing for an outage.
const Patient = "read_timeout=30s"

// RedisServer is a redis-server process that lives no longer than its test.
// Its methods are for the test's own goroutine.
type RedisServer struct {
	URL  string // redis://127.0.0.1:port
	Addr string // 127.0.0.1:port
	// PatientURL is for every test that does not freeze the server.
	PatientURL string

	t       testing.TB
	program string
	dir     string
	port    int
	args    []string
	lead    []string  // arguments that must come first
	cmd     *exec.Cmd // nil while stopped
	frozen  bool
}

// Redis starts an empty server on a free loopback port and returns once it
// accepts connections. args go on its command line, as in "--maxmemory", "1mb".
// A missing redis-server is treated as [Program] says.
func Redis(t testing.TB, args ...string) *RedisServer {
	t.Helper()
	return startRedis(t, nil, args)
}

func startRedis(t testing.TB, lead, args []string) *RedisServer {
	t.Helper()
	s := &RedisServer{t: t, program: Program(t, "redis-server"), dir: t.TempDir(), lead: lead, args: args}
	launchOnFreePort(t, &s.port, s.launch)
	t.Cleanup(s.Stop)
	s.Addr = "127.0.0.1:" + strconv.Itoa(s.port)
	s.URL = "redis://" + s.Addr
	s.PatientURL = s.URL + "?" + Patient
	return s
}

// Stop kills the server, as a crash would. A stopped server stays stopped.
func (s *RedisServer) Stop() {
	if s.cmd == nil {
		return
	}
	_ = s.cmd.Process.Kill() // fails only if it has exited already
	_ = s.cmd.Wait()         // reports the kill
	s.cmd, s.frozen = nil, false
}

// Start brings the server back on the same port, empty, stopping it first if it runs.
func (s *RedisServer) Start() {
	s.t.Helper()
	s.Stop()
	if err := s.launch(); err != nil {
		s.t.Fatal(err)
	}
}

// Freeze suspends the server: connections stay open and nothing is answered.
func (s *RedisServer) Freeze() {
	s.t.Helper()
	if s.frozen {
		return
	}
	s.signal(syscall.SIGSTOP)
	s.frozen = true
	// Signals arrive asynchronously, so a command sent at once might still be served.
	var status syscall.WaitStatus
	if _, err := syscall.Wait4(s.cmd.Process.Pid, &status, syscall.WUNTRACED, nil); err != nil {
		s.t.Fatalf("wait for redis-server to freeze: %v", err)
	}
}

// Thaw resumes a frozen server with its data intact.
func (s *RedisServer) Thaw() {
	s.t.Helper()
	s.signal(syscall.SIGCONT)
	s.frozen = false
}

func (s *RedisServer) signal(sig syscall.Signal) {
	s.t.Helper()
	if s.cmd == nil {
		s.t.Fatal("redis-server is stopped")
	}
	if err := s.cmd.Process.Signal(sig); err != nil {
		s.t.Fatalf("signal redis-server: %v", err)
	}
}

func (s *RedisServer) launch() (err error) {
	args := []string{"--bind", "127.0.0.1", "--port", strconv.Itoa(s.port), "--save", "", "--dir", s.dir}
	cmd := exec.Command(s.program, slices.Concat(s.lead, args, s.args)...)
	s.cmd, err = startServer(cmd, syscall.SIGKILL)
	return err
}
