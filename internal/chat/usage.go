package chat

// Usage counts a model call's tokens, the same way for every provider.
type Usage struct {
	// Prompt is all input, including Cached and CacheWrite.
	Prompt int `json:"prompt_tokens"`
	Cached int `json:"cached_tokens"`
	// CacheWrite is the input written to the prompt cache, including LongCacheWrite.
	CacheWrite int `json:"cache_write_tokens"`
	// LongCacheWrite is the part written for an hour or more, which costs extra.
	LongCacheWrite int `json:"long_cache_write_tokens,omitempty"`
	// Completion is all output, including Reasoning.
	Completion int `json:"completion_tokens"`
	Reasoning  int `json:"reasoning_tokens"`
	// Mode is the service tier or speed that the provider says it used, such as "priority".
	Mode string `json:"mode,omitempty"`
	// Estimated is set when the provider's own count never arrived.
	Estimated bool `json:"estimated"`
}

// Add sums another call's tokens into u.
func (u *Usage) Add(other Usage) {
	u.Prompt += other.Prompt
	u.Cached += other.Cached
	u.CacheWrite += other.CacheWrite
	u.LongCacheWrite += other.LongCacheWrite
	u.Completion += other.Completion
	u.Reasoning += other.Reasoning
	u.Estimated = u.Estimated || other.Estimated
}

// Total is the input and the output together.
func (u Usage) Total() int { return u.Prompt + u.Completion }

// Uncached is the input that was neither read from the cache nor written to it.
func (u Usage) Uncached() int { return max(0, u.Prompt-u.Cached-u.CacheWrite) }

// Unit is something that providers charge for. Units do not overlap.
type Unit uint8

// The units.
const (
	InputToken Unit = iota
	CachedToken
	CacheWriteToken
	LongCacheWriteToken
	OutputToken
	units
)

// Counts holds how many of each Unit a call used.
type Counts [units]int

// Counts splits the providers' overlapping totals into units.
func (u Usage) Counts() Counts {
	long := max(0, min(u.LongCacheWrite, u.CacheWrite))
	return Counts{
		InputToken:          u.Uncached(),
		CachedToken:         u.Cached,
		CacheWriteToken:     u.CacheWrite - long,
		LongCacheWriteToken: long,
		OutputToken:         u.Completion,
	}
}
