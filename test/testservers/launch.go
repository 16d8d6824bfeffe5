package testservers

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

const (
	startTimeout = 30 * time.Second
	// Another process can take a free port before the server binds it.
	portAttempts = 3
)

func launchOnFreePort(t testing.TB, port *int, launch func() error) {
	t.Helper()
	var err error
	for range portAttempts {
		*port = freePort(t)
		if err = launch(); err == nil {
			return
		}
	}
	t.Fatal(err)
}

// startServer returns cmd once it is ready, or else ends it with stop and returns nil.
func startServer(cmd *exec.Cmd, stop os.Signal) (*exec.Cmd, error) {
	log, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	deadline := time.AfterFunc(startTimeout, func() { _ = cmd.Process.Signal(stop) })
	defer deadline.Stop()
	if err := awaitReady(log); err != nil {
		_ = cmd.Process.Signal(stop)
		_ = cmd.Wait()
		return nil, fmt.Errorf("%s did not start: %w", cmd.Path, err)
	}
	go func() { _, _ = io.Copy(io.Discard, log) }() // a full pipe would block the server
	return cmd, nil
}

// awaitReady trusts the server's own log, since whatever answers on the port may be another test's.
func awaitReady(log io.Reader) error {
	var seen strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(strings.ToLower(lines.Text()), "ready to accept connections") || strings.Contains(lines.Text(), "+monitor master") {
			return nil
		}
		seen.WriteString("\n" + lines.Text())
	}
	return errors.New(seen.String())
}
