package dispatch

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/router"
)

// Answer is the reply to a call, and the attempt that got it.
type Answer struct {
	Attempt
	// Reply is the model's own, whatever the filters made of it. SetParts changes it.
	Reply chat.Reply

	// chain is the first of the sinks that end in the gate. It is nil if the Reply is all that is kept.
	chain chat.Sink
	gate  gate

	// awaited is the target until something has come back from it, which health is then told.
	awaited *target
	health  *health
}

func newAnswer(call *Call) *Answer {
	answer := &Answer{gate: gate{client: call.Client}}
	// A stream that is held back is rebuilt from its reply, unless that would lose logprobs.
	if call.Client != nil || !call.Request.Stream || call.Request.Logprobs {
		answer.chain = &answer.gate
		for _, filter := range slices.Backward(call.Filters) {
			answer.chain = filter(answer.chain)
		}
	}
	return answer
}

// Stored makes an answer of a reply that was kept, with the upstream's bytes if those were.
func Stored(by router.Candidate, reply chat.Reply, raw rawjson.Value) *Answer {
	answer := &Answer{Attempt: Attempt{Candidate: by}, Reply: reply}
	if raw.Exists() {
		answer.gate.held = []chat.Chunk{{Raw: raw}}
	}
	return answer
}

// Unsent returns the chunks that the client has not had. For a call without a Client they are
// the upstream's own frames, or none if it must be rebuilt from the Reply.
func (a *Answer) Unsent() []chat.Chunk { return a.gate.held }

// SetParts changes the reply, and drops the upstream's frames, which no longer say the same.
func (a *Answer) SetParts(parts []chat.Part) { a.Reply.Parts, a.gate.held = parts, nil }

// collector is the head of an attempt's chain of sinks. It gathers the reply.
type collector Answer

func (c *collector) Send(chunk *chat.Chunk) error {
	if c.awaited != nil {
		c.health.answered(c.awaited)
		c.awaited = nil
	}
	for i := range chunk.Events {
		c.Reply.Add(&chunk.Events[i])
	}
	if chunk.Losses.Any() {
		c.Reply.Losses = chunk.Losses
	}
	if c.chain == nil {
		return nil
	}
	return c.chain.Send(chunk)
}

func (c *collector) Flush() error {
	if c.chain == nil {
		return nil
	}
	return c.chain.Flush()
}
