package providers

import (
	"bytes"
	"cmp"
	"io"
	"mime/multipart"
	"net/textproto"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// form is a multipart body. It refers to its files, and reads them only as it is sent.
type form struct {
	contentType string
	pieces      []*io.SectionReader
}

// newForm writes a form afresh, with a boundary that no client can know, so that
// the provider's parser finds nothing in it that ours did not. An array is a repeated field.
func newForm(fields rawjson.Value, files []chat.File) *form {
	var text bytes.Buffer // Writing to it cannot fail.
	w := multipart.NewWriter(&text)
	f := &form{contentType: w.FormDataContentType()}
	write := func(name rawjson.Text, v rawjson.Value) {
		if v.Kind() == rawjson.String {
			_ = w.WriteField(name.String(), v.String())
		} else if v.IsSet() && v.Kind() != rawjson.Array {
			_ = w.WriteField(name.String(), string(v.Raw()))
		}
	}
	takeText := func() *io.SectionReader {
		defer text.Reset()
		return io.NewSectionReader(bytes.NewReader(bytes.Clone(text.Bytes())), 0, int64(text.Len()))
	}
	for name, value := range fields.Members() {
		write(name, value)
		for _, item := range value.Items() {
			write(name, item)
		}
	}
	for _, file := range files {
		_, _ = w.CreatePart(textproto.MIMEHeader{
			"Content-Disposition": {multipart.FileContentDisposition(file.Field, file.Name)},
			"Content-Type":        {cmp.Or(file.ContentType, "application/octet-stream")},
		})
		f.pieces = append(f.pieces, takeText(), file.Content)
	}
	_ = w.Close()
	f.pieces = append(f.pieces, takeText())
	return f
}

// open returns the form from its start, and its length.
func (f *form) open() (body io.Reader, length int64) {
	readers := make([]io.Reader, len(f.pieces))
	for i, piece := range f.pieces {
		readers[i] = io.NewSectionReader(piece, 0, piece.Size())
		length += piece.Size()
	}
	return io.MultiReader(readers...), length
}
