package providers

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"

	"drover/internal/chat"
)

// maxGathered is the longest audio of a known length that is read whole, so that a break in it can still be retried.
const maxGathered = 1 << 20

// BytesDecoder is a Decoder whose reply may be audio or plain text.
type BytesDecoder interface {
	// TakesBytes reports whether a reply of this type is passed on unread.
	TakesBytes(contentType string) bool
	// BytesEnded is called once all of such a reply has come.
	BytesEnded(out *Output)
}

// readBytes relays a reply that is not JSON: a text whole, and audio as it comes.
func (r *replyReader) readBytes(decoder BytesDecoder, contentType string, length int64) error {
	send := func(data []byte) error {
		r.produced = true
		r.out.Chunk = chat.Chunk{Bytes: data, ContentType: contentType, Opaque: true}
		return r.send()
	}
	if strings.HasPrefix(contentType, "text/") || 0 < length && length <= maxGathered {
		data, err := io.ReadAll(io.LimitReader(r, maxOutput+1))
		if err != nil {
			return err
		}
		if len(data) > maxOutput {
			return chat.Botched("the upstream's reply is larger than %d MiB", maxOutput>>20)
		}
		decoder.BytesEnded(&r.out)
		return send(data)
	}
	piece := make([]byte, 32<<10)
	for {
		n, err := r.Read(piece)
		if n > 0 {
			if err := send(piece[:n]); err != nil {
				return err
			}
		}
		switch {
		case errors.Is(err, io.EOF) && !r.produced:
			return chat.Broken("the upstream's reply is empty")
		case errors.Is(err, io.EOF):
			decoder.BytesEnded(&r.out)
			return nil
		case err != nil:
			return err
		}
	}
}

// refusal classifies a reply that is not a success. A server that lacks one of the
// verbatim APIs, or has it only for other models, is in good health for the rest.
func (c *Call) refusal(resp *http.Response, body []byte) *chat.Error {
	if own := c.codec.Refusal; own != nil {
		return own(resp.StatusCode, resp.Header, body)
	}
	e := Refusal(resp.StatusCode, resp.Header, body)
	lacks := resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusMethodNotAllowed || resp.StatusCode == http.StatusNotImplemented
	if c.codec.Verbatim && lacks && !bytes.Contains(body, []byte(chat.CodeModelNotFound)) {
		e = chat.Cannot("model", "leads to %s, which %s: %s", c.Endpoint.ModelName, c.Request.Operation.Lack(), e.Error())
		e.Inconclusive = true
	}
	return e
}
