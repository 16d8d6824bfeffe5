// Package loops finds an agent that has come to repeat itself. It reads a history, and keeps no state.
package loops

import (
	"slices"

	"drover/internal/chat"
)

// longestCycle is the most calls, or rounds of parallel calls, that one repeat may have.
const longestCycle = 3

// Loop is what a history ends by repeating.
type Loop struct {
	// Tools has a name for each call of one repeat.
	Tools []string
	Times int
}

// Find returns the loop that a history ends in, if that has come round at least limit times. Zero is no limit.
func Find(messages []chat.Message, limit int) (Loop, bool) {
	if limit == 0 {
		return Loop{}, false
	}
	// The latest rounds decide. Only the count of a loop needs the rest.
	if mostRepeated(latestRounds(messages, longestCycle*min(limit, len(messages)))).Times < limit {
		return Loop{}, false
	}
	return mostRepeated(latestRounds(messages, len(messages))), true
}

// mostRepeated compares call by call, however the calls were grouped, and round by round, in whatever order a round has them.
func mostRepeated(rounds []round) (most Loop) {
	calls := slices.Concat(rounds...)
	digests := make([][]uint64, len(rounds))
	for i, r := range rounds {
		digests[i] = r.digests()
	}
	for cycle := 1; cycle <= longestCycle; cycle++ {
		if times := repeats(calls, cycle, func(a, b call) bool { return a == b }); times > most.Times {
			most = Loop{calls[len(calls)-cycle:].tools(), times}
		}
		if times := repeats(digests, cycle, slices.Equal); times > most.Times {
			most = Loop{slices.Concat(rounds[len(rounds)-cycle:]...).tools(), times}
		}
	}
	return most
}

// repeats counts how often in a row a list ends with its last so many items.
func repeats[T any](items []T, cycle int, equal func(a, b T) bool) int {
	start := len(items) - cycle
	for start > 0 && equal(items[start-1], items[start-1+cycle]) {
		start--
	}
	if start < 0 {
		return 0
	}
	return (len(items) - start) / cycle
}
