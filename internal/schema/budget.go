package schema

import (
	"context"
	"errors"
	"time"

	"drover/internal/rawjson"
)

const (
	// requestWork bounds the compiling for one request: about a tenth of a second.
	requestWork = 1e8
	// A value may take leastSteps, and stepsPerValue more for each of its keys and values.
	leastSteps, stepsPerValue = 1 << 14, 256
)

// Budget is the work that one client's request may cause, over all of its schemas and replies.
type Budget struct {
	checker *Checker
	client  string
	work    int64
	steps   int
	time    time.Duration
	// ready spares a reply of many calls from hashing a schema for each.
	ready map[rawjson.Value]*compiled
}

// Budget starts the budget of a request by the named key.
func (c *Checker) Budget(client string) Budget {
	return Budget{checker: c, client: client, work: requestWork, steps: maxSteps, time: maxTime}
}

// Check returns a short error, fit to show a model, if value breaks the schema.
// It is not checked if the schema does not compile, the budget is spent, or ctx ends.
func (b *Budget) Check(ctx context.Context, schema, value rawjson.Value) (checked bool, err error) {
	if ctx.Err() != nil || b.steps <= 0 || b.time <= 0 {
		return false, nil
	}
	ready := b.prepare(schema)
	if ready == nil {
		return false, nil
	}
	start := time.Now()
	steps, err := ready.check(ctx, value, min(b.steps, stepsFor(value)), start.Add(b.time))
	b.steps, b.time = b.steps-steps, b.time-time.Since(start)
	if errors.Is(err, ErrTooCostly) {
		return false, nil
	}
	return true, err
}

func stepsFor(value rawjson.Value) int { return min(maxSteps, leastSteps+stepsPerValue*value.Count()) }

func (b *Budget) prepare(schema rawjson.Value) *compiled {
	if ready, known := b.ready[schema]; known {
		return ready
	}
	isNew := false
	ready := b.checker.prepare(b.client, schema, func(work int64) bool {
		isNew = work <= b.work
		if isNew {
			b.work -= work
		}
		return isNew
	})
	if isNew { // The size of its patterns is known only now. Those that failed may have been the largest.
		instructions := maxInstructions
		if ready != nil {
			instructions = ready.instructions
		}
		b.work -= int64(instructions) * workPerInstruction
	}
	if b.ready == nil {
		b.ready = map[rawjson.Value]*compiled{}
	}
	b.ready[schema] = ready
	return ready
}
