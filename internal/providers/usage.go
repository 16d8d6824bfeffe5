package providers

import (
	"net/http"

	"drover/internal/chat"
)

// Receipt is what a reply says of its bill, beside the usage.
type Receipt struct {
	// RequestID is the name under which the provider knows the call.
	RequestID string
}

// requestIDHeaders are those of OpenAI, Anthropic, AWS, Azure, Mistral, DeepSeek and OpenRouter.
var requestIDHeaders = []string{
	"X-Request-Id", "Request-Id", "X-Amzn-Requestid", "Apim-Request-Id", "Mistral-Correlation-Id", "X-Ds-Trace-Id", "X-Generation-Id",
}

func (r *Receipt) readHeader(header http.Header) {
	for _, name := range requestIDHeaders {
		if values := header[name]; len(values) > 0 {
			r.RequestID = values[0]
			return
		}
	}
}

// usage returns the provider's count. If that is missing and the model worked
// all the same, it estimates what is missing.
func (r *replyReader) usage(worked bool) chat.Usage {
	r.call.Receipt = r.out.Receipt
	u := r.out.Usage
	if r.out.Counted && r.out.Finished || !worked && u.Total() == 0 {
		return u
	}
	u.Estimated = true
	if u.Prompt == 0 {
		u.Prompt = r.call.Request.EstimatePrompt()
	}
	u.Completion = max(u.Completion, chat.EstimateTokens(r.size))
	return u
}
