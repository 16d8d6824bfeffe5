package pipeline

import (
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
)

// maxHeld bounds the frames kept back, against an upstream that sends them without end.
const (
	maxHeldChunks = 4096
	maxHeldBytes  = 160 << 20
)

// answer receives one attempt's reply. A 200 is not yet success, so nothing
// reaches the client before the first real delta; and the finish waits for the ledger.
type answer struct {
	x    *exchange
	live bool

	reply    chat.Reply
	held     []chat.Chunk
	heldSize int
	released bool
}

func (a *answer) Send(c *chat.Chunk) error {
	for i := range c.Events {
		a.reply.Add(&c.Events[i])
	}
	if !a.live && !c.Raw.Exists() {
		return nil // The reply has all of it.
	}
	if !a.live || c.Closing || !a.released && !c.HasDelta() {
		return a.hold(c)
	}
	if !a.released {
		if err := a.release(); err != nil {
			return err
		}
	}
	return a.x.Client.Send(c)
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
	a.released, a.x.committed = true, true
	if a.x.record.FirstToken == 0 {
		a.x.record.FirstToken = billing.Millis(time.Since(a.x.Arrived))
	}
	for len(a.held) > 0 && !a.held[0].Closing {
		if err := a.x.Client.Send(&a.held[0]); err != nil {
			return err
		}
		a.held = a.held[1:]
	}
	return nil
}

// rest returns what the client still lacks of a reply that has ended well.
func (a *answer) rest() ([]chat.Chunk, error) {
	switch {
	case a.live && !a.released:
		err := a.release()
		return a.held, err
	case !a.live && len(a.held) == 0:
		return []chat.Chunk{*a.reply.Chunk()}, nil
	}
	return a.held, nil
}
