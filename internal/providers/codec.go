// Package providers makes one call to an upstream. Its sub-packages translate
// to and from one wire API each. They classify failures, and never retry.
package providers

import (
	"cmp"
	"net/http"
	"slices"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/recycle"
)

// Codec translates for one wire API. Encoding is pure, and append-only: a longer
// history never changes the bytes of the earlier part, or prompt caches and
// signed thinking would break.
type Codec struct {
	API chat.API
	// ValidName and ValidID say which tool names and call ids the API takes. The
	// others are replaced before Encode sees them, and so are repeated ids under UniqueIDs.
	ValidName, ValidID func(string) bool
	UniqueIDs          bool
	// JSONMode says that the API can ask for any JSON object. Otherwise an instruction does.
	JSONMode bool
	// ValidSchema, if set, says which reply schemas the API can enforce. An instruction asks for the others.
	ValidSchema func(rawjson.Value) bool
	// Verbatim says that replies are never translated, so the client gets each in the form in which it came.
	Verbatim bool
	// Carries lists the fields without a translation that Encode reads from the client's body, and so names itself if it drops them.
	Carries []string
	// Refusal, if set, takes the place of the function of that name.
	Refusal Classifier
	// Framing is nil for server-sent events.
	Framing *Framing
	// Encode fills in the call's path and body, and returns the reply's decoder.
	Encode func(*Call) (Decoder, *chat.Error)
}

// Call is one request to one endpoint.
type Call struct {
	Request  *chat.Request
	Endpoint *Endpoint
	// Native says that the client speaks the codec's API, so Sources can be sent as they are.
	Native bool
	// Seals names the API whose seals the upstream takes. It is the codec's, unless Encode says otherwise.
	Seals chat.API

	// BaseURL, if set, takes the place of the provider's base URL and query. Path follows it.
	BaseURL string
	Path    string
	Query   string
	Header  http.Header
	Body    rawjson.Writer
	Notes   chat.Adjustments

	// Instructed says that the reply's format was asked for only in words.
	Instructed bool
	// PlacedCache says that the gateway, and not the client, marked the prompt for caching.
	PlacedCache bool
	// SentOptions says that the upstream gets the Options of the inputs.
	SentOptions bool
	// Receipt is set once the call has ended.
	Receipt Receipt

	// form is the Body with the request's files, if it has any.
	form *form
	// clientNames maps the tool names that were replaced back to the client's.
	clientNames map[string]string
	// asked is the request before it was translated.
	asked *chat.Request
	// stops holds the stop sequences that the gateway enforces.
	stops   [][]byte
	codec   *Codec
	buffer  *recycle.Buffer[struct{}]
	decoder Decoder
}

// Decoder reads one reply. It reports a failure inside the reply with Failure.
type Decoder interface {
	// Whole reads a reply that is not streamed.
	Whole(body rawjson.Value, out *Output) *chat.Error
	// Frame reads the data of one stream event.
	Frame(data rawjson.Value, out *Output) *chat.Error
}

// Output is where a decoder puts what it reads.
type Output struct {
	// Chunk is for the frame at hand. It starts with no events, and Raw set to the frame.
	chat.Chunk

	// Header is the reply's.
	Header http.Header
	// Usage is the provider's latest count, and Counted says that it covers the output too.
	Usage   chat.Usage
	Counted bool
	Receipt Receipt
	// Finished says that the finish has arrived, without which a reply is not whole.
	Finished bool
	// Done says that the stream's last event has arrived.
	Done bool
}

// Prepare translates a request with a codec. It does no I/O.
func Prepare(codec *Codec, req *chat.Request, e *Endpoint) (*Call, *chat.Error) {
	call := &Call{Request: req, Endpoint: e, Native: req.API == codec.API, Seals: codec.API, Header: http.Header{}, codec: codec, asked: req}
	if call.Native {
		call.Query = req.Query
		for name, values := range req.Header {
			call.Header[name] = values
		}
	} else if err := call.dropUntranslatable(); err != nil {
		return nil, err
	}
	call.dropBillingHeader()
	call.describeToolMedia()
	call.rename()
	call.instructFormat()
	size := len(req.Source.Raw())
	call.buffer = bodyBuffers.Get(size + size/16 + 256)
	call.Body.Use(call.buffer.Bytes)
	decoder, err := codec.Encode(call)
	if err != nil {
		return nil, err
	}
	call.decoder = decoder
	call.mergeAdded()
	call.omitRefused()
	if req.Files != nil {
		call.form = newForm(rawjson.MustParse(string(call.Body.Bytes())), req.Files)
	}
	call.noteLosses()
	if relocate := e.Via().Path; relocate != nil {
		call.Path = relocate(e, call.Path)
	}
	return call, nil
}

