package billing

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sort"
	"time"

	"drover/internal/chat"
)

// MaxCallCost caps the cost of one call, so that an upstream that reports
// absurd counts cannot overflow a sum.
const MaxCallCost = 1_000_000 * Dollar

const (
	million = 1_000_000
	// maxTokens keeps a sum of tokens times rates within 128 bits.
	maxTokens = 1 << 40
)

// Price is what a model charges.
type Price struct {
	Rates
	// Above is in rising order of Tokens.
	Above []LongPrompt
	// Modes holds the prices of service tiers and speeds, by chat.Usage.Mode.
	Modes map[string]*Price
	// Regions holds what a region multiplies the tokens' rates by, by chat.Usage.Region. A Dollar is one.
	Regions map[string]Money
	// Surge is nil for a price that is the same at all times.
	Surge *Surge
}

// LongPrompt holds the rates for the whole of a call whose prompt is over Tokens.
type LongPrompt struct {
	Tokens int
	Rates
}

// Surge multiplies every token's rate at certain times.
type Surge struct {
	Times uint8 `json:"times"`
	// From is the first moment at which it applies.
	From time.Time `json:"from"`
	// WeekdayHours narrows it to these hours of Monday to Friday, in UTC.
	WeekdayHours []int `json:"weekday_hours"`
}

// Dearest returns the mode to reserve for a call that asks for these service
// tiers or speeds, of which the provider may grant any or none.
func (p *Price) Dearest(modes ...string) (dearest string) {
	rate := p.Output
	for _, mode := range modes {
		if special := p.Modes[mode]; special != nil && special.Output > rate {
			dearest, rate = mode, special.Output
		}
	}
	return dearest
}

// Mode makes the price of a service tier or speed from its rates. Long prompts pay the same premium as in p.
func (p *Price) Mode(rates Rates) *Price {
	mode := &Price{Rates: rates}
	for _, tier := range p.Above {
		long := tier.At(Scale(rates.Input, tier.Input, p.Input), Scale(rates.Output, tier.Output, p.Output))
		mode.Above = append(mode.Above, LongPrompt{Tokens: tier.Tokens, Rates: long})
	}
	return mode
}

// Times returns a copy with every token's rate multiplied by factor, of which a Dollar is one.
func (p *Price) Times(factor Money) *Price {
	scaled := &Price{Rates: p.Rates.Times(factor), Regions: p.Regions, Surge: p.Surge}
	for _, tier := range p.Above {
		scaled.Above = append(scaled.Above, LongPrompt{Tokens: tier.Tokens, Rates: tier.Times(factor)})
	}
	for name, mode := range p.Modes {
		if scaled.Modes == nil {
			scaled.Modes = map[string]*Price{}
		}
		scaled.Modes[name] = mode.Times(factor)
	}
	return scaled
}

// Cost prices one call that started at the given time, rounded once.
func (p *Price) Cost(u chat.Usage, at time.Time) Money {
	return p.sum(u.Counts(), p.ratesFor(u), at)
}

// Most is the most that a call within a bound can cost, however its prompt is cached and whatever
// its output is made of. If the bound has any audio, images or long cache writes, all of the prompt may be so.
func (p *Price) Most(bound chat.Usage, at time.Time) Money {
	rates, counts := p.ratesFor(bound), bound.Counts()
	input, output := max(rates.Input, rates.CachedInput, rates.CacheWrite), max(rates.Output, rates.AudioOutput, rates.ImageOutput)
	for _, unit := range [...]chat.Unit{chat.LongCacheWriteToken, chat.AudioInputToken, chat.ImageInputToken} {
		if counts[unit] > 0 {
			input = max(input, rates.Of(unit))
		}
	}
	clear(counts[:chat.WebSearch])
	counts[chat.InputToken], counts[chat.OutputToken] = bound.Prompt, bound.Completion
	return p.sum(counts, Rates{Input: input, Output: output, Per: rates.Per}, at)
}

// OutputFor is the largest output that costs no more than amount, up to
// math.MaxInt32. It is 0 when the prompt alone costs more.
func OutputFor(amount Money, cost func(output int) Money) int {
	return sort.Search(math.MaxInt32, func(output int) bool { return cost(output+1) > amount })
}

func (p *Price) sum(counts chat.Counts, rates Rates, at time.Time) Money {
	var t tally
	surge := p.Surge.at(at)
	for i, count := range counts {
		switch unit := chat.Unit(i); {
		case count <= 0:
		case unit < chat.WebSearch:
			t.add(count, surge, rates.Of(unit))
		default:
			t.add(count, 1, rates.Of(unit))
		}
	}
	return t.round()
}

// ratesFor returns the rates for a call's mode, the length of its prompt and its region.
func (p *Price) ratesFor(u chat.Usage) Rates {
	mode := cmp.Or(p.Modes[u.Mode], p)
	rates := mode.Rates
	for _, tier := range mode.Above {
		if u.Prompt > tier.Tokens {
			rates = tier.Rates
		}
	}
	if factor, surcharged := p.Regions[u.Region]; surcharged {
		rates = rates.Times(factor)
	}
	rates.Per = p.Per
	return rates
}

func (s *Surge) at(t time.Time) uint64 {
	if s == nil || t.Before(s.From) {
		return 1
	}
	t = t.UTC()
	weekend := t.Weekday() == time.Saturday || t.Weekday() == time.Sunday
	if s.WeekdayHours != nil && (weekend || !slices.Contains(s.WeekdayHours, t.Hour())) {
		return 1
	}
	return uint64(s.Times)
}

// tally sums counts times rates in 128 bits.
type tally struct {
	hi, lo uint64
}

func (t *tally) add(count int, times uint64, rate Money) {
	hi, lo := bits.Mul64(min(uint64(count), maxTokens)*times, uint64(rate))
	var carry uint64
	t.lo, carry = bits.Add64(t.lo, lo, 0)
	t.hi += hi + carry
}

func (t *tally) round() Money { return divide(t.hi, t.lo, million, MaxCallCost) }

// divide rounds a 128-bit quotient half up, and stops at limit.
func divide(hi, lo, by uint64, limit Money) Money {
	lo, carry := bits.Add64(lo, by/2, 0)
	if hi += carry; hi >= by {
		return limit
	}
	quotient, _ := bits.Div64(hi, lo, by)
	return Money(min(quotient, uint64(limit)))
}
