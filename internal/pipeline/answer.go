package pipeline

import (
	"bytes"
	"slices"
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/router"
)

// These bound the frames kept back, against an upstream that sends them without end.
const (
	maxHeldChunks = 4096
	maxHeldBytes  = 160 << 20
)

// holding says how much of a reply waits for its end.
type holding uint8

const (
	// holdAll sends nothing early.
	holdAll holding = iota
	// holdCalls streams text, but not calls, which the gateway may answer itself.
	holdCalls
	// holdFinish streams all but the finish, which waits for the ledger.
	holdFinish
)

// answer receives one attempt's reply. A 200 is not yet success, so nothing
// reaches the client before the first real delta.
type answer struct {
	x       *exchange
	by      router.Candidate
	holding holding

	reply    chat.Reply
	held     []chat.Chunk
	heldSize int
	// released is set once the client has seen some of it, which rules out another attempt.
	released bool
	hasText  bool

	// hidden holds the ids of calls that the client must not see, and results their outcomes.
	hidden  []string
	results []chat.Part
}

func (a *answer) Send(c *chat.Chunk) error {
	for i := range c.Events {
		a.reply.Add(&c.Events[i])
	}
	switch a.holding {
	case holdAll:
		if a.x.Request.Stream || !c.Raw.Exists() {
			return nil // The reply has all that is needed.
		}
		return a.hold(c)
	case holdCalls:
		c = a.withoutCalls(c)
	}
	if c.Closing || !a.released && !c.HasDelta() {
		return a.hold(c)
	}
	if !a.released {
		if err := a.release(); err != nil {
			return err
		}
	}
	return a.x.Client.Send(c)
}

// withoutCalls makes a chunk fit to be one of several rounds in the client's one stream.
func (a *answer) withoutCalls(c *chat.Chunk) *chat.Chunk {
	out, x := &chat.Chunk{}, a.x
	for _, e := range c.Events {
		switch e.Kind {
		case chat.CallEvent, chat.ArgumentsEvent, chat.FinishEvent:
			continue
		case chat.TextEvent:
			if !a.hasText && len(x.shown) > 0 && !bytes.HasSuffix(x.shown, []byte(" ")) && !bytes.HasSuffix(x.shown, []byte(`\n`)) {
				e.Text = append(rawjson.Text(`\n\n`), e.Text...) // Or two rounds' sentences would run together.
			}
			a.hasText, x.shown = true, append(x.shown, e.Text...)
		}
		out.Add(e)
	}
	return out
}

func (a *answer) Flush() error {
	if !a.released {
		return nil
	}
	return a.x.Client.Flush()
}

func (a *answer) hold(c *chat.Chunk) error {
	if !c.Raw.Exists() && len(c.Events) == 0 {
		return nil
	}
	if a.heldSize += len(c.Raw.Raw()); len(a.held) >= maxHeldChunks || a.heldSize > maxHeldBytes {
		return chat.Broken("the upstream's reply does not end")
	}
	a.held = append(a.held, c.Clone())
	return nil
}

// release sends what came before the first delta.
func (a *answer) release() error {
	a.released = true
	a.x.firstToken()
	for ; len(a.held) > 0; a.held = a.held[1:] {
		if err := a.x.Client.Send(&a.held[0]); err != nil {
			return err
		}
	}
	return nil
}

func (x *exchange) firstToken() {
	if x.record.FirstToken == 0 && x.Request.Stream {
		x.record.FirstToken = billing.Millis(time.Since(x.Arrived))
	}
}

// hide keeps calls to the gateway's own tools from the client.
func (a *answer) hide(calls, results []chat.Part) {
	for i := range calls {
		a.hidden, a.held = append(a.hidden, calls[i].ID), nil
	}
	a.results = results
}

// visible returns the reply as the client has it in the end.
func (a *answer) visible() []chat.Part {
	if a.holding != holdCalls && a.hidden == nil {
		return a.reply.Parts
	}
	parts := slices.DeleteFunc(slices.Clone(a.reply.Parts), func(p chat.Part) bool {
		return p.Kind == chat.CallPart && slices.Contains(a.hidden, p.ID) || p.Kind != chat.CallPart && a.holding == holdCalls
	})
	if a.holding == holdCalls {
		return append(parts, chat.Part{Kind: chat.TextPart, Text: a.x.shown})
	}
	return parts
}

// rest returns what the client still lacks of a reply that has ended well.
func (a *answer) rest() []chat.Chunk {
	a.x.firstToken()
	if a.holding == holdFinish || a.holding == holdAll && len(a.held) > 0 {
		return a.held
	}
	unsent := a.reply
	if unsent.Parts = a.visible(); a.holding == holdCalls {
		unsent.Parts, unsent.Refusal = unsent.Calls(), nil
	}
	return []chat.Chunk{*unsent.Chunk()}
}

// unfence takes off the code fence that models put round JSON which was asked for only in words.
func (a *answer) unfence() {
	for i := range a.reply.Parts {
		p := &a.reply.Parts[i]
		inner, opened := bytes.CutPrefix(bytes.TrimSpace(p.Text.Bytes()), []byte("```"))
		if inner, closed := bytes.CutSuffix(inner, []byte("```")); p.Kind == chat.TextPart && opened && closed {
			p.Text, a.held = rawjson.Escape(bytes.TrimSpace(bytes.TrimPrefix(inner, []byte("json")))), nil
			a.x.note("reply.code_fence", "removed")
		}
	}
}
