//go:build linux

package bench

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// server is a process under measurement, alone on the second core.
type server struct {
	name, url string
	pid       int
	// modelPrefix goes before the name of each model that it is asked for.
	modelPrefix string
	// started is the time from its launch to its first answer.
	started time.Duration
	// settle waits for the work that it has put off.
	settle func()
	served int
	stop   func()
}

func freeAddress(b *testing.B) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// launch runs a command in a new directory that holds the file "config", and waits for readyPath to answer.
// A server that chooses its own address has none here, and writes its URL to the file "url".
func launch(b *testing.B, name, address, readyPath, config string, command ...string) *server {
	dir := b.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil || os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o600) != nil {
		b.Fatal("the temporary directory cannot be written")
	}
	defer log.Close()
	cmd := exec.Command("taskset", append([]string{"-c", "1"}, command...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = dir, log, log, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "SSL_CERT_FILE=" + os.Getenv("SSL_CERT_FILE")}
	for _, data := range []string{"MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "BLOG_POSTS", "AUTOROUTER_PRESETS", "POLICY_TEMPLATES"} {
		cmd.Env = append(cmd.Env, "LITELLM_LOCAL_"+data+"=True") // LiteLLM would otherwise download it.
	}
	start := time.Now()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	s := &server{name: name, url: "http://" + address, pid: cmd.Process.Pid, settle: func() {}}
	running, ended := context.WithCancel(context.Background())
	go func() {
		_ = cmd.Wait()
		ended()
	}()
	s.stop = func() {
		if running.Err() == nil {
			_ = syscall.Kill(-s.pid, syscall.SIGKILL)
		}
		<-running.Done()
	}
	b.Cleanup(s.stop)
	for ; running.Err() == nil && time.Since(start) < 3*time.Minute; time.Sleep(max(time.Millisecond, time.Since(start)/100)) {
		if address == "" {
			url, _ := os.ReadFile(filepath.Join(dir, "url"))
			s.url = string(url)
		}
		if resp, err := http.Get(s.url + readyPath); err == nil {
			s.started = time.Since(start)
			resp.Body.Close()
			return s
		}
	}
	output, _ := os.ReadFile(log.Name())
	b.Fatalf("%s did not start:\n%s", name, output)
	return nil
}

// cpu returns the user and system time of a process and of its children, living or not.
func cpu(pid int) (total time.Duration) {
	const tick = 10 * time.Millisecond
	// The process's own clock, as clock_getcpuclockid(3) names it, is exact where /proc counts ticks.
	var own unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|2), &own) // A process that has ended counts in its parent's.
	total = time.Duration(own.Nano())
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, afterName, _ := strings.Cut(string(stat), ") ")
	if fields := strings.Fields(afterName); len(fields) > 14 {
		for _, field := range fields[13:15] {
			ticks, _ := strconv.Atoi(field)
			total += time.Duration(ticks) * tick
		}
	}
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for field := range strings.FieldsSeq(string(children)) {
		child, _ := strconv.Atoi(field)
		total += cpu(child)
	}
	return total
}

// megabytes reads a figure of the process's memory, such as VmRSS.
func (s *server) megabytes(figure string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))
	_, rest, _ := strings.Cut(string(status), figure+":")
	var kilobytes float64
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes * 1024 / 1e6
}
