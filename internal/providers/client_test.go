package providers_test

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"

	"drover/internal/chat"
	"drover/internal/providers"
	"drover/internal/providers/openai"
	"drover/internal/server/completions"
	"drover/test/harness"
	"drover/test/wiretest"
)

// digestSigner signs a request's path, one configured header and its body.
type digestSigner struct{ err error }

func (s digestSigner) Sign(_ context.Context, req *http.Request, body []byte, _ *providers.Provider, _ string) error {
	req.Header.Set("Signature", digest(req, string(body)))
	return s.err
}

func digest(req *http.Request, body string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(req.URL.Path+req.Header.Get("Tenant")+body)))
}

type lineReader struct{ *bufio.Scanner }

func (r lineReader) Next() (string, []byte, error) {
	if !r.Scan() {
		return "", nil, io.EOF
	}
	return "", r.Bytes(), nil
}

// callOfNewKind prepares a call to a kind that has its own credential, and streams lines of JSON.
func callOfNewKind(t *testing.T, credential providers.Credential) *providers.Call {
	codec := *openai.Codec
	codec.Framing = &providers.Framing{
		ContentType: "application/x-ndjson",
		NewReader:   func(r io.Reader) providers.FrameReader { return lineReader{bufio.NewScanner(r)} },
	}
	endpoint := wiretest.Deployment(t, "compatible", "m")
	endpoint.Provider.Kind = &providers.Kind{Credential: credential}
	endpoint.Provider.Headers.Set("Tenant", "shop")
	req := wiretest.Request(t, completions.Dialect, `{"model":"m","stream":true,"messages":[{"role":"user","content":"go"}]}`)
	return wiretest.Prepare(t, &codec, req, endpoint)
}

func TestAKindBringsItsOwnCredentialAndFraming(t *testing.T) {
	got := wiretest.Play(t, callOfNewKind(t, digestSigner{}), func(w http.ResponseWriter, seen *harness.Seen) {
		if seen.Header.Get("Tenant") != "shop" || seen.Header.Get("Signature") != digest(seen.Request, seen.JSON.Raw) {
			t.Errorf("the signature does not cover what arrived: %v", seen.Header)
		}
		w.Header().Set("Content-Type", "application/x-ndjson")
		_, _ = io.WriteString(w, `{"choices":[{"delta":{"content":"Hi"}}]}`+"\n"+`{"choices":[{"delta":{},"finish_reason":"stop"}]}`)
	})
	if got.String() != "Hi | stop" {
		t.Errorf("got %s", got)
	}
}

func TestAFailingCredentialIsTheAccountsFaultAndSendsNothing(t *testing.T) {
	got := wiretest.Play(t, callOfNewKind(t, digestSigner{errors.New("no token")}), func(http.ResponseWriter, *harness.Seen) {
		t.Error("an unsigned request was sent")
	})
	if chat.AsError(got.Err).Class != chat.Account || got.Usage.Total() != 0 {
		t.Errorf("got %s, with the usage %+v", got, got.Usage)
	}
}
