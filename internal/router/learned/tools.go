package learned

import (
	"drover/internal/chat"
	"drover/internal/rawjson"
)

// Only weights of version 3 read tool definitions, and so much of them.
const (
	mostTools         = 8
	mostSchemaMembers = 96
)

// readTools reads the first tools, and takes the others to be of the same size.
func (r *Reader) readTools(tools []chat.Tool) {
	r.text, r.members = r.text[:0], 0
	read := 0
	for ; read < min(len(tools), mostTools) && r.members < mostSchemaMembers; read++ {
		t := &tools[read]
		r.Shape[toolsSize] += float32(len(t.Name))
		r.note(t.Description)
		r.readSchema(t.Parameters, 0)
	}
	r.Shape[toolCount] = float32(len(tools))
	r.Shape[toolsSize] *= ratio(len(tools), read)
	r.addWords(toolGrams)
}

// readSchema walks members and not bytes, so that indentation changes nothing.
func (r *Reader) readSchema(schema rawjson.Value, depth float32) {
	r.Shape[schemaDepth] = max(r.Shape[schemaDepth], depth)
	for key, value := range schema.Members() {
		if r.members++; r.members > mostSchemaMembers {
			return
		}
		r.Shape[toolsSize] += float32(len(key) + len(`"":"",`))
		switch kind := value.Kind(); {
		case kind == rawjson.Object:
			r.Shape[schemaObjects]++
			r.readSchema(value, depth+1)
		case kind == rawjson.Array:
			r.Shape[schemaLists]++
		case value.Is("array"):
			r.Shape[arrayParameters]++
		case value.Is("number"):
			r.Shape[numberParameters]++
		case kind == rawjson.String:
			r.note(value.Text())
		}
	}
}

// note counts a tool's text, and keeps it while there is room.
func (r *Reader) note(text rawjson.Text) {
	r.Shape[toolsSize] += float32(len(text))
	if free := contextBytes - len(r.text); free > 0 {
		r.text = append(text[:min(len(text), free)].AppendDecoded(r.text), ' ')
	}
}
