package billing

import (
	"math"
	"math/big"
	"testing"
	"time"

	"pgregory.net/rapid"

	"drover/internal/chat"
)

const cent = Dollar / 100

var (
	monday = time.Date(2026, 12, 21, 0, 0, 0, 0, time.UTC)
	priced = &Price{
		Rates: Rates{Input: 2 * Dollar, CachedInput: 20 * cent, CacheWrite: 250 * cent, Output: 10 * Dollar},
		Above: []LongPrompt{{272_000, Rates{Input: 4 * Dollar, CachedInput: 40 * cent, CacheWrite: 5 * Dollar, Output: 15 * Dollar}}},
		Modes: map[string]*Price{"priority": {Rates: Rates{Input: 5 * Dollar, Output: 25 * Dollar}}},
	}
)

func TestCostPricesEachKindOfTokenOnce(t *testing.T) {
	tests := []struct {
		name  string
		usage chat.Usage
		want  string
	}{
		{"nothing", chat.Usage{}, "0"},
		{"reasoning is within the output", chat.Usage{Prompt: 1000, Completion: 100, Reasoning: 60}, "0.003"},
		{"reads and writes are within the prompt", chat.Usage{Prompt: 3010, Cached: 1000, CacheWrite: 2000, Completion: 100}, "0.00622"},
		{"long writes cost twice the input", chat.Usage{Prompt: 3000, CacheWrite: 3000, LongCacheWrite: 2000}, "0.0105"},
		{"at the threshold", chat.Usage{Prompt: 272_000, Completion: 1000}, "0.554"},
		{"past it the whole call costs more", chat.Usage{Prompt: 272_001, Completion: 1000}, "1.103004"},
		{"cached tokens count toward it", chat.Usage{Prompt: 300_000, Cached: 300_000}, "0.12"},
		{"a priced mode", chat.Usage{Prompt: 1000, Completion: 100, Mode: "priority"}, "0.0075"},
		{"any other mode", chat.Usage{Prompt: 1000, Completion: 100, Mode: "default"}, "0.003"},
		{"negative counts refund nothing", chat.Usage{Prompt: -5, Completion: -5}, "0"},
		{"absurd counts do not overflow", chat.Usage{Prompt: math.MaxInt, Completion: math.MaxInt}, "1000000"},
	}
	for _, tt := range tests {
		if got := priced.Cost(tt.usage, monday).String(); got != tt.want {
			t.Errorf("%s: cost %s, want %s", tt.name, got, tt.want)
		}
	}
}

func TestDearestModeIsReservedWhicheverIsGranted(t *testing.T) {
	at := func(output Money) *Price { return &Price{Rates: Rates{Output: output}} }
	p := at(10)
	p.Modes = map[string]*Price{"flex": at(5), "priority": at(20), "fast": at(60)}
	for modes, want := range map[[2]string]Money{{}: 10, {"flex"}: 10, {"priority"}: 20, {"auto", "fast"}: 60, {"fast", "priority"}: 60} {
		if got := p.ratesFor(chat.Usage{Mode: p.Dearest(modes[:]...)}).Output; got != want {
			t.Errorf("%q: the output's rate is %d, want %d", modes, got, want)
		}
	}
}

func TestSurgeAppliesOnlyAtItsTimes(t *testing.T) {
	peak, later := &Surge{Times: 2, WeekdayHours: []int{1, 2, 3}}, &Surge{Times: 2, From: monday}
	tests := []struct {
		name  string
		surge *Surge
		at    time.Time
		want  Money
	}{
		{"before the hours", peak, monday.Add(time.Hour - 1), Dollar},
		{"within them", peak, monday.Add(time.Hour), 2 * Dollar},
		{"within them in another zone", peak, monday.Add(time.Hour).In(time.FixedZone("", -8*3600)), 2 * Dollar},
		{"after them", peak, monday.Add(4 * time.Hour), Dollar},
		{"on Sunday", peak, monday.Add(-23 * time.Hour), Dollar},
		{"before the date", later, monday.Add(-1), Dollar},
		{"from the date", later, monday, 2 * Dollar},
	}
	for _, tt := range tests {
		p := &Price{Rates: Rates{Input: Dollar}, Surge: tt.surge}
		if cost, most := p.Cost(chat.Usage{Prompt: million}, tt.at), p.Most(chat.Usage{Prompt: million}, tt.at); cost != tt.want || most != tt.want {
			t.Errorf("%s: cost %s and most %s, want %s", tt.name, cost, most, tt.want)
		}
	}
}

func drawCall(t *rapid.T) (*Price, chat.Usage) {
	rate := func() Money { return Money(rapid.Int64Range(0, int64(600*Dollar)).Draw(t, "rate")) }
	tokens := func() int { return rapid.IntRange(0, 50*million).Draw(t, "tokens") }
	u := chat.Usage{Cached: tokens(), CacheWrite: tokens(), Completion: tokens()}
	u.Prompt = tokens() + u.Cached + u.CacheWrite
	return &Price{Rates: Rates{Input: rate(), CachedInput: rate(), CacheWrite: rate(), Output: rate()}}, u
}

func TestCostIsTheExactSumRoundedOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, u := drawCall(t)
		sum := new(big.Rat)
		for i, tokens := range []int{u.Uncached(), u.Cached, u.CacheWrite, u.Completion} {
			rate := []Money{p.Input, p.CachedInput, p.CacheWrite, p.Output}[i]
			sum.Add(sum, new(big.Rat).Mul(big.NewRat(int64(tokens), million), big.NewRat(int64(rate), 1)))
		}
		if got := big.NewInt(int64(p.Cost(u, monday))).String(); got != sum.FloatString(0) {
			t.Fatalf("cost %s, want %s", got, sum.FloatString(0))
		}
	})
}

func TestMostCoversAnyCachingOfThePrompt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, u := drawCall(t)
		if cost, most := p.Cost(u, monday), p.Most(chat.Usage{Prompt: u.Prompt, Completion: u.Completion}, monday); cost > most {
			t.Fatalf("cost %s is over the bound %s", cost, most)
		}
	})
}

func TestOutputForIsTheLargestThatFits(t *testing.T) {
	tests := []struct {
		name         string
		price        *Price
		amount       Money
		prompt, want int
	}{
		{"exactly", priced, cent, 2000, 500},
		{"a nano-dollar short", priced, cent - 1, 2000, 499},
		{"at the long-prompt rates", priced, 3 * Dollar, 300_000, 100_000},
		{"the prompt alone is too dear", priced, cent, 5000, 0},
		{"in debt", priced, -1, 0, 0},
		{"free output", &Price{Rates: Rates{Input: Dollar}}, cent, 10, math.MaxInt32},
	}
	for _, tt := range tests {
		cost := func(output int) Money {
			return tt.price.Most(chat.Usage{Prompt: tt.prompt, Completion: output}, monday)
		}
		if got := OutputFor(tt.amount, cost); got != tt.want {
			t.Errorf("%s: %d tokens, want %d", tt.name, got, tt.want)
		}
	}
}
