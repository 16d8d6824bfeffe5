package bedrock

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"

	"drover/internal/chat"
)

// format is a media type as Converse names it, and the block that holds it.
type format struct{ block, name string }

var formats = map[string]format{
	"image/png": {"image", "png"}, "image/jpeg": {"image", "jpeg"}, "image/gif": {"image", "gif"}, "image/webp": {"image", "webp"},
	"video/mp4": {"video", "mp4"}, "video/webm": {"video", "webm"}, "video/quicktime": {"video", "mov"},
	"text/plain": {"document", "txt"}, "text/csv": {"document", "csv"}, "text/html": {"document", "html"}, "text/markdown": {"document", "md"},
	"application/pdf": {"document", "pdf"}, "application/msword": {"document", "doc"}, "application/vnd.ms-excel": {"document", "xls"},
	"application/vnd.openxmlformats-officedocument.wordprocessingml.document": {"document", "docx"},
	"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet":       {"document", "xlsx"},
}

// extensions gives the types that are not spelt as their format is.
var extensions = map[string]string{"jpg": "jpeg", "htm": "html"}

func (e *encoder) media(p *chat.Part) (format, *chat.Error) {
	media := p.Media
	f, err := e.formatOf(media)
	if err != nil {
		return f, err
	}
	e.w.Object().Key(f.block).Object().Key("format").String(f.name)
	if f.block == "document" {
		e.w.Key("name").String(e.documentName(media.Filename.String()))
	}
	if e.w.Key("source").Object(); media.Base64 != nil {
		e.w.Key("bytes").Text(media.Base64)
	} else {
		e.w.Key("s3Location").Object().Key("uri").Text(media.URL).EndObject()
	}
	e.w.EndObject().EndObject().EndObject()
	return f, nil
}

func (e *encoder) formatOf(media *chat.Media) (format, *chat.Error) {
	model := e.Endpoint.ModelName
	switch {
	case media.Base64 != nil:
		mediaType := e.MediaType(media)
		if f, known := formats[mediaType]; known {
			return f, nil
		}
		if strings.HasPrefix(mediaType, "text/") || mediaType == "application/json" {
			return formats["text/plain"], nil
		}
		return format{}, chat.Cannot("", "holds a file of the type %.80q, which %s cannot read", mediaType, model)
	case len(media.URL) == 0:
		return format{}, chat.Cannot("", "holds a file uploaded to another provider, which %s cannot read", model)
	case !bytes.HasPrefix(media.URL.Bytes(), []byte("s3://")):
		return format{}, chat.Cannot("", "holds a URL, and %s takes only a file's bytes or an s3:// address", model)
	}
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(media.URL.String()), "."))
	for _, f := range formats {
		if f.name == cmp.Or(extensions[extension], extension) {
			return f, nil
		}
	}
	return format{}, chat.Cannot("", "holds an s3:// address whose ending names no format that %s can read", model)
}

var notInNames = regexp.MustCompile(`[^A-Za-z0-9()\[\]-]+`)

// documentName numbers the documents, since no two of a request may share a name.
func (e *encoder) documentName(filename string) string {
	const longest = 180
	e.documents++
	if filename != "" {
		e.Notes.Note("document.filename", "renamed")
	}
	plain := notInNames.ReplaceAllString(filename, " ")
	return cmp.Or(strings.TrimSpace(plain[:min(len(plain), longest)]), "Document") + " (" + strconv.Itoa(e.documents) + ")"
}
