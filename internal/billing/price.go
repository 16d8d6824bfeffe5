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

// Rates are prices for a million tokens.
type Rates struct {
	Input, CachedInput, CacheWrite, Output Money
}

// Of returns the price of a million of a unit.
func (r Rates) Of(unit chat.Unit) Money {
	return [len(chat.Counts{})]Money{
		chat.InputToken:          r.Input,
		chat.CachedToken:         r.CachedInput,
		chat.CacheWriteToken:     r.CacheWrite,
		chat.LongCacheWriteToken: 2 * min(r.Input, math.MaxInt64/2),
		chat.OutputToken:         r.Output,
	}[unit]
}

// Price is what a model charges.
type Price struct {
	Rates
	// Above is in rising order of Tokens.
	Above []LongPrompt
	// Modes holds the prices of service tiers and speeds, by chat.Usage.Mode.
	Modes map[string]*Price
	// Surge is nil for a price that is the same at all times.
	Surge *Surge
}

// LongPrompt holds the rates for the whole of a call whose prompt is over Tokens.
type LongPrompt struct {
	Tokens int
	Rates
}

// Surge multiplies every rate at certain times.
type Surge struct {
	Times uint8 `json:"times"`
	// From is the first moment at which it applies.
	From time.Time `json:"from"`
	// WeekdayHours narrows it to these hours of Monday to Friday, in UTC.
	WeekdayHours []int `json:"weekday_hours"`
}

// Dearest returns the price to reserve for a call that asks for these service
// tiers or speeds, of which the provider may grant any or none.
func (p *Price) Dearest(modes ...string) *Price {
	dearest := p
	for _, mode := range modes {
		if special := p.Modes[mode]; special != nil && special.Output > dearest.Output {
			dearest = special
		}
	}
	return dearest
}

// Cost prices one call that started at the given time, rounded once.
func (p *Price) Cost(u chat.Usage, at time.Time) Money {
	p = cmp.Or(p.Modes[u.Mode], p)
	rates := p.ratesFor(u.Prompt)
	t := tally{times: p.Surge.at(at)}
	for unit, count := range u.Counts() {
		t.add(count, rates.Of(chat.Unit(unit)))
	}
	return t.round()
}

// Most is the most that a call of this size can cost, however its prompt is
// cached, short of long cache writes. For a call that asks for a mode, use Dearest first.
func (p *Price) Most(prompt, output int, at time.Time) Money {
	rates := p.ratesFor(prompt)
	t := tally{times: p.Surge.at(at)}
	t.add(prompt, max(rates.Input, rates.CachedInput, rates.CacheWrite))
	t.add(output, rates.Output)
	return t.round()
}

// OutputFor is the largest output for which Most is within amount, up to
// math.MaxInt32. It is 0 when the prompt alone costs more.
func (p *Price) OutputFor(amount Money, prompt int, at time.Time) int {
	return sort.Search(math.MaxInt32, func(output int) bool { return p.Most(prompt, output+1, at) > amount })
}

func (p *Price) ratesFor(prompt int) Rates {
	rates := p.Rates
	for _, tier := range p.Above {
		if prompt > tier.Tokens {
			rates = tier.Rates
		}
	}
	return rates
}

// WithInput returns r at another input rate, with the cache rates kept in proportion.
func (r Rates) WithInput(input Money) Rates {
	return Rates{input, Scale(r.CachedInput, input, r.Input), Scale(r.CacheWrite, input, r.Input), r.Output}
}

// Scale returns the rate that is to "to" as rate is to "from". From nothing, that is "to".
func Scale(rate, to, from Money) Money {
	if from == 0 {
		return to
	}
	hi, lo := bits.Mul64(uint64(rate), uint64(to))
	return divide(hi, lo, uint64(from), math.MaxInt64)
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

// tally sums tokens times rates in 128 bits.
type tally struct {
	times, hi, lo uint64
}

func (t *tally) add(tokens int, rate Money) {
	hi, lo := bits.Mul64(min(uint64(max(tokens, 0)), maxTokens)*t.times, uint64(rate))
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
