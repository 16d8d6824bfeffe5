package catalogue

import (
	"testing"
	"time"

	"drover/internal/chat"
)

func TestRerankModelsArePricedInTheirOwnUnit(t *testing.T) {
	used := chat.Usage{Prompt: 1_000_000, Extras: chat.Extras{Searches: 2}}
	for _, tt := range []struct{ host, model, want string }{
		{"api.cohere.com", "rerank-v3.5", "0.004"},
		{"api.cohere.com", "rerank-v5.0-fast", "0.02"},
		{"api.jina.ai", "jina-reranker-v3", "0.05"},
	} {
		entry, _ := Embedded().VendorOf("", tt.host).Lookup(tt.model)
		if got := entry.Price.Cost(used, time.Time{}).String(); got != tt.want || entry.Traits.Mode != "rerank" {
			t.Errorf("%s costs %s, want %s, and has the mode %q", tt.model, got, tt.want, entry.Traits.Mode)
		}
	}
}
