package gemini

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
)

// readInline reads inline media. A file of text is text to other providers, and only Gemini takes sound and video.
func readInline(req *chat.Request, p *chat.Part, blob rawjson.Value) *chat.Error {
	f := dialect.Open(blob)
	media := &chat.Media{MIME: f.Name("mimeType"), Base64: f.Required("data", rawjson.String).Text(), Filename: blob.Get("displayName").Text()}
	if !strings.HasPrefix(media.MIME, "text/") && media.MIME != "application/json" {
		setMedia(req, p, media, "inlineData")
		return f.Err
	}
	text, err := base64.StdEncoding.AppendDecode(nil, media.Base64.Bytes())
	switch {
	case err != nil:
		f.Fail(chat.Invalid("data", "must be base64"))
	case utf8.Valid(text):
		p.Kind, p.Text = chat.TextPart, rawjson.Escape(text)
	default:
		keepForGemini(req, p, "inlineData")
	}
	return f.Err
}

// readFile reads media at a URL. Other providers cannot fetch what was uploaded to Google.
func readFile(req *chat.Request, p *chat.Part, file rawjson.Value) *chat.Error {
	f := dialect.Open(file)
	url := f.Name("fileUri")
	isOnTheWeb := strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://")
	if isOnTheWeb && !strings.HasPrefix(url, "https://generativelanguage.googleapis.com/") {
		setMedia(req, p, &chat.Media{MIME: f.Optional("mimeType", rawjson.String).String(), URL: file.Get("fileUri").Text()}, "fileData")
	} else {
		keepForGemini(req, p, "fileData")
	}
	return f.Err
}

func setMedia(req *chat.Request, p *chat.Part, media *chat.Media, field string) {
	switch {
	case strings.HasPrefix(media.MIME, "image/"):
		p.Kind, p.Media = chat.ImagePart, media
	case media.MIME == "application/pdf":
		p.Kind, p.Media = chat.DocumentPart, media
	default:
		keepForGemini(req, p, field)
	}
}

func keepForGemini(req *chat.Request, p *chat.Part, field string) {
	makeOpaque(p, field)
	req.NeedsOwnAPI("parts." + field)
}
