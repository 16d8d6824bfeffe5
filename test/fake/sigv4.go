package fake

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"drover/test/harness"
)

// The long-lived AWS keys that the fakes accept.
const (
	AccessKeyID     = "AKIAFAKEACCESSKEY000"
	SecretAccessKey = "fake/secret+access/key"
)

var sigV4Header = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=(\w+)/([^,]+), ?SignedHeaders=([^,]+), ?Signature=([0-9a-f]{64})$`)

// VerifySigV4 checks a request's signature as AWS does. It follows the
// specification, and shares no code with the SDK that signs.
func VerifySigV4(seen *harness.Seen, service, region, keyID, secret string) error {
	parts := sigV4Header.FindStringSubmatch(seen.Header.Get("Authorization"))
	if parts == nil {
		return errors.New("the Authorization header is not of Signature Version 4")
	}
	stamp := seen.Header.Get("X-Amz-Date")
	signedAt, err := time.Parse("20060102T150405Z", stamp)
	if err != nil || time.Since(signedAt).Abs() > 5*time.Minute {
		return fmt.Errorf("the signature's time, %q, is not now", stamp)
	}
	scope := []string{stamp[:8], region, service, "aws4_request"}
	if parts[1] != keyID || parts[2] != strings.Join(scope, "/") {
		return fmt.Errorf("the credential should be %s, scoped to %s", keyID, strings.Join(scope, "/"))
	}
	signed := strings.Split(parts[3], ";")
	for name := range seen.Header {
		if name = strings.ToLower(name); strings.HasPrefix(name, "x-amz-") && !slices.Contains(signed, name) {
			return fmt.Errorf("the header %s is not signed", name)
		}
	}
	if !slices.Contains(signed, "host") || !slices.IsSorted(signed) {
		return errors.New("the signed headers must be in order, and include host")
	}
	key := []byte("AWS4" + secret)
	for _, step := range scope {
		key = mac(key, step)
	}
	canonical := canonicalRequest(seen, signed)
	if hex.EncodeToString(mac(key, "AWS4-HMAC-SHA256\n"+stamp+"\n"+parts[2]+"\n"+hexDigest(canonical))) != parts[4] {
		return fmt.Errorf("the signature does not match; the canonical request should have been %q", canonical)
	}
	return nil
}

func canonicalRequest(seen *harness.Seen, signed []string) string {
	// The path is encoded as it came over the wire, so what was escaped there is escaped twice.
	path, _, _ := strings.Cut(seen.RequestURI, "?")
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		segments[i] = uriEncode(segment)
	}
	var pairs []string
	query := seen.URL.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		for _, value := range slices.Sorted(slices.Values(query[name])) {
			pairs = append(pairs, uriEncode(name)+"="+uriEncode(value))
		}
	}
	lines := []string{seen.Method, strings.Join(segments, "/"), strings.Join(pairs, "&")}
	for _, name := range signed {
		value := strings.Join(seen.Header.Values(name), ",")
		if name == "host" {
			value = seen.Host
		}
		lines = append(lines, name+":"+strings.Join(strings.Fields(value), " "))
	}
	return strings.Join(append(lines, "", strings.Join(signed, ";"), hexDigest(seen.Text)), "\n")
}

// uriEncode leaves only RFC 3986's unreserved characters.
func uriEncode(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func hexDigest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func mac(key []byte, text string) []byte {
	h := hmac.New(sha256.New, key)
	h.Write([]byte(text))
	return h.Sum(nil)
}
