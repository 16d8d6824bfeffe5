package responses

import (
	"slices"

	"drover/internal/chat"
	"drover/internal/providers/responses/item"
	"drover/internal/rawjson"
)

// NamesStored reports whether a request names anything that the gateway or a provider may have stored.
func NamesStored(req *chat.Request) bool {
	return req.API == chat.Responses && (req.Stateful || slices.ContainsFunc(req.Messages, func(m chat.Message) bool {
		return m.Has(chat.ThinkingPart) && item.IsBareReasoning(m.Source) || m.Has(chat.OpaquePart) && m.Source.Get("id").IsSet()
	}))
}

// Streamed returns the response in the last event of a stream that has ended. It is absent for another dialect's.
func Streamed(ended chat.Stream) rawjson.Value {
	s, ok := ended.(*stream)
	if !ok {
		return rawjson.Value{}
	}
	event, _ := rawjson.Parse(s.w.Bytes()) // The stream wrote it.
	return event.Get("response")
}

// Introduced returns the id of the response or the item that an upstream's frame begins, if any.
func Introduced(frame rawjson.Value) string {
	switch kind := frame.Get("type"); {
	case kind.Is("response.created"):
		return frame.Get("response").Get("id").String()
	case kind.Is("response.output_item.added"):
		return frame.Get("item").Get("id").String()
	}
	return ""
}
