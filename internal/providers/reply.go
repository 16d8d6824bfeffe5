package providers

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/recycle"
)

// Bounds that make an endless reply an error.
const (
	maxErrorBody = 1 << 20
	// maxWholeBody has room for the largest batch of embeddings.
	maxWholeBody = 128 << 20
	// maxOutput bounds a stream's text and arguments, which are kept; maxStream, its framing too.
	maxOutput = 32 << 20
	maxStream = 1 << 30
	// partSize is about what each part of a reply takes to keep, however short it is.
	partSize = 256
)

// lingerAfterDone is how long a finished stream may take to close, so that its connection can be reused.
const lingerAfterDone = 100 * time.Millisecond

// replyReader feeds one upstream reply through its decoder to the sink.
type replyReader struct {
	call *Call
	sink chat.Sink
	idle watchdog
	body io.Reader
	out  Output
	// events has room for those of a usual frame.
	events [4]chat.Event
	// peeked is what has been read into opening, and not yet passed on.
	opening [32]byte
	peeked  []byte

	relay   bool
	refused bool
	// produced says that output has come which size does not count.
	produced bool
	// total counts the bytes read, size those of the model's output, and overhead those of its seals and parts.
	total, size, overhead int
	lastKind              chat.EventKind
	sinkErr               error
}

func (r *replyReader) read(resp *http.Response) error {
	r.body, r.out.Events, r.out.Header = resp.Body, r.events[:0], resp.Header
	r.out.Receipt.readHeader(resp.Header)
	if resp.StatusCode/100 != 2 {
		r.refused = true
		body, _ := io.ReadAll(io.LimitReader(r, maxErrorBody)) // The status is enough to go on.
		return r.call.refusal(resp, body)
	}
	// Some servers stream when not asked to, or the reverse. Their frames cannot be relayed.
	framing := cmp.Or(r.call.codec.Framing, ServerSentEvents)
	contentType := resp.Header.Get("Content-Type")
	decoder, mayBeBytes := r.call.decoder.(BytesDecoder)
	if mayBeBytes && decoder.TakesBytes(contentType) && !strings.HasPrefix(contentType, framing.ContentType) { // Bytes may begin with anything.
		r.relay = true
		return r.readBytes(decoder, cmp.Or(contentType, "application/octet-stream"), resp.ContentLength)
	}
	if framing.FirstBytes != "" {
		if err := r.peek(); err != nil {
			return err
		}
	}
	streamed := framing.isStream(contentType, r.peeked)
	r.relay = r.call.Native && (streamed == r.call.Request.Stream || r.call.codec.Verbatim)
	if streamed {
		return r.readStream(framing.NewReader(r))
	}
	if r.call.codec.Verbatim {
		r.out.ContentType = "application/json"
	}
	return r.readWhole(resp.ContentLength)
}

