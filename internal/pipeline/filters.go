package pipeline

import (
	"bytes"
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// These sinks make a reply fit to be one of several rounds in the client's one stream.

// callRemover keeps back a round's calls and its finish.
type callRemover struct{ chat.Sink }

func withoutCalls(next chat.Sink) chat.Sink { return callRemover{next} }

func (r callRemover) Send(c *chat.Chunk) error {
	kept := slices.DeleteFunc(slices.Clone(c.Events), func(e chat.Event) bool {
		return e.Kind == chat.CallEvent || e.Kind == chat.ArgumentsEvent || e.Kind == chat.FinishEvent
	})
	return r.Sink.Send(&chat.Chunk{Events: kept})
}

// roundJoiner starts a round's text on a new paragraph, or two rounds' sentences would run together.
type roundJoiner struct {
	chat.Sink
	// shown is the text of all rounds so far.
	shown   *[]byte
	hasText bool
}

func joinedTo(shown *[]byte) chat.Filter {
	return func(next chat.Sink) chat.Sink { return &roundJoiner{Sink: next, shown: shown} }
}

func (j *roundJoiner) Send(c *chat.Chunk) error {
	events, changed := chat.Edited(c.Events, j.join)
	if changed {
		c = c.WithEvents(events)
	}
	return j.Sink.Send(c)
}

// join returns the event with a break before it, or nil if it needs none.
func (j *roundJoiner) join(e *chat.Event) (joined *chat.Event) {
	if e.Kind != chat.TextEvent {
		return nil
	}
	if !j.hasText && len(*j.shown) > 0 && !bytes.HasSuffix(*j.shown, []byte(" ")) && !bytes.HasSuffix(*j.shown, []byte(`\n`)) {
		joined = new(*e)
		joined.Text = append(rawjson.Text(`\n\n`), e.Text...)
		e = joined
	}
	j.hasText, *j.shown = true, append(*j.shown, e.Text...)
	return joined
}
