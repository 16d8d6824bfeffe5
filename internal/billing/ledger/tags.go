package ledger

import (
	"sync"

	"github.com/cespare/xxhash/v2"

	"drover/internal/billing"
)

const (
	// maxTagsAnHour bounds one key's different tags, each of which is rows of totals that all keys' records wait behind.
	maxTagsAnHour = 10_000
	// otherTags stands in reports for those past the bound. No tag has a comma.
	otherTags = "other, past the bound"
)

// tagCounts holds the hashes of the tags that each key has used in this hour.
type tagCounts struct {
	mu   sync.Mutex
	hour int64
	seen map[string]map[uint64]struct{}
}

// reported returns the tags under which a record is summed.
func (c *tagCounts) reported(r *billing.Record) []string {
	if len(r.Tags) == 0 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if hour := r.Time.Unix() / hourSeconds; hour > c.hour || c.seen == nil {
		c.hour, c.seen = hour, map[string]map[uint64]struct{}{}
	}
	seen := c.seen[r.Key]
	if seen == nil {
		seen = map[uint64]struct{}{}
		c.seen[r.Key] = seen
	}
	tags := make([]string, len(r.Tags))
	for i, tag := range r.Tags {
		hash := xxhash.Sum64String(tag)
		if _, known := seen[hash]; known || len(seen) < maxTagsAnHour {
			tags[i], seen[hash] = tag, struct{}{}
		} else {
			tags[i] = otherTags
		}
	}
	return tags
}
