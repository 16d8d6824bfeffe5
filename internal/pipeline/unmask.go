package pipeline

import (
	"cmp"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// send passes a chunk to the client, with the values back in it.
func (g *guard) send(c *chat.Chunk, client chat.Sink) error {
	if g.screen().Masked() == 0 {
		return client.Send(c)
	}
	if g.restorer == nil {
		g.restorer = g.NewRestorer()
	}
	ready := g.restorer.Add(c)
	for i := range ready {
		if err := client.Send(&ready[i]); err != nil {
			return err
		}
	}
	return nil
}

// restore puts the values back into all that the client has yet to get. The record has been written.
func (g *guard) restore(result *Result) {
	if g.screen().Masked() == 0 {
		return
	}
	if e := result.Err; e != nil { // A provider's error may quote the prompt.
		e.Message, e.Details = g.Restore(rawjson.Escape(e.Message)).String(), g.RestoreJSON(e.Details)
		return
	}
	restorer := cmp.Or(g.restorer, g.NewRestorer())
	var rest []chat.Chunk
	for i := range result.Rest {
		rest = append(rest, restorer.Add(&result.Rest[i])...)
	}
	rest = append(rest, restorer.End()...)
	result.Rest = rest
	if native := result.Ending.Finish.Native; native != nil { // It may name a stop sequence.
		result.Ending.Finish.Native = &chat.Seal{API: native.API, Provider: native.Provider, Data: g.RestoreJSON(native.Data)}
	}
	if result.Reply != nil {
		result.Reply = new(*result.Reply)
		result.Reply.Parts, _ = chat.Edited(result.Reply.Parts, func(p *chat.Part) *chat.Part {
			if p.Kind == chat.ThinkingPart {
				return nil
			}
			return p.WithText(g.Restore(p.Text))
		})
	}
}
