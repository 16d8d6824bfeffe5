package providers

import (
	"bytes"
	"regexp"
	"slices"
	"time"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// These bound the search that each piece of a reply costs.
const (
	maxEnforcedStops = 64
	maxStopSize      = 1024
)

// awaitCount is how long a reply is read past its stop sequence for the sake of the provider's count, which comes last.
// After that, hanging up costs less than an exact count is worth.
const awaitCount = 3 * time.Second

// canEnforceStops is false with logprobs, which would give away the text that is cut.
func canEnforceStops(req *chat.Request) bool {
	tooLong := func(stop rawjson.Text) bool { return len(stop) > maxStopSize }
	return !req.Logprobs && len(req.Stop) <= maxEnforcedStops && !slices.ContainsFunc(req.Stop, tooLong)
}

// EnforceStops has the gateway end the reply at the request's stop sequences, since the upstream was not sent them all.
func (c *Call) EnforceStops() {
	c.stops = nil
	for _, stop := range c.Request.Stop {
		if len(stop) > 0 && canEnforceStops(c.Request) {
			c.stops = append(c.stops, []byte(stop.String()))
		}
	}
}

// WriteStopsButBlank writes the stop sequences for an API that refuses one of white space alone.
func (c *Call) WriteStopsButBlank(field string) {
	stops := slices.DeleteFunc(slices.Clone(c.Request.Stop), rawjson.Text.IsBlank)
	if len(stops) < len(c.Request.Stop) {
		c.Notes.Note("stop", "blank_dropped")
		c.EnforceStops()
	}
	if len(stops) > 0 {
		c.Body.Key(field).Array()
		for _, stop := range stops {
			c.Body.Text(stop)
		}
		c.Body.EndArray()
	}
}

// stopSink ends each choice's text before its first stop sequence, and drops all that follows but the finish.
type stopSink struct {
	chat.Sink
	stops   [][]byte
	choices []stopSearch
	// mendsFrames says that the client's dialect can write the upstream's frames with other text.
	mendsFrames bool
	// hangUp ends the call, once deadline has passed.
	hangUp   func()
	deadline *time.Timer
}

// stopSearch is the state of one choice.
type stopSearch struct {
	// held is decoded text that may begin a stop sequence, and halfPair an escape whose other half is still to come.
	held             []byte
	halfPair         rawjson.Text
	found            []byte
	called, finished bool
}

func newStopSink(call *Call, next chat.Sink, hangUp func()) *stopSink {
	req := call.Request
	return &stopSink{Sink: next, stops: call.stops, choices: make([]stopSearch, max(req.Choices, 1)), mendsFrames: req.API == chat.Completions, hangUp: hangUp}
}

func (s *stopSink) Send(c *chat.Chunk) error {
	cut := chat.Chunk{Closing: c.Closing, Losses: c.Losses}
	if s.mendsFrames {
		cut.Raw, cut.Mended = c.Raw, true
	} else {
		cut.Losses.Certain = slices.Clip(c.Losses.Certain) // The reader goes on adding to its own list.
		cut.Losses.Certain.Merge(c.Losses.UnlessRelayed)
	}
	for _, e := range c.Events {
		s.choices[e.Choice].pass(e, s.stops, &cut)
	}
	if s.stopped() && s.deadline == nil {
		s.deadline = time.AfterFunc(awaitCount, s.hangUp)
	}
	if len(cut.Events) == 0 && len(c.Events) > 0 && !c.Closing {
		return nil
	}
	return s.Sink.Send(&cut)
}

// stopped reports whether the client has all of its reply, whatever the upstream does next. s may be nil.
func (s *stopSink) stopped() bool {
	return s != nil && len(s.choices) == 1 && s.choices[0].found != nil
}

// finish ends a stopped reply whose upstream did not.
func (s *stopSink) finish() error {
	if s.choices[0].finished {
		return nil
	}
	return s.Send(&chat.Chunk{Events: []chat.Event{{Kind: chat.FinishEvent}}, Closing: true})
}

func (s *stopSink) close() {
	if s.deadline != nil {
		s.deadline.Stop()
	}
}

// pass adds to out what the client should have of an event.
func (s *stopSearch) pass(e chat.Event, stops [][]byte, out *chat.Chunk) {
	s.finished = s.finished || e.Kind == chat.FinishEvent
	switch {
	case s.found != nil && e.Kind == chat.FinishEvent:
		e.Finish = s.finish(e.Finish)
	case s.found != nil:
		return
	case e.Kind == chat.TextEvent:
		e.Text = s.search(e.Text, stops)
	default:
		out.Add(chat.Event{Kind: chat.TextEvent, Choice: e.Choice, Text: append(rawjson.Escape(string(s.held)), s.halfPair...)})
		s.held, s.halfPair, s.called = nil, nil, s.called || e.Kind == chat.CallEvent
	}
	out.Add(e)
}

var endsInHalfPair = regexp.MustCompile(`(?:^|[^\\])(?:\\\\)*(\\u[dD][89abAB]\w\w)$`)

// search takes in more text, and returns as much as is sure to come before any stop sequence.
func (s *stopSearch) search(more rawjson.Text, stops [][]byte) rawjson.Text {
	more, s.halfPair = slices.Concat(s.halfPair, more), nil
	if match := endsInHalfPair.FindSubmatchIndex(more); match != nil {
		more, s.halfPair = more[:match[2]], more[match[2]:]
	}
	text := more.AppendDecoded(s.held)

	// The sequence that ends first wins, as it would in the model, so that it does not matter how the text is split.
	start, end := len(text), len(text)+1
	for _, stop := range stops {
		at := bytes.Index(text, stop)
		if at >= 0 && (at+len(stop) < end || at+len(stop) == end && at < start) {
			start, end, s.found = at, at+len(stop), stop
		}
	}
	if s.found == nil {
		start = firstPartialStop(text, stops)
	}
	s.held = bytes.Clone(text[start:])
	return rawjson.Escape(text[:start])
}

// firstPartialStop returns where the longest end of text starts that begins a stop sequence.
func firstPartialStop(text []byte, stops [][]byte) int {
	first := len(text)
	for _, stop := range stops {
		for at := max(len(text)-len(stop), 0); at < first; at++ {
			if bytes.HasPrefix(stop, text[at:]) {
				first = at
			}
		}
	}
	return first
}

// finish replaces the upstream's, which is about text that nobody sees.
func (s *stopSearch) finish(given chat.Finish) chat.Finish {
	switch {
	case given.Reason == chat.ContentFilter:
		return given
	case s.called:
		return chat.Finish{Reason: chat.ToolCalls}
	}
	return StoppedAt(string(s.found))
}

// StoppedAt is the finish at a stop sequence, which a Messages client is told.
func StoppedAt(sequence string) chat.Finish {
	w := new(rawjson.Writer).Object().Literal(`"stop_reason":"stop_sequence"`).Key("stop_sequence").String(sequence).EndObject()
	return chat.Finish{Reason: chat.Stop, Native: &chat.Seal{API: chat.Messages, Data: rawjson.MustParse(string(w.Bytes()))}}
}
