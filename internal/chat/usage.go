package chat

import "cmp"

// Usage counts what a model call used, the same way for every provider.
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
	Extras
	// Mode is the service tier or speed that the provider says it used, such as "priority".
	Mode string `json:"mode,omitempty"`
	// Region is where the provider says it ran the call, if that was confined, such as "us".
	Region string `json:"region,omitempty"`
	// Estimated is set when the provider's own count never arrived.
	Estimated bool `json:"estimated"`
}

// Extras counts what has a price apart from text.
type Extras struct {
	// AudioInput and ImageInput are within the uncached Prompt, and AudioOutput and ImageOutput within Completion.
	AudioInput  int `json:"audio_input_tokens,omitempty"`
	ImageInput  int `json:"image_input_tokens,omitempty"`
	AudioOutput int `json:"audio_output_tokens,omitempty"`
	ImageOutput int `json:"image_output_tokens,omitempty"`
	// These are the uses of the provider's own tools.
	WebSearches  int `json:"web_searches,omitempty"`
	FileSearches int `json:"file_searches,omitempty"`
	CodeSessions int `json:"code_sessions,omitempty"`
	// Images were made, AudioMillis heard, Characters spoken, and Searches reranked.
	Images      int `json:"images,omitempty"`
	AudioMillis int `json:"audio_ms,omitempty"`
	Characters  int `json:"characters,omitempty"`
	Searches    int `json:"searches,omitempty"`
}

// ExtraNames are the JSON names of the fields of Extras, in order.
var ExtraNames = [...]string{
	"audio_input_tokens", "image_input_tokens", "audio_output_tokens", "image_output_tokens",
	"web_searches", "file_searches", "code_sessions", "images", "audio_ms", "characters", "searches",
}

// Fields lists the counts in the order of ExtraNames.
func (e *Extras) Fields() [len(ExtraNames)]*int {
	return [...]*int{
		&e.AudioInput, &e.ImageInput, &e.AudioOutput, &e.ImageOutput,
		&e.WebSearches, &e.FileSearches, &e.CodeSessions, &e.Images, &e.AudioMillis, &e.Characters, &e.Searches,
	}
}

// Add sums another call's counts into u.
func (u *Usage) Add(other Usage) {
	theirs := other.Fields()
	for i, count := range u.Fields() {
		*count += *theirs[i]
	}
	u.Prompt += other.Prompt
	u.Cached += other.Cached
	u.CacheWrite += other.CacheWrite
	u.LongCacheWrite += other.LongCacheWrite
	u.Completion += other.Completion
	u.Reasoning += other.Reasoning
	u.Estimated = u.Estimated || other.Estimated
}

// Or estimates each count that u lacks as the one that was expected.
func (u Usage) Or(expected Usage) Usage {
	theirs := expected.Fields()
	for i, count := range u.Fields() {
		*count = cmp.Or(*count, *theirs[i])
	}
	u.Prompt, u.Completion, u.Estimated = cmp.Or(u.Prompt, expected.Prompt), cmp.Or(u.Completion, expected.Completion), true
	return u
}

// Total is the input and the output together.
func (u Usage) Total() int { return u.Prompt + u.Completion }

// Uncached is the input that was neither read from the cache nor written to it.
func (u Usage) Uncached() int { return max(0, u.Prompt-u.Cached-u.CacheWrite) }

// Unit is something that providers charge for. Units do not overlap.
type Unit uint8

// The units. Those before WebSearch are tokens.
const (
	InputToken Unit = iota
	CachedToken
	CacheWriteToken
	LongCacheWriteToken
	AudioInputToken
	ImageInputToken
	OutputToken
	AudioOutputToken
	ImageOutputToken
	WebSearch
	FileSearch
	CodeSession
	Image
	AudioMillisecond
	Character
	Search
	units
)

// Counts holds how many of each Unit a call used.
type Counts [units]int

// Counts splits the providers' overlapping totals into units.
func (u Usage) Counts() Counts {
	written, input, output := u.CacheWrite, u.Uncached(), u.Completion
	counts := Counts{
		CachedToken:         u.Cached,
		LongCacheWriteToken: take(&written, u.LongCacheWrite),
		AudioInputToken:     take(&input, u.AudioInput),
		ImageInputToken:     take(&input, u.ImageInput),
		AudioOutputToken:    take(&output, u.AudioOutput),
		ImageOutputToken:    take(&output, u.ImageOutput),
		WebSearch:           u.WebSearches,
		FileSearch:          u.FileSearches,
		CodeSession:         u.CodeSessions,
		Image:               u.Images,
		AudioMillisecond:    u.AudioMillis,
		Character:           u.Characters,
		Search:              u.Searches,
	}
	counts[CacheWriteToken], counts[InputToken], counts[OutputToken] = written, input, output
	return counts
}

// take moves as much of a part as a total holds out of it.
func take(total *int, part int) int {
	part = max(0, min(part, *total))
	*total -= part
	return part
}
