package server

import (
	"cmp"
	"net/http"
	"strconv"
	"sync"
	"time"

	"drover/internal/chat"
	"drover/internal/pipeline"
	"drover/internal/rawjson"
	"drover/internal/recycle"
	"drover/internal/server/dialect"
	"drover/internal/server/respond"
	"drover/internal/server/responses"
	"drover/internal/sse"
)

const (
	// keepAliveAfter is the longest silence that a streaming client is left in once an upstream has its request.
	keepAliveAfter = 15 * time.Second
	// flushAt bounds the events gathered between two flushes.
	flushAt = 32 << 10
)

// responder writes one reply to its client.
type responder struct {
	w       http.ResponseWriter
	dialect *dialect.Dialect
	request *chat.Request
	// writeTimeout is how long the client may take over one write.
	writeTimeout time.Duration
	// keeper, if set, stores the response as the client gets it, before the client can name it.
	keeper *keeper

	// mu is needed because keep-alives come from a timer.
	mu                   sync.Mutex
	timer                *time.Timer
	calling              bool
	stopped              bool
	lastWrite, allowedAt time.Time

	// report is what the headers say, or would say if they went now.
	report pipeline.Report
	// account is the one being asked, also after the headers have gone.
	account chat.ProviderAccount
	// stream is nil until the headers have gone.
	stream chat.Stream
	events sse.Writer
	// relaying is set once a reply that is not events has begun, such as audio.
	relaying bool
	err      error
}

func (c *responder) Calling(report pipeline.Report) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.account = report.Account
	if c.stream != nil {
		return
	}
	c.report = report
	if !c.request.Stream {
		return
	}
	c.calling, c.lastWrite = true, time.Now()
	if c.timer == nil {
		c.timer = time.AfterFunc(keepAliveAfter, c.keepAlive)
	}
	c.timer.Reset(keepAliveAfter)
}

// Called keeps queueing and backoff from opening the stream, so that they can still end in a real status.
func (c *responder) Called() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calling = false
}

func (c *responder) keepAlive() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped || c.relaying || c.stream == nil && !c.calling {
		return
	}
	if time.Since(c.lastWrite) >= keepAliveAfter {
		c.open().KeepAlive()
		if c.flush() != nil {
			return
		}
	}
	c.timer.Reset(keepAliveAfter - time.Since(c.lastWrite))
}

func (c *responder) open() chat.Stream {
	if c.stream == nil {
		header := c.w.Header()
		setReport(header, &c.report)
		header.Set("Content-Type", cmp.Or(c.dialect.StreamType, "text/event-stream; charset=utf-8"))
		header.Set("Cache-Control", "no-cache")
		header.Set("X-Accel-Buffering", "no") // Or nginx holds the stream back.
		c.stream = c.dialect.NewStream(&c.events, c.request)
	}
	return c.stream
}

func (c *responder) Send(chunk *chat.Chunk) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if chunk.ContentType != "" {
		return c.relay(chunk)
	}
	if c.keeper != nil {
		c.keeper.claim(chunk.Raw, c.account)
	}
	c.open().Send(chunk)
	if c.events.Len() >= flushAt {
		return c.flush()
	}
	return c.err
}

// errNotEvents ends a stream that keep-alives had opened before the upstream answered with something else.
func errNotEvents() *chat.Error {
	return chat.Errorf(http.StatusBadGateway, chat.CodeUpstream, "the upstream did not stream its reply; ask for it whole")
}

// relay passes on a piece of a reply that is not events.
func (c *responder) relay(chunk *chat.Chunk) error {
	if c.stream != nil {
		return errNotEvents()
	}
	if !c.relaying {
		c.relaying = true
		setReport(c.w.Header(), &c.report)
		setUpstreamType(c.w.Header(), chunk.ContentType)
		c.w.Header().Set("X-Accel-Buffering", "no")
	}
	c.allowWrite()
	if _, err := c.w.Write(chunk.Bytes); err != nil || http.NewResponseController(c.w).Flush() != nil {
		c.err = pipeline.ErrClientGone
	}
	return c.err
}

