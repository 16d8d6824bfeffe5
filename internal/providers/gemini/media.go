package gemini

import (
	"bytes"
	"mime"
	"net/url"
	"path"
	"slices"
	"strings"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// media leaves a URL for Gemini to fetch. The gateway never fetches one itself.
func (e *encoder) media(p *chat.Part) *chat.Error {
	switch media := p.Media; {
	case media.Base64 != nil:
		e.inlineData(media).EndObject()
	case len(media.URL) > 0:
		e.w.Object().Key("fileData").Object()
		if kind := typeAt(p); kind != "" {
			e.w.Key("mimeType").String(kind)
		} else if e.Endpoint.Via().NeedsMediaTypes {
			e.w.Literal(`"mimeType":"image/jpeg"`)
		}
		e.w.Key("fileUri").Text(media.URL).EndObject().EndObject()
	default:
		return e.Cannot("file_id")
	}
	return nil
}

// inlineData opens a part, and leaves it open.
func (e *encoder) inlineData(media *chat.Media) *rawjson.Writer {
	return e.w.Object().Key("inlineData").Object().Key("mimeType").String(e.MediaType(media)).Key("data").Text(media.Base64).EndObject()
}

// typeAt tells the type of a part's URL, or "" to leave that to Gemini.
func typeAt(p *chat.Part) string {
	if p.Kind == chat.DocumentPart {
		return "application/pdf" // The only kind that clients' APIs take by URL.
	}
	if u, err := url.Parse(p.Media.URL.String()); err == nil {
		if kind := mime.TypeByExtension(path.Ext(u.Path)); strings.HasPrefix(kind, "image/") {
			return kind
		}
	}
	return ""
}

// No client's API has a place for media that a model makes, so it travels in the text as Markdown.
var mediaOpens, mediaCloses = []byte("![generated media]("), []byte(")")

func markdown(inlineData rawjson.Value) rawjson.Text {
	return slices.Concat(mediaOpens, []byte("data:"), inlineData.Get("mimeType").Text(), []byte(";base64,"), inlineData.Get("data").Text(), mediaCloses)
}

// modelText turns such Markdown back into media, or its base64 would be billed
// as text. The signature goes on the last piece.
func (e *encoder) modelText(text rawjson.Text, signature rawjson.Value) {
	for len(text) > 0 {
		before, rest, _ := bytes.Cut(text, mediaOpens)
		address, after, closed := bytes.Cut(rest, mediaCloses)
		switch media := chat.MediaAt(address); {
		case !closed || media.Base64 == nil:
			e.w.Object().Key("text").Text(text)
			text = nil
		case len(before) > 0:
			e.w.Object().Key("text").Text(before)
			text = text[len(before):]
		default:
			e.inlineData(media)
			text = after
		}
		if len(text) == 0 {
			e.w.Optional("thoughtSignature", signature)
		}
		e.w.EndObject()
	}
}
