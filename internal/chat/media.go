package chat

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"strings"

	"drover/internal/rawjson"
)

// MediaAt reads a URL, which may be a base64 data URL, without copying its data.
func MediaAt(url rawjson.Text) *Media {
	rest, isData := bytes.CutPrefix(url, []byte("data:"))
	if !isData {
		return &Media{URL: url}
	}
	header, data, _ := bytes.Cut(rest, []byte(","))
	if !bytes.HasSuffix(header, []byte(";base64")) {
		return &Media{URL: url}
	}
	mime, _, _ := bytes.Cut(header, []byte(";"))
	return &Media{MIME: rawjson.Text(mime).String(), Base64: data}
}

// WriteURL writes the media's URL, or its data as a data URL.
func (m *Media) WriteURL(w *rawjson.Writer) {
	if m.Base64 == nil {
		w.Text(m.URL)
		return
	}
	w.Text(rawjson.Escape("data:"+m.MIME+";base64,"), m.Base64)
}

// Type returns the media type that the data's first bytes show, or else its label.
// Clients often mislabel a picture, and some providers compare the two.
func (m *Media) Type() string {
	const enough = 24 // Characters of base64: WebP's signature is the longest, at 14 bytes.
	head := bytes.ReplaceAll(m.Base64[:min(len(m.Base64), 2*enough)], []byte(`\/`), []byte("/"))
	data, _ := base64.StdEncoding.AppendDecode(nil, head[:min(len(head), enough)]) // What comes before a fault will do.
	switch found := http.DetectContentType(data); {
	case strings.HasPrefix(m.MIME, "text/"): // A text may begin with any letters.
	case found == "image/png", found == "image/jpeg", found == "image/gif", found == "image/webp", found == "application/pdf":
		return found
	}
	return strings.Replace(m.MIME, "/jpg", "/jpeg", 1)
}
