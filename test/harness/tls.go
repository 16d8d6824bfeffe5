package harness

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
)

// certificate is the one that every httptest server presents. From its first use, it is all that this process trusts.
var certificate = sync.OnceValue(func() *x509.Certificate {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	_ = os.Setenv("GODEBUG", os.Getenv("GODEBUG")+",x509usefallbackroots=1") // Only an invalid name fails.
	x509.SetFallbackRoots(roots)
	return server.Certificate()
})

// WriteCertificate writes the file that a process needs as SSL_CERT_FILE to trust ServeTLS.
func WriteCertificate(path string) error {
	return os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate().Raw}), 0o600)
}

// ServeTLS serves as a hosted provider does, over TLS with HTTP/2, until the test ends.
// It returns a URL that this process and every Command trust.
func ServeTLS(t testing.TB, handler http.Handler) string {
	certificate()
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2, server.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	return untilTestEnds(t, server)
}

// ServePlain serves as a local model server does, over HTTP/1.1 without TLS.
func ServePlain(t testing.TB, handler http.Handler) string {
	return untilTestEnds(t, httptest.NewServer(handler))
}

func untilTestEnds(t testing.TB, server *httptest.Server) (url string) {
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}
