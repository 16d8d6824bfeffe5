package passthrough

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
	"drover/internal/server/dialect"
)

const (
	maxImages, maxPartialImages = 10, 3
	tokensPerPartialImage       = 100
	tokensPerInputImage         = 1000
)

// imageTokens holds what OpenAI counts for an image of each quality: for a square, and for its largest size.
var imageTokens = map[string]struct{ square, largest int }{"low": {272, 408}, "medium": {1056, 1584}, "high": {4160, 6240}}

func readImage(f *dialect.Fields, req *chat.Request) {
	req.Stream = flag(f, "stream")
	addText(req, f.Required("prompt", rawjson.String).Text())
	tokens, listed := imageTokens[f.Optional("quality", rawjson.String).String()]
	if !listed {
		tokens = imageTokens["high"]
	}
	each := tokens.largest
	if f.Optional("size", rawjson.String).Is("1024x1024") {
		each = tokens.square
	}
	use := &req.Expected
	use.Images = count(f, "n", 1, maxImages)
	use.ImageOutput = use.Images * (each + tokensPerPartialImage*count(f, "partial_images", 0, maxPartialImages))
	use.Completion = use.ImageOutput
}

func readImageEdit(f *dialect.Fields, req *chat.Request) {
	readImage(f, req)
	req.Expected.ImageInput = tokensPerInputImage * max(len(req.Files), f.Get("images").Len(), 1)
	req.Expected.Prompt += req.Expected.ImageInput
}
