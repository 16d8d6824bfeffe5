package chat

import (
	"bytes"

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
