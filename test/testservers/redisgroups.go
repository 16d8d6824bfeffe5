package testservers

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// RedisWithTLS starts a server, and returns its TLS address and the file of the certificate to trust.
func RedisWithTLS(t testing.TB, args ...string) (addr, caFile string) {
	t.Helper()
	lender := httptest.NewTLSServer(nil) // Its certificate is for 127.0.0.1.
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	caFile = tempFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
	keyFile, port := tempFile(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})), strconv.Itoa(freePort(t))
	Redis(t, append(args, "--tls-port", port, "--tls-cert-file", caFile, "--tls-key-file", keyFile, "--tls-auth-clients", "no")...)
	return "127.0.0.1:" + port, caFile
}

// RedisSentinel starts a master, its replica and a sentinel, and returns the master and the group's URL.
func RedisSentinel(t testing.TB) (master *RedisServer, url string) {
	t.Helper()
	master = Redis(t, "--repl-diskless-sync-delay", "0")
	replica := Redis(t, "--replicaof", "127.0.0.1", strconv.Itoa(master.port))
	replica.await("info", "replication", "master_link_status:up")
	config := fmt.Appendf(nil, "sentinel monitor main 127.0.0.1 %d 1\nsentinel down-after-milliseconds main 1000\nsentinel failover-timeout main 5000\n", master.port)
	sentinel := startRedis(t, []string{tempFile(t, config), "--sentinel"}, nil)
	sentinel.await("sentinel", "replicas", "main", "master-link-status ok")
	return master, sentinel.PatientURL + "&master_name=main"
}

// await repeats a command until its reply holds the last of words, and returns that reply.
func (s *RedisServer) await(words ...any) string {
	s.t.Helper()
	client := redis.NewClient(&redis.Options{Addr: s.Addr, Protocol: 2})
	defer client.Close()
	command, want := words[:len(words)-1], fmt.Sprint(words[len(words)-1])
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(20 * time.Millisecond) {
		reply, err := client.Do(s.t.Context(), command...).Result()
		if strings.Contains(fmt.Sprint(reply), want) {
			return fmt.Sprint(reply)
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("%v = %v, %v; want %q", command, reply, err, want)
		}
	}
}

func tempFile(t testing.TB, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
