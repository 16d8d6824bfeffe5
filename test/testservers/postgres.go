package testservers

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// PostgresPassword is the password in every PostgresServer's URL.
const PostgresPassword = "postgres-test-password"

// nobody runs the server when the tests are root, which PostgreSQL refuses to be.
const nobody = 65534

// PostgresServer is a PostgreSQL cluster that lives no longer than its test.
// Its methods are for the test's own goroutine.
type PostgresServer struct {
	// URL ends in a query, so options can follow an &.
	URL string

	t        testing.TB
	bin, dir string
	port     int
	cmd      *exec.Cmd // nil while stopped
	frozen   []int
}

// Postgres starts an empty server on a free loopback port and returns once it
// accepts connections. A missing initdb is treated as [Program] says.
func Postgres(t testing.TB) *PostgresServer {
	t.Helper()
	initdb := "initdb"
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); debian != nil { // not on PATH
		initdb = debian[len(debian)-1]
	}
	s := &PostgresServer{t: t, bin: filepath.Dir(Program(t, initdb))}
	if err := s.create(); err != nil {
		t.Fatal(err)
	}
	launchOnFreePort(t, &s.port, s.launch)
	t.Cleanup(s.Stop)
	s.URL = fmt.Sprintf("postgres://drover:%s@127.0.0.1:%d/postgres?sslmode=disable", PostgresPassword, s.port)
	return s
}

// Stop ends the server without a checkpoint, as a crash would. Its data stays.
func (s *PostgresServer) Stop() {
	if s.cmd == nil {
		return
	}
	s.Thaw()
	_ = s.cmd.Process.Signal(syscall.SIGQUIT) // fails only if it has exited already
	_ = s.cmd.Wait()
	s.cmd = nil
}

// Start brings the server back on the same port with its data, stopping it first if it runs.
func (s *PostgresServer) Start() {
	s.t.Helper()
	s.Stop()
	if err := s.launch(); err != nil {
		s.t.Fatal(err)
	}
}

// Freeze suspends the server: connections stay open and nothing is answered.
func (s *PostgresServer) Freeze() {
	s.t.Helper()
	pid := s.cmd.Process.Pid
	s.suspend(pid)
	// Each backend leads a process group of its own, so one signal cannot reach them all.
	children, err := os.ReadFile(fmt.Sprintf("/proc/%[1]d/task/%[1]d/children", pid))
	if err != nil {
		s.t.Skipf("the server's processes cannot be listed: %v", err)
	}
	for child := range strings.FieldsSeq(string(children)) {
		if pid, err := strconv.Atoi(child); err == nil {
			s.suspend(pid)
		}
	}
}

func (s *PostgresServer) suspend(pid int) {
	_ = syscall.Kill(pid, syscall.SIGSTOP) // A backend may just have ended.
	s.frozen = append(s.frozen, pid)
}

// Thaw resumes a frozen server.
func (s *PostgresServer) Thaw() {
	for _, pid := range s.frozen {
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
	s.frozen = nil
}

// Dump returns the database as SQL.
func (s *PostgresServer) Dump() []byte {
	s.t.Helper()
	// Only recent versions of psql know the \restrict lines.
	return regexp.MustCompile(`(?m)^(--|\\).*\n+`).ReplaceAll(s.client(nil, "pg_dump", "--no-owner", "--inserts"), nil)
}

// Restore runs what Dump returned.
func (s *PostgresServer) Restore(dump []byte) {
	s.t.Helper()
	s.client(dump, "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1")
}

func (s *PostgresServer) client(input []byte, program string, args ...string) []byte {
	s.t.Helper()
	cmd := exec.Command(Program(s.t, filepath.Join(s.bin, program)), append(args, s.URL)...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), s.t.Output()
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s: %v", program, err)
	}
	return out
}

func (s *PostgresServer) create() (err error) {
	// Only the test's own user could enter t.TempDir.
	if s.dir, err = os.MkdirTemp("", "drover-postgres"); err != nil {
		return err
	}
	s.t.Cleanup(func() { _ = os.RemoveAll(s.dir) })
	if os.Getuid() == 0 {
		if err := os.Chown(s.dir, nobody, nobody); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(s.dir, "password"), []byte(PostgresPassword), 0o644); err != nil {
		return err
	}
	out, err := s.command("initdb", "--username=drover", "--pwfile=password", "--auth=scram-sha-256",
		"--encoding=UTF8", "--no-locale", "--no-sync").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}
	return nil
}

func (s *PostgresServer) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), append([]string{"-D", "data"}, args...)...)
	cmd.Dir = s.dir
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (s *PostgresServer) launch() (err error) {
	cmd := s.command("postgres", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", "", "-c", "fsync=off", "-c", "shared_buffers=16MB")
	s.cmd, err = startServer(cmd, syscall.SIGQUIT)
	return err
}
