package traces

import (
	"strings"

	"go.opentelemetry.io/otel/attribute"
)

// maxText bounds each text in a span, and so the memory of the spans that wait.
const maxText = 512

// text copies a client's or an upstream's words as valid UTF-8: one bad byte would make a whole batch unsendable.
func text(s string) string {
	return strings.Clone(strings.ToValidUTF8(s[:min(len(s), maxText)], "\uFFFD"))
}

// texts makes attributes of the values that are not empty.
func texts(values map[attribute.Key]string) []attribute.KeyValue {
	attributes := make([]attribute.KeyValue, 0, len(values))
	for key, value := range values {
		if value != "" {
			attributes = append(attributes, key.String(text(value)))
		}
	}
	return attributes
}
