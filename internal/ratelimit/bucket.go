package ratelimit

import (
	"time"

	"golang.org/x/time/rate"
)

// bucket holds a minute's worth, and can run into debt. Its zero value is no limit.
type bucket struct {
	size    int
	limiter *rate.Limiter
}

// resize follows a changed limit. What was used stays used, except that a
// smaller bucket is left empty rather than in a debt that nobody ran up.
func (b *bucket) resize(now time.Time, size int) {
	size = max(0, size)
	if size == b.size {
		return
	}
	used := float64(b.size) - b.held(now)
	if size < b.size {
		used = min(used, float64(size)*max(1, used/float64(b.size)))
	}
	*b = bucket{size: size}
	if size > 0 {
		b.limiter = rate.NewLimiter(rate.Limit(size)/60, size)
		b.take(now, int(used+0.5))
	}
}

func (b *bucket) held(now time.Time) float64 {
	if b.size == 0 {
		return 0
	}
	return b.limiter.TokensAt(now)
}

func (b *bucket) full(now time.Time) bool { return b.held(now) >= float64(b.size) }

// take removes n whether or not it is there. A negative n is a refund.
func (b *bucket) take(now time.Time, n int) {
	if b.size == 0 {
		return
	}
	if n > b.size { // ReserveN ignores more than a burst.
		b.limiter.SetBurstAt(now, n)
		defer b.limiter.SetBurstAt(now, b.size)
	}
	b.limiter.ReserveN(now, n)
}

// minuteCount counts the events of the last minute, by the second.
type minuteCount struct {
	seconds [60]int32
	latest  int64
	total   int
}

func (c *minuteCount) at(now time.Time) int {
	second := now.Unix()
	for c.latest = max(c.latest, second-60); c.latest < second; {
		c.latest++
		c.total -= int(c.seconds[c.latest%60])
		c.seconds[c.latest%60] = 0
	}
	return c.total
}

func (c *minuteCount) add(now time.Time) {
	c.total = c.at(now) + 1
	c.seconds[c.latest%60]++
}
