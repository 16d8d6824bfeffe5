package test

import (
	"strings"
	"testing"

	"drover/test/harness"
)

func TestHostedProvidersGetHTTP2AndLocalServersHTTP1(t *testing.T) {
	t.Parallel()
	for protocol, start := range map[string]func(testing.TB, ...harness.Answer) *harness.Upstream{
		"HTTP/2.0": harness.NewUpstream, "HTTP/1.1": harness.NewPlainUpstream,
	} {
		up := start(t, isOverloaded, saysHello, streamsHello, saysHello)
		g := harness.Start(t, oneProvider+oneModel+"retry: {base_delay: 1ms}", up.URL)
		g.Chat(question("m", "Hi", "")).Want(200, "choices.0.message.content", "Hello")
		if text := g.Chat(question("m", "Hi", streamed)).Want(200).Joined("choices.0.delta.content"); text != "Hello" {
			t.Errorf("%s: the stream said %q", protocol, text)
		}
		long := strings.Repeat("word ", 100_000)
		g.Chat(question("m", long, "")).Want(200)
		if got := lastSeen(up).JSON.Get("messages.0.content").String(); got != long {
			t.Errorf("%s: %d of a question's %d bytes arrived", protocol, len(got), len(long))
		}
		for _, seen := range up.Seen() {
			if seen.Proto != protocol {
				t.Errorf("call %d used %s, want %s", seen.Number, seen.Proto, protocol)
			}
		}
	}
}

func TestAnUpstreamWithAnUntrustedCertificateGetsNoCall(t *testing.T) {
	t.Parallel()
	up, elsewhere := harness.NewUpstream(t, saysHello), t.TempDir()
	issueCertificate(t, elsewhere)
	g := startWith(t, []string{"SSL_CERT_FILE=" + elsewhere + "/cert.pem"}, oneProvider+oneModel+"retry: {max_attempts: 1}", up.URL)
	if reply := g.Chat(question("m", "Hi", "")); reply.Status < 500 || len(up.Seen()) != 0 {
		t.Errorf("the upstream got %d calls, and the client %d: %s", len(up.Seen()), reply.Status, reply.Body)
	}
}
