package testservers_test

import (
	"bufio"
	"errors"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"drover/test/testservers"
)

// ask sends one inline command on a new connection and returns the reply's first line.
func ask(addr, command string, patience time.Duration) (string, error) {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return "", err
	}
	if _, err := conn.Write([]byte(command + "\r\n")); err != nil {
		return "", err
	}
	line, err := bufio.NewReader(conn).ReadString('\n')
	return strings.TrimSpace(line), err
}

func wantReply(t *testing.T, server *testservers.RedisServer, command, want string) {
	t.Helper()
	if got, err := ask(server.Addr, command, time.Minute); err != nil || got != want {
		t.Fatalf("%s = %q, %v; want %q", command, got, err, want)
	}
}

func TestRedisComesBackEmptyOnItsPort(t *testing.T) {
	server := testservers.Redis(t)
	wantReply(t, server, "SET k v", "+OK")
	server.Stop()
	if reply, err := ask(server.Addr, "PING", time.Minute); err == nil {
		t.Fatalf("a stopped server answered %q", reply)
	}
	server.Start()
	wantReply(t, server, "EXISTS k", ":0")
}

func TestFrozenRedisIsSilentAndKeepsItsData(t *testing.T) {
	server := testservers.Redis(t)
	wantReply(t, server, "SET k v", "+OK")
	server.Freeze()
	if reply, err := ask(server.Addr, "PING", 50*time.Millisecond); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("PING = %q, %v; want silence", reply, err)
	}
	server.Thaw()
	wantReply(t, server, "EXISTS k", ":1")
}

func TestRedisTakesArguments(t *testing.T) {
	server := testservers.Redis(t, "--requirepass", "secret")
	wantReply(t, server, "AUTH secret", "+OK")
}
