package embeddings

import (
	"encoding/base64"
	"encoding/binary"
	"math"

	"drover/internal/chat"
	"drover/internal/rawjson"
)

// writeReply relays the reply, which every codec leaves in Raw in OpenAI's shape.
func writeReply(w *rawjson.Writer, req *chat.Request, reply *chat.Chunk, ending *chat.Ending) {
	w.Object().MembersOf(reply.Raw, "data", "usage", "gateway").Key("data").Array()
	wantsBase64 := req.Source.Get("encoding_format").Is("base64")
	for _, item := range reply.Raw.Get("data").Items() {
		// The official SDKs ask for base64, and Node's decodes whatever comes as such.
		if vector := item.Get("embedding"); wantsBase64 && vector.Kind() == rawjson.Array {
			w.Object().MembersOf(item, "embedding").Key("embedding").Text(pack(vector)).EndObject()
		} else {
			w.Value(item)
		}
	}
	w.EndArray().Key("usage").Object().Key("prompt_tokens").Int(ending.Usage.Prompt).Key("total_tokens").Int(ending.Usage.Total())
	if ending.Usage.Estimated {
		w.Literal(`"estimated":true`)
	}
	w.MembersOf(reply.Raw.Get("usage"), "prompt_tokens", "total_tokens", "estimated", "cost").Key("cost").Literal(ending.Cost).EndObject()
	if ending.Gateway != nil {
		w.Key("gateway").Raw(ending.Gateway)
	}
	w.EndObject()
}

// pack gives the base64 of a vector as little-endian 32-bit floats.
func pack(vector rawjson.Value) rawjson.Text {
	packed := make([]byte, 0, 4*vector.Len())
	for _, number := range vector.Items() {
		packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(float32(number.Float())))
	}
	return base64.StdEncoding.AppendEncode(nil, packed)
}