// peek reads up to the body's first byte that is neither white space nor of a byte order mark.
func (r *replyReader) peek() error {
	for len(r.peeked) == 0 {
		n, err := r.Read(r.opening[:])
		r.peeked = r.opening[:n]
		for len(r.peeked) > 0 && bytes.IndexByte([]byte(" \t\r\n\uFEFF"), r.peeked[0]) >= 0 {
			r.peeked = r.peeked[1:]
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Read lets the client have all that has come before it waits for more.
func (r *replyReader) Read(p []byte) (int, error) {
	if len(r.peeked) > 0 {
		n := copy(p, r.peeked)
		r.peeked = r.peeked[n:]
		return n, nil
	}
	r.sinkErr = r.sink.Flush()
	if r.sinkErr != nil {
		return 0, r.sinkErr
	}
	if !r.out.Done {
		r.idle.waiting()
		defer r.idle.busy()
	}
	n, err := r.body.Read(p)
	r.total += n
	if r.total > maxStream {
		return 0, chat.Broken("the upstream's reply does not end")
	}
	return n, err
}

var replyBuffers recycle.Pool[rawjson.Document]

func (r *replyReader) readWhole(length int64) error {
	buffer := replyBuffers.Get(int(min(max(length, 0), 1<<20)) + bytes.MinRead)
	defer buffer.Release()
	body, doc := bytes.NewBuffer(buffer.Bytes), &buffer.Extra
	if _, err := body.ReadFrom(io.LimitReader(r, maxWholeBody+1)); err != nil {
		return err
	}
	if body.Len() > maxWholeBody {
		return chat.Botched("the upstream's reply is larger than %d MiB", maxWholeBody>>20)
	}
	if body.Len() > cap(buffer.Bytes) {
		doc = new(rawjson.Document) // Or the pool would keep a huge reply's index.
	}
	v, err := doc.Parse(body.Bytes())
	if err != nil {
		return chat.Broken("the upstream's reply is not JSON: %v", err)
	}
	if err := r.decode(r.call.decoder.Whole, "", v); err != nil {
		return err
	}
	return r.checkFinished()
}

func (r *replyReader) readStream(frames FrameReader) error {
	var doc rawjson.Document
	decodeFrame := r.call.decoder.Frame
	for !r.out.Done {
		name, data, err := frames.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && r.out.Finished && r.sinkErr == nil {
			return r.endStream() // The reply is whole; only its usage may be lost.
		}
		if err != nil {
			return err
		}
		v, err := doc.Parse(data)
		if err != nil {
			return chat.Broken("the upstream sent an event that is not JSON: %v", err)
		}
		if err := r.decode(decodeFrame, name, v); err != nil {
			return err
		}
	}
	r.out.Done = true
	r.idle.allow(lingerAfterDone)
	_, _ = io.CopyN(io.Discard, r.body, 4096) // Failing only costs the connection.
	return r.endStream()
}

// holder is a Decoder that may still hold output when its stream ends.
type holder interface {
	Holds() bool
	Release(_ rawjson.Value, out *Output) *chat.Error
}

func (r *replyReader) endStream() error {
	if err := r.checkFinished(); err != nil {
		return err
	}
	if d, ok := r.call.decoder.(holder); ok && d.Holds() {
		return r.decode(d.Release, "", rawjson.Value{})
	}
	return nil
}

func (r *replyReader) checkFinished() error {
	if !r.out.Finished {
		return chat.Broken("the upstream's reply ended before its finish")
	}
	return nil
}

func (r *replyReader) decode(decode func(rawjson.Value, *Output) *chat.Error, name string, v rawjson.Value) error {
	chunk := &r.out.Chunk
	*chunk = chat.Chunk{Events: chunk.Events[:0], Raw: v, Name: name, Losses: chunk.Losses, ContentType: chunk.ContentType}
	if err := decode(v, &r.out); err != nil {
		r.out.Finished = true // What the provider counted up to its error is all that it counts.
		return err
	}
	for i := range chunk.Events {
		e := &chunk.Events[i]
		r.size += len(e.Text)
		if e.Choice == 0 && e.Kind != r.lastKind {
			r.overhead, r.lastKind = r.overhead+partSize, e.Kind
		}
		if e.Kind == chat.CallEvent {
			r.size += len(e.Name)
			e.Name = cmp.Or(r.call.clientNames[e.Name], e.Name)
		}
		if e.Seal != nil {
			r.overhead += partSize + len(e.Seal.Data.Raw())
			e.Seal.Provider, e.Seal.Maker = r.call.Endpoint.Provider.Name, r.call.Endpoint.sealsMaker()
		}
	}
	if r.size+r.overhead > maxOutput {
		return chat.Botched("the upstream's reply has more than %d MiB of output", maxOutput>>20)
	}
	r.produced = r.produced || chunk.Opaque
	return r.send()
}

// send passes on the chunk at hand.
func (r *replyReader) send() error {
	chunk := &r.out.Chunk
	chunk.Closing = r.out.Finished
	if !r.relay {
		chunk.DropRaw()
		chunk.Losses.Certain.Merge(chunk.Losses.UnlessRelayed)
	}
	err := r.sink.Send(chunk)
	if _, isUpstreams := errors.AsType[*chat.Error](err); !isUpstreams {
		r.sinkErr = err
	}
	return err
}
