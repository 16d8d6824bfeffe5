// Package wiretest takes wire JSON through one dialect and one codec, for tables of translations.
package wiretest

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"drover/internal/chat"
	"drover/internal/config"
	"drover/internal/providers"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
	"drover/test/harness"
)

// Request decodes a client's body, which must be valid.
func Request(t testing.TB, d *dialect.Dialect, body string) *chat.Request {
	t.Helper()
	req, err := d.Decode(rawjson.MustParse(body))
	if err != nil {
		t.Fatal(err)
	}
	return req
}

// Deployment places a model, with the catalogue's traits, at a provider of some type that has no address yet.
func Deployment(t testing.TB, kind string, model string) *providers.Endpoint {
	t.Helper()
	cfg, err := config.Parse("test.yaml", []byte("providers: [{name: up, type: "+kind+", base_url: 'http://127.0.0.1:1', api_key: k}]\n"+
		"models: [{name: '"+model+"', provider: up}]"))
	if err != nil {
		t.Fatal(err)
	}
	return &cfg.Models[0].Deployments[0].Endpoint
}

// Prepare translates a request that must not be refused.
func Prepare(t testing.TB, codec *providers.Codec, req *chat.Request, d *providers.Endpoint) *providers.Call {
	t.Helper()
	call, err := providers.Prepare(codec, req, d)
	if err != nil {
		t.Fatal(err)
	}
	if !gjson.ValidBytes(call.Body.Bytes()) {
		t.Fatalf("the body is not JSON: %s", call.Body.Bytes())
	}
	return call
}

// WantJSON compares what a gjson path finds, in order but without white space. "" wants nothing there.
func WantJSON(t testing.TB, json []byte, path, want string) {
	t.Helper()
	compact := func(s string) string { return gjson.Get(s, "@ugly").Raw }
	if got := gjson.GetBytes(json, path).Raw; compact(got) != compact(want) {
		t.Errorf("%s is\n%s\nwant\n%s", path, compact(got), compact(want))
	}
}

// Outcome is all that came of a call.
type Outcome struct {
	Reply  chat.Reply
	Chunks []chat.Chunk
	Usage  chat.Usage
	Err    error
}

// Play makes the call to an upstream on loopback.
func Play(t testing.TB, call *providers.Call, answer harness.Answer) *Outcome {
	o := &Outcome{}
	call.Endpoint.Provider.BaseURL = harness.NewUpstream(t, answer).URL
	o.Usage, o.Err = new(providers.Client).Do(t.Context(), call, "", o)
	return o
}

// Send keeps a chunk.
func (o *Outcome) Send(c *chat.Chunk) error {
	for i := range c.Events {
		o.Reply.Add(&c.Events[i])
	}
	o.Chunks = append(o.Chunks, c.Clone())
	return nil
}

// Flush has nothing to do.
func (o *Outcome) Flush() error { return nil }

// String sums up the reply, as in `~thinking | text | name({}) | tool_calls`, or else its failure.
func (o *Outcome) String() string {
	if o.Err != nil {
		return chat.AsError(o.Err).Class.String() + ": " + o.Err.Error()
	}
	var pieces []string
	for _, p := range o.Reply.Parts {
		switch {
		case p.Kind == chat.CallPart:
			pieces = append(pieces, p.Name+"("+p.Text.String()+")")
		case len(p.Text) == 0:
		case p.Kind == chat.ThinkingPart:
			pieces = append(pieces, "~"+p.Text.String())
		default:
			pieces = append(pieces, p.Text.String())
		}
	}
	return strings.Join(append(pieces, string(o.Reply.Finish.Reason)), " | ")
}
