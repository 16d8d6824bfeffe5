package billing

import (
	"math"
	"math/bits"
	"time"

	"drover/internal/chat"
)

// Rates are prices for a million tokens, and the fees beside them.
type Rates struct {
	Input, CachedInput, CacheWrite, Output           Money
	AudioInput, ImageInput, AudioOutput, ImageOutput Money
	Per                                              Fees
}

// Fees are prices for one of each thing. No tier or region changes them.
type Fees struct {
	WebSearch         Money `json:"web_search,omitempty"`
	FileSearch        Money `json:"file_search,omitempty"`
	CodeSession       Money `json:"code_session,omitempty"`
	Image             Money `json:"image,omitempty"`
	AudioMinute       Money `json:"audio_minute,omitempty"`
	MillionCharacters Money `json:"million_characters,omitempty"`
	Search            Money `json:"search,omitempty"`
}

// Of returns the price of a million of a unit.
func (r Rates) Of(unit chat.Unit) Money {
	each := func(fee Money) Money { return million * min(fee, math.MaxInt64/million) }
	return [len(chat.Counts{})]Money{
		chat.InputToken:          r.Input,
		chat.CachedToken:         r.CachedInput,
		chat.CacheWriteToken:     r.CacheWrite,
		chat.LongCacheWriteToken: 2 * min(r.Input, math.MaxInt64/2),
		chat.AudioInputToken:     r.AudioInput,
		chat.ImageInputToken:     r.ImageInput,
		chat.OutputToken:         r.Output,
		chat.AudioOutputToken:    r.AudioOutput,
		chat.ImageOutputToken:    r.ImageOutput,
		chat.WebSearch:           each(r.Per.WebSearch),
		chat.FileSearch:          each(r.Per.FileSearch),
		chat.CodeSession:         each(r.Per.CodeSession),
		chat.Image:               each(r.Per.Image),
		chat.AudioMillisecond:    each(r.Per.AudioMinute) / Money(time.Minute.Milliseconds()),
		chat.Character:           r.Per.MillionCharacters,
		chat.Search:              each(r.Per.Search),
	}[unit]
}

// At returns r at other rates for text, with the rates of the cache, audio and images kept in proportion.
func (r Rates) At(input, output Money) Rates {
	follow(r.Input, input, &r.Input, &r.CachedInput, &r.CacheWrite, &r.AudioInput, &r.ImageInput)
	follow(r.Output, output, &r.Output, &r.AudioOutput, &r.ImageOutput)
	return r
}

// Times returns r with each token's rate multiplied by factor, of which a Dollar is one.
func (r Rates) Times(factor Money) Rates {
	return r.At(Scale(r.Input, factor, Dollar), Scale(r.Output, factor, Dollar))
}

func follow(from, to Money, rates ...*Money) {
	if from == to {
		return
	}
	for _, rate := range rates {
		*rate = Scale(*rate, to, from)
	}
}

// Scale returns the rate that is to "to" as rate is to "from". From nothing, that is "to".
func Scale(rate, to, from Money) Money {
	if from == 0 {
		return to
	}
	hi, lo := bits.Mul64(uint64(rate), uint64(to))
	return divide(hi, lo, uint64(from), math.MaxInt64)
}
