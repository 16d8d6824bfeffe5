package ratelimit

import (
	"context"
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"
)

const (
	// maxBatch bounds the scopes that a batch's steps name, so that no script holds Redis for more than a few milliseconds.
	maxBatch = 512
	// sendChunk is how many calls or scopes a long job sends at a time, so that requests get in between.
	sendChunk = 64
)

// run has Redis do some steps. After an error, any of them may have been done, or may yet be.
// It takes no context: a caller that left early would not learn what the script took.
func (r *Redis) run(steps []step) error {
	if len(steps) == 0 {
		return nil
	}
	size := 0
	for i := range steps {
		size += len(steps[i].call.scopes)
	}
	return r.batches.Do(size, steps)
}

// send makes a batch's round trip, with one script call for each partition.
func (r *Redis) send(batch [][]step) (err error) {
	var calls []*scriptCall
	for _, steps := range batch {
		for i := range steps {
			at := slices.IndexFunc(calls, func(sc *scriptCall) bool { return sc.partition == steps[i].partition })
			if at < 0 {
				at, calls = len(calls), append(calls, r.newScriptCall(steps[i].partition, len(batch)/(len(calls)+1)))
			}
			calls[at].add(&steps[i])
		}
	}
	r.eval(calls, batchScript.EvalSha)
	// A node that has restarted, or has just taken over, lacks the script.
	r.eval(slices.DeleteFunc(slices.Clone(calls), func(sc *scriptCall) bool {
		return sc.reply.Err() == nil || !redis.HasErrorPrefix(sc.reply.Err(), "NOSCRIPT")
	}), batchScript.Eval)
	for _, sc := range calls {
		err = errors.Join(err, sc.unpackReply())
	}
	return err
}

func (r *Redis) eval(calls []*scriptCall, by func(context.Context, redis.Scripter, []string, ...any) *redis.Cmd) {
	if len(calls) == 0 {
		return
	}
	ctx, pipe := context.Background(), r.conn.Client.Pipeline()
	for _, sc := range calls {
		sc.reply = by(ctx, pipe, sc.keys, r.Lease.Milliseconds(), sc.packedLimits, sc.packedSteps)
	}
	_, _ = pipe.Exec(ctx) // Each reply has its own error.
}

// runAll runs a step for each item, in all of its partitions, and returns how many are known to have run.
func runAll[T any](r *Redis, items []T, stepFor func(T) step) (ran int) {
	for chunk := range slices.Chunk(items, sendChunk) {
		var steps []step
		for _, item := range chunk {
			steps = append(steps, r.everywhere(stepFor(item))...)
		}
		if r.run(steps) != nil {
			break
		}
		ran += len(chunk)
	}
	return ran
}
