package test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"drover/test/harness"
)

// issueCertificate writes a new cert.pem and key.pem, and returns a client that trusts them alone.
func issueCertificate(t *testing.T, dir string) *http.Client {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	if err := errors.Join(certErr, keyErr, os.WriteFile(filepath.Join(dir, "cert.pem"), certPEM, 0o600),
		os.WriteFile(filepath.Join(dir, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600)); err != nil {
		t.Fatal(err)
	}
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(certPEM)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, ForceAttemptHTTP2: true, DisableKeepAlives: true}}
}

// wantCommand runs the gateway to its end, and checks its exit status and a part of what it prints.
func wantCommand(t *testing.T, dir string, env []string, status int, says string, args ...string) {
	t.Helper()
	cmd := harness.Command(dir, env, args...)
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status || !strings.Contains(string(out), says) {
		t.Errorf("%v: want status %d and %q, got %s: %s", args, status, says, cmd.ProcessState, out)
	}
}

func TestTLSServesStreamsAndAReloadRenewsItsCertificate(t *testing.T) {
	t.Parallel()
	g := harness.New(t, nil, "--config", "gateway.yaml")
	g.Configure(oneProvider+oneModel+"tls: {cert_file: cert.pem, key_file: key.pem}", harness.NewUpstream(t, streamsHello).URL)
	first := issueCertificate(t, g.Dir)
	g.Run()
	secure := strings.Replace(g.URL, "http:", "https:", 1)
	wantStream := func(client *http.Client) {
		t.Helper()
		resp, err := client.Post(secure+"/v1/chat/completions", "application/json", strings.NewReader(question("m", "Hi", streamed)))
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		if body, _ := io.ReadAll(resp.Body); !strings.Contains(string(body), "[DONE]") || resp.ProtoMajor != 1 {
			t.Fatalf("got %s %s: %s", resp.Proto, resp.Status, body)
		}
	}
	reload := func(outcome string) {
		g.Signal(syscall.SIGHUP)
		harness.Eventually(t, outcome, func() bool { return strings.Contains(g.Log(), outcome) })
	}
	wantStream(first)
	wantCommand(t, g.Dir, []string{"GATEWAY_HEALTH_URL=" + secure}, 0, "ready", "health")
	wantCommand(t, g.Dir, nil, 1, "HTTP request to an HTTPS server", "health", g.URL)

	if err := os.Remove(filepath.Join(g.Dir, "key.pem")); err != nil {
		t.Fatal(err)
	}
	reload("not reloaded")
	wantStream(first)
	second := issueCertificate(t, g.Dir)
	reload("configuration reloaded")
	wantStream(second)
}

func TestCheckNamesWhatIsWrongWithACertificate(t *testing.T) {
	t.Parallel()
	dir, other := t.TempDir(), t.TempDir()
	issueCertificate(t, dir)
	issueCertificate(t, other)
	for key, cause := range map[string]string{
		"": "GATEWAY_TLS_KEY_FILE", "absent.pem": "absent.pem", "cert.pem": "rather than a key", filepath.Join(other, "key.pem"): "does not match",
	} {
		wantCommand(t, dir, []string{"GATEWAY_TLS_CERT_FILE=cert.pem", "GATEWAY_TLS_KEY_FILE=" + key}, 1, cause, "check")
	}
}

func TestHealthSaysWhyAGatewayIsNotReady(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	g, up := serve(t, oneModel, harness.Steps(harness.Until(release), saysHello))
	wantCommand(t, g.Dir, nil, 0, "ready", "health", g.URL+"/v1/")
	wantCommand(t, g.Dir, nil, 1, "must be a URL", "health", "8080")

	answered := make(chan *harness.Reply)
	go func() { answered <- g.Chat(question("m", "Hi", "")) }()
	harness.Eventually(t, "the call is open", func() bool { return len(up.Seen()) == 1 })
	g.Signal(syscall.SIGTERM)
	harness.Eventually(t, "it drains", func() bool { return strings.Contains(g.Log(), "draining") })
	wantCommand(t, g.Dir, nil, 1, "shutting down", "health", g.URL)
	close(release)
	(<-answered).Want(200)
}