// setUpstreamType keeps a browser from running what an upstream sent as a page of the gateway's.
func setUpstreamType(header http.Header, contentType string) {
	header.Set("Content-Type", contentType)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "sandbox")
}

func (c *responder) Flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.flush()
}

func (c *responder) flush() error {
	if c.err != nil || c.events.Len() == 0 {
		return c.err
	}
	c.lastWrite = time.Now()
	if c.lastWrite.Sub(c.allowedAt) >= c.writeTimeout/16 { // Moving the deadline for every event would be dear.
		c.allowWrite()
	}
	if _, err := c.events.WriteTo(c.w); err != nil || http.NewResponseController(c.w).Flush() != nil {
		c.err = pipeline.ErrClientGone
	}
	return c.err
}

// allowWrite gives the next write its own deadline. One for the whole reply would cut long streams.
func (c *responder) allowWrite() {
	c.allowedAt = time.Now()
	_ = http.NewResponseController(c.w).SetWriteDeadline(c.allowedAt.Add(c.writeTimeout)) // A dead connection fails its write.
}

// stop ends the keep-alives, after which only the request's goroutine writes.
func (c *responder) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = true
	if c.timer != nil {
		c.timer.Stop()
	}
}

func (c *responder) finish(result *pipeline.Result) {
	c.stop()
	if c.stream == nil {
		c.report = result.Report
	} else {
		c.allowWrite()
	}
	result.Ending.Gateway = gatewayObject(&c.report, result)
	cameWhole := len(result.Rest) > 0 && result.Rest[0].ContentType != ""
	switch {
	case c.relaying && result.Err != nil:
		panic(http.ErrAbortHandler) // Bytes have no error event. Only a broken reply says that they are not all.
	case c.relaying:
		c.allowWrite()
		return
	case c.stream != nil && cameWhole && result.Err == nil && !result.Rest[0].Raw.Exists():
		c.stream.Fail(errNotEvents())
	case c.stream != nil && result.Err != nil:
		_ = c.flush() // Gemini's clients know an error only if it comes by itself.
		c.stream.Fail(result.Err)
	case result.Err != nil:
		setReport(c.w.Header(), &c.report)
		respond.ErrorAs(c.w, result.Err, c.dialect.WriteError)
		return
	case c.stream != nil || c.request.Stream && !cameWhole:
		stream, rest := c.open(), result.Rest
		for ; len(rest) > 0 && !rest[0].Closing; rest = rest[1:] {
			stream.Send(&rest[0])
		}
		stream.End(rest, &result.Ending)
	default:
		c.finishWhole(result)
		return
	}
	if c.keeper != nil {
		c.keeper.keep(responses.Streamed(c.stream), result.Account)
	}
	if c.err == nil {
		_, _ = c.events.WriteTo(c.w) // net/http flushes it, together with the end of the body.
	}
}

var replyBuffers recycle.Pool[struct{}]

func (c *responder) finishWhole(result *pipeline.Result) {
	setReport(c.w.Header(), &c.report)
	if result.Cost.Known {
		c.w.Header()["X-Gateway-Cost-Usd"] = []string{result.Ending.Cost}
	}
	if reply := &result.Rest[0]; reply.ContentType != "" && !reply.Raw.Exists() {
		setUpstreamType(c.w.Header(), reply.ContentType)
		c.w.Header().Set("Content-Length", strconv.Itoa(len(reply.Bytes)))
		_, _ = c.w.Write(reply.Bytes) // A client that has left needs no reply.
		return
	}
	buffer := replyBuffers.Get(len(result.Rest[0].Raw.Raw()) + 512)
	defer buffer.Release()
	body := new(rawjson.Writer)
	body.Use(buffer.Bytes)
	c.dialect.WriteReply(body, c.request, &result.Rest[0], &result.Ending)
	if c.keeper != nil {
		response, _ := rawjson.Parse(body.Bytes()) // The dialect wrote it.
		c.keeper.keep(response, result.Account)
	}
	respond.Raw(c.w, http.StatusOK, body.Bytes())
}
