package chat

import (
	"bytes"
	"slices"

	"drover/internal/rawjson"
)

// EventKind says what happened in a reply.
type EventKind uint8

// The kinds of event, and the fields that each uses.
const (
	StartEvent     EventKind = iota + 1 // ID, Name (the model)
	TextEvent                           // Text, never empty
	RefusalEvent                        // Text
	ThinkingEvent                       // Text, never empty; ID, if the Responses API gave one
	SealEvent                           // Seal: ends the open thinking block, or is one without text
	CallEvent                           // Call, ID, Name; Seal if the provider signed it
	ArgumentsEvent                      // Call, Text
	OpaqueEvent                         // Name and Seal: a whole block that only its own API knows
	FinishEvent                         // Finish; a second one corrects the first
	PhaseEvent                          // Seal: ends a text, and holds its phase in the Responses API
)

// Event is one step of a reply. Providers promise that calls are numbered from
// 0, that each has a unique id, and that all of its arguments follow it
// directly: at least {}.
type Event struct {
	Kind EventKind
	// Choice is the reply that the event belongs to, where several were asked for.
	Choice int
	Call   int
	ID     string
	Name   string
	Text   rawjson.Text
	Seal   *Seal
	Finish Finish
}

// FinishReason says why a reply ended, in the words of Chat Completions.
type FinishReason string

// The reasons for which a reply ends well.
const (
	Stop          FinishReason = "stop"
	Length        FinishReason = "length"
	ToolCalls     FinishReason = "tool_calls"
	ContentFilter FinishReason = "content_filter"
)

// Finish is how a reply ended.
type Finish struct {
	Reason FinishReason
	// Native is the provider's own account, for a client of the same API.
	Native *Seal
}

// Chunk is one frame of an upstream's stream, or its whole reply. It is valid
// only during the call that passes it; Clone keeps it.
type Chunk struct {
	Events []Event
	// Raw is the frame as it came. It is kept only when the client speaks the
	// same API and may be given these bytes, for all of a reply or none of it.
	Raw rawjson.Value
	// Bytes takes the place of Raw in a reply that is not JSON.
	Bytes []byte
	// ContentType is set where a reply is passed on as it came, and is not a stream of events.
	ContentType string
	// Opaque says that the chunk holds output which no event describes, such as audio or an image.
	Opaque bool
	// Name is the frame's SSE event name.
	Name string
	// Mended says that Events correct Raw, which then supplies only the other fields.
	Mended bool
	// Closing marks the frames from the finish on. They wait for the ledger.
	Closing bool
	// Losses covers the reply so far.
	Losses Losses
}

// Add appends an event. Empty text is no event.
func (c *Chunk) Add(e Event) {
	isText := e.Kind == TextEvent || e.Kind == ThinkingEvent || e.Kind == RefusalEvent || e.Kind == ArgumentsEvent
	if !isText || len(e.Text) > 0 {
		c.Events = append(c.Events, e)
	}
}

// HasDelta reports whether c holds any of the model's output.
func (c *Chunk) HasDelta() bool {
	return c.Opaque || slices.ContainsFunc(c.Events, func(e Event) bool { return e.Kind != StartEvent && e.Kind != FinishEvent })
}

// Relayable reports whether c has anything of the upstream's to pass on as it came.
func (c *Chunk) Relayable() bool { return c.Raw.Exists() || c.ContentType != "" }

// Clone returns a copy of c that outlives the frame. Seals always own their data.
func (c *Chunk) Clone() Chunk {
	clone := *c
	clone.Raw, clone.Events = c.Raw.Clone(), slices.Clone(c.Events)
	clone.Bytes = bytes.Clone(c.Bytes)
	for i := range clone.Events {
		clone.Events[i].Text = bytes.Clone(clone.Events[i].Text)
	}
	return clone
}

// Sink receives a reply, chunk by chunk.
type Sink interface {
	Send(*Chunk) error
	// Flush is called before each wait for the upstream, so frames that arrive together leave together.
	Flush() error
}

// Filter puts a change to a reply in front of the next sink.
type Filter func(next Sink) Sink

// Ending is what is known once a request has been billed.
type Ending struct {
	Finish Finish
	// Usage sums all of the request's model calls.
	Usage Usage
	// Cost is a JSON number of dollars, or null.
	Cost string
	// Gateway is a JSON object for the last event, or nil: the trace, and
	// whatever was learned after the headers had gone.
	Gateway []byte
}

// Stream writes a streamed reply in a client's dialect.
type Stream interface {
	// Send relays a chunk's Raw if it has one, and otherwise renders its events.
	// The finish is never among them.
	Send(*Chunk)
	// KeepAlive writes something harmless. It may come before the first chunk.
	KeepAlive()
	// End writes the closing chunks, of which there may be none, and the ending.
	End(closing []Chunk, ending *Ending)
	// Fail ends the stream with an error event.
	Fail(*Error)
}
