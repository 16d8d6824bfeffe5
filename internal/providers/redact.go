package providers

import (
	"regexp"
	"strings"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

const (
	maxMessage = 4096
	// Servers without keys are given placeholders such as "x", which would riddle every message.
	minSecret = 6
)

// maskedKey matches a key that a provider quotes with its middle starred out.
var maskedKey = regexp.MustCompile(`[\w-]*\*{3,}[\w-]*`)

// redact removes the provider's secrets from an error, since upstreams quote
// what they were sent, and bounds its size.
func redact(e *chat.Error, provider *Provider) *chat.Error {
	secrets := append([]string(nil), provider.APIKeys...)
	if provider.Credential != nil {
		secrets = append(secrets, provider.Credential.Secrets()...)
	}
	for _, values := range provider.Headers {
		for _, value := range values {
			secrets = append(secrets, value[strings.LastIndexByte(value, ' ')+1:]) // Past a scheme such as Bearer.
		}
	}
	clean := func(text string) string {
		for _, secret := range secrets {
			if len(secret) >= minSecret {
				text = strings.ReplaceAll(text, secret, "[redacted]")
			}
		}
		return maskedKey.ReplaceAllString(strings.ToValidUTF8(text[:min(len(text), maxMessage)], ""), "[redacted]")
	}
	e.Message, e.Code, e.Param = clean(e.Message), clean(e.Code), clean(e.Param)
	if e.Details.Exists() {
		var w rawjson.Writer
		writeCleaned(&w, e.Details, clean)
		e.Details, _ = rawjson.Parse(w.Bytes()) // It has the shape of what was parsed before.
	}
	return e
}

// writeCleaned decodes each string first, or an escape could hide a secret.
func writeCleaned(w *rawjson.Writer, v rawjson.Value, clean func(string) string) {
	switch v.Kind() {
	case rawjson.String:
		w.String(clean(v.String()))
	case rawjson.Array:
		w.Array()
		for _, item := range v.Items() {
			writeCleaned(w, item, clean)
		}
		w.EndArray()
	case rawjson.Object:
		w.Object()
		for key, item := range v.Members() {
			writeCleaned(w.Key(string(rawjson.Escape(clean(key.String())))), item, clean)
		}
		w.EndObject()
	default:
		w.Value(v)
	}
}
