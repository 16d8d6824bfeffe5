package dispatch

import "drover/internal/chat"

// These bound what is kept back, against an upstream that sends frames without end.
const (
	maxEmptyChunks = 4096
	maxHeldBytes   = 160 << 20
)

// gate is the last sink before the client. A 200 is not yet success, so it stays shut until the
// first real delta. It also keeps back the closing chunks, which wait for the ledger.
type gate struct {
	// client is nil for a gate that never opens.
	client chat.Sink
	// open is set once the client has seen output, which rules out another attempt.
	open bool

	held                  []chat.Chunk
	heldBytes, emptyCount int
}

func (g *gate) Send(c *chat.Chunk) error {
	switch {
	case g.client == nil && !c.Relayable():
		return nil // The reply has all that it says.
	case g.client == nil, c.Closing, !g.open && !c.HasDelta():
		return g.hold(c)
	}
	g.open = true
	for ; len(g.held) > 0; g.held = g.held[1:] {
		if err := g.client.Send(&g.held[0]); err != nil {
			return err
		}
	}
	return g.client.Send(c)
}

func (g *gate) Flush() error {
	if !g.open {
		return nil
	}
	return g.client.Flush()
}

func (g *gate) hold(c *chat.Chunk) error {
	if !c.Relayable() && len(c.Events) == 0 {
		return nil
	}
	g.heldBytes += len(c.Raw.Raw()) + len(c.Bytes)
	if c.Closing || !c.HasDelta() {
		g.emptyCount++
	}
	if g.emptyCount > maxEmptyChunks || g.heldBytes > maxHeldBytes {
		return chat.Broken("the upstream's reply does not end")
	}
	g.held = append(g.held, c.Clone())
	return nil
}