var bodyBuffers recycle.Pool[struct{}]

func (c *Call) releaseBody() {
	c.Body.Use(nil)
	c.buffer.Release()
	c.buffer = nil
}

// dropUntranslatable removes, or refuses by name, what only the client's own API can carry.
func (c *Call) dropUntranslatable() *chat.Error {
	for _, field := range c.Request.Native {
		if field.Essential {
			return c.Cannot(field.Name)
		}
		if !c.carries(field.Name) && !slices.Contains(c.codec.Carries, field.Name) {
			c.Notes.Note(field.Name, "dropped")
		}
	}
	req := c.Request
	// Such as an item that only offers tools.
	isEmpty := func(m chat.Message) bool { return len(m.Parts) == 0 }
	if slices.ContainsFunc(req.Messages, isEmpty) {
		req = req.With(slices.DeleteFunc(slices.Clone(req.Messages), isEmpty))
	}
	tools := slices.DeleteFunc(slices.Clone(req.Tools), func(t chat.Tool) bool {
		if t.Kind == chat.NativeTool {
			c.Notes.Note("tools."+cmp.Or(t.Source.Get("type").String(), t.Name), "dropped")
		}
		return t.Kind == chat.NativeTool
	})
	if among := req.Choice.Among; among != nil {
		offered := len(tools)
		if tools = slices.DeleteFunc(tools, func(t chat.Tool) bool { return !slices.Contains(among, t.Name) }); len(tools) < offered {
			c.Notes.Note("tools", "allowed_only")
		}
	}
	if len(tools) < len(req.Tools) {
		req = req.WithTools(tools)
	}
	if req.Choice.Mode == chat.ChoiceNamed && req.Tool(req.Choice.Name) == nil || req.Choice.Forced() && len(req.Tools) == 0 {
		return c.Cannot("tool_choice")
	}
	c.Request = req
	return nil
}

// Cannot refuses a field that this call's endpoint has no way to carry.
func (c *Call) Cannot(param string) *chat.Error {
	return chat.Cannot(param, "cannot be sent to %s, which is called through the %s API", c.Endpoint.ModelName, c.codec.API)
}

// Drop notes the loss of a field, if the client set it.
func (c *Call) Drop(name string, v rawjson.Value) {
	if v.IsSet() {
		c.Notes.Note(name, "dropped")
	}
}

// Own returns the client's JSON for a piece of the request, if this upstream can take it as it is.
func (c *Call) Own(source rawjson.Value) (rawjson.Value, bool) {
	return source, c.Native && source.Exists()
}

// Effort returns the reasoning effort to send, or "", and notes any change.
func (c *Call) Effort() string {
	asked, traits := c.Request.Reasoning, &c.Endpoint.Traits
	wanted := asked.AsEffort()
	switch {
	case wanted == "":
		return ""
	case traits.Thinking == chat.NoThinking, traits.Thinking == "" && !c.Native && (asked.Effort == "" || asked.Off()):
		// A model that may not reason at all would refuse an effort that the client never named.
		if asked.On() {
			c.Notes.Note("reasoning_effort", "dropped")
		}
		return ""
	}
	effort := traits.NearestEffort(wanted)
	if effort != asked.Effort {
		c.Notes.Note("reasoning_effort", effort)
	}
	return effort
}

// SamplingRefused reports whether an OpenAI-style model would refuse temperature
// and top_p, which it takes only while it does not reason.
func (c *Call) SamplingRefused() bool {
	traits := &c.Endpoint.Traits
	return traits.NoSampling && (!c.Request.Reasoning.Off() || !slices.Contains(traits.Efforts, "none"))
}
