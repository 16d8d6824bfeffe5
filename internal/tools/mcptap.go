package tools

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"drover/internal/rawjson"
	"drover/internal/sse"
)

// tap keeps the bytes of one request's reply. The SDK decodes schemas and
// structured results into maps, which lose key order and round large numbers.
type tap struct {
	mu sync.Mutex
	// reply is one JSON-RPC message, or an event stream of them.
	reply []byte
}

type tapKey struct{}

// tapped returns a context for one request, and the tap that will hold its reply.
func tapped(ctx context.Context) (context.Context, *tap) {
	t := &tap{}
	return context.WithValue(ctx, tapKey{}, t), t
}

func (t *tap) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.reply = append(t.reply, p...)
	return len(p), nil
}

// result returns the reply's result, which is absent if there is none.
func (t *tap) result() rawjson.Value {
	t.mu.Lock()
	defer t.mu.Unlock()
	if message, err := rawjson.Parse(t.reply); err == nil {
		return message.Get("result")
	}
	// A stream may end without the blank line that ends its last event.
	events := sse.NewReader(bytes.NewReader(append(t.reply, "\n\n"...)))
	for event, err := events.Next(); err == nil; event, err = events.Next() {
		if message, _ := rawjson.Parse(event.Data); message.Get("result").Exists() {
			return message.Get("result")
		}
	}
	return rawjson.Value{}
}

// tappedHTTP adds a server's headers, and bounds and taps its replies. It works
// below the SDK's HTTP connection, which has private methods that a wrapper would hide.
type tappedHTTP struct {
	next    http.RoundTripper
	headers http.Header
}

func (t tappedHTTP) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	maps.Copy(req.Header, t.headers)
	reply, err := t.next.RoundTrip(req)
	if into, ok := req.Context().Value(tapKey{}).(*tap); ok && err == nil {
		reply.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(io.LimitReader(reply.Body, maxReplyBytes), into), reply.Body}
	}
	return reply, err
}

// tappedCommand taps the replies of a server on stdio.
type tappedCommand struct{ mcp.Transport }

func (t tappedCommand) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &tappedConnection{Connection: conn}, nil
}

type tappedConnection struct {
	mcp.Connection
	// taps holds a *tap for each open request's id.
	taps sync.Map
}

func (c *tappedConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	if req, ok := message.(*jsonrpc.Request); ok && req.IsCall() {
		if into := ctx.Value(tapKey{}); into != nil {
			c.taps.Store(req.ID, into)
			context.AfterFunc(ctx, func() { c.taps.Delete(req.ID) })
		}
	}
	// A server that has stopped reading blocks the write, whatever the context says.
	written := make(chan error, 1)
	go func() { written <- c.Connection.Write(ctx, message) }()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *tappedConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if reply, ok := message.(*jsonrpc.Response); ok {
		waiting, _ := c.taps.LoadAndDelete(reply.ID)
		if into, ok := waiting.(*tap); ok && reply.Result != nil {
			_, _ = into.Write(new(rawjson.Writer).Object().Key("result").Raw(reply.Result).EndObject().Bytes()) // It cannot fail.
		}
	}
	return message, err
}
