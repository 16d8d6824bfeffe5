package dialect

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
)

// ReadFile reads a file input, whose members are named as in OpenAI's APIs.
func ReadFile(file rawjson.Value) *chat.Media {
	media := &chat.Media{URL: file.Get("file_url").Text(), FileID: file.Get("file_id").Text()}
	if data := file.Get("file_data").Text(); len(data) > 0 {
		media = chat.MediaAt(data)
		if media.Base64 == nil { // Bare base64 is a PDF.
			media = &chat.Media{MIME: "application/pdf", Base64: data}
		}
	}
	media.Filename = file.Get("filename").Text()
	return media
}
