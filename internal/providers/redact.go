package providers

import (
	"regexp"
	"strings"

	"drover/internal/chat"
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
	for _, values := range provider.Headers {
		for _, value := range values {
			secrets = append(secrets, value[strings.LastIndexByte(value, ' ')+1:]) // Past a scheme such as Bearer.
		}
	}
	for _, field := range []*string{&e.Message, &e.Code, &e.Param} {
		text := *field
		for _, secret := range secrets {
			if len(secret) >= minSecret {
				text = strings.ReplaceAll(text, secret, "[redacted]")
			}
		}
		*field = maskedKey.ReplaceAllString(strings.ToValidUTF8(text[:min(len(text), maxMessage)], ""), "[redacted]")
	}
	return e
}
