package signon

import (
	"encoding/base64"
	"strings"

	"github.com/tidwall/gjson"
)

// IsToken tells a JWT by its shape: three segments, of which the first is a JSON object.
func IsToken(secret string) bool {
	return strings.Count(secret, ".") == 2 && gjson.ParseBytes(segment(secret, 0)).IsObject()
}

// segment decodes the header or the payload of a text with three segments, unverified. It is empty if that fails.
func segment(raw string, index int) []byte {
	segments := strings.SplitN(raw, ".", 3)
	if len(segments) != 3 {
		return nil
	}
	decoded, err := base64.RawURLEncoding.DecodeString(segments[index])
	if err != nil {
		return nil
	}
	return decoded
}

// claims is the JSON object of a token's payload.
type claims []byte

func claimsOf(raw string) claims { return segment(raw, 1) }

// get finds a claim by its whole name, which may be a URL, or else by a path such as realm_access.roles.
func (c claims) get(name string) gjson.Result {
	if whole := gjson.GetBytes(c, gjson.Escape(name)); whole.Exists() {
		return whole
	}
	found := gjson.ParseBytes(c)
	for step := range strings.SplitSeq(name, ".") {
		found = found.Get(gjson.Escape(step))
	}
	return found
}

// values returns a claim's one value or its list, as text. OAuth writes a list of scopes with spaces.
func (c claims) values(name string) (values []string) {
	claim := c.get(name)
	if claim.Type == gjson.String && (name == "scope" || name == "scp") {
		return strings.Fields(claim.Str)
	}
	for _, value := range claim.Array() {
		values = append(values, value.String())
	}
	return values
}

// text returns a claim that is a string or a number, and otherwise nothing.
func (c claims) text(name string) string {
	if claim := c.get(name); claim.Type == gjson.String || claim.Type == gjson.Number {
		return claim.String()
	}
	return ""
}
