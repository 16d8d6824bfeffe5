package fake

import (
	"cmp"
	"encoding/binary"

	"github.com/tidwall/gjson"

	"drover/test/harness"
)

// TokensPerInput is what the fakes that count embeddings charge for each input.
const TokensPerInput = 5

// Vector is the embedding of a text. Without dimensions it has three.
func Vector(text string, dimensions int) []float32 {
	vector := make([]float32, cmp.Or(dimensions, 3))
	for i := range vector {
		vector[i] = float32(len(text)) - float32(i)/4
	}
	return vector
}

func chatEmbeddings(body gjson.Result) harness.Answer {
	if err := onlyFields(body, "model input encoding_format dimensions user"); err != nil {
		return chatError(400, "unknown_parameter", err.Error())
	}
	inputs := body.Get("input").Array()
	if body.Get("input.0").Type == gjson.Number {
		inputs = []gjson.Result{body.Get("input")}
	}
	data := make([]object, len(inputs))
	for i, input := range inputs {
		vector := Vector(input.String(), int(body.Get("dimensions").Int()))
		data[i] = object{"object": "embedding", "index": i, "embedding": vector}
		if body.Get("encoding_format").Str == "base64" {
			data[i]["embedding"], _ = binary.Append(nil, binary.LittleEndian, vector)
		}
	}
	tokens := TokensPerInput * len(inputs)
	return harness.JSON(200, encode(object{
		"object": "list", "model": body.Get("model").Str, "data": data, "usage": object{"prompt_tokens": tokens, "total_tokens": tokens},
	}))
}

// geminiEmbeddings counts no tokens.
func geminiEmbeddings(model string, body gjson.Result) harness.Answer {
	var embeddings []object
	for i, request := range body.Get("requests").Array() {
		if i == 100 {
			return geminiError(400, "INVALID_ARGUMENT", "at most 100 requests can be in one batch")
		}
		if err := cmp.Or(onlyFields(body, "requests"), onlyFields(request, "model content outputDimensionality taskType title")); err != nil {
			return geminiError(400, "INVALID_ARGUMENT", err.Error())
		}
		if request.Get("model").Str != "models/"+model {
			return geminiError(400, "INVALID_ARGUMENT", "unexpected model name format")
		}
		vector := Vector(request.Get("content.parts.0.text").Str, int(request.Get("outputDimensionality").Int()))
		embeddings = append(embeddings, object{"values": vector})
	}
	return harness.JSON(200, encode(object{"embeddings": embeddings}))
}
