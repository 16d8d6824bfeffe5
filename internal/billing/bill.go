package billing

import (
	"cmp"
	"strings"
	"time"
)

// StatusHungUp is recorded for a client that left before its reply was whole.
const StatusHungUp = 499

// Bounds on a record's steps.
const (
	MaxDetail = 512
	maxSteps  = 1000
)

// Bill is a record in the making.
type Bill struct {
	Record
	// Waiting is the time spent in queues, backoff, upstreams and tools, which is not the gateway's overhead.
	Waiting time.Duration
}

// NewBill starts from a record that says who asks for what.
func NewBill(r Record) Bill {
	r.Cost, r.Baseline = Known(0), Known(0)
	return Bill{Record: r}
}

// AddStep records something that began at start, and lasted until now unless it says otherwise.
func (b *Bill) AddStep(s Step, start time.Time) {
	if len(b.Steps) >= maxSteps {
		return
	}
	s.Start, s.Duration = Millis(start.Sub(b.Time)), cmp.Or(s.Duration, Millis(time.Since(start)))
	s.Detail = Clip(s.Detail, MaxDetail)
	b.Steps = append(b.Steps, s)
}

// Charge adds a step that called a model, with its usage and its cost.
func (b *Bill) Charge(s Step, start time.Time) {
	b.Add(*s.Usage)
	b.ChargeAside(s, start)
}

// ChargeAside adds the step of a model that the provider ran beside the one that answered.
// Its tokens stay out of the totals, from which clients learn how full their window is.
func (b *Bill) ChargeAside(s Step, start time.Time) {
	b.Cost = b.Cost.Plus(s.Cost)
	b.AddStep(s, start)
}

// Clip bounds a text that a record quotes.
func Clip(s string, most int) string {
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most], "")
}
