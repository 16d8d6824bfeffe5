package fake

import (
	"crypto/rand"
	"maps"
	"strings"
)

// responsesPayloads names the member that holds each kind of call's arguments.
var responsesPayloads = map[string]string{"function_call": "arguments", "custom_tool_call": "input"}

// responsesStream builds a response's items, and the events that would stream them.
type responsesStream struct {
	events []string
	output []object
}

func (s *responsesStream) send(name string, members ...object) {
	event := object{"type": "response." + name, "sequence_number": len(s.events)}
	for _, more := range members {
		maps.Copy(event, more)
	}
	s.events = append(s.events, encode(event))
}

// add announces an item, and returns the members that place an event inside it.
func (s *responsesStream) add(item object) object {
	s.send("output_item.added", object{"output_index": len(s.output), "item": item})
	return object{"output_index": len(s.output), "item_id": item["id"]}
}

func (s *responsesStream) done(item, final object) {
	maps.Copy(item, final)
	s.send("output_item.done", object{"output_index": len(s.output), "item": item})
	s.output = append(s.output, item)
}

func (s *responsesStream) text(name string, place object, field, text string) {
	for _, piece := range pieces(text) {
		s.send(name+".delta", place, object{"delta": piece})
	}
	s.send(name+".done", place, object{field: text})
}

func (s *responsesStream) part(partName, textName string, place, part object, text string) []object {
	part["text"] = ""
	s.send(partName+".added", place, object{"part": part})
	s.text(textName, place, "text", text)
	part["text"] = text
	s.send(partName+".done", place, object{"part": part})
	return []object{part}
}

func (s *responsesStream) reasoning(thought string) {
	id := "rs_" + rand.Text()
	item := object{"id": id, "type": "reasoning", "summary": []object{}, "encrypted_content": "partial"}
	place := s.add(item)
	place["summary_index"] = 0
	summary := s.part("reasoning_summary_part", "reasoning_summary_text", place, object{"type": "summary_text"}, thought)
	s.done(item, object{"summary": summary, "encrypted_content": id + " sealed " + thought})
}

func (s *responsesStream) message(text string) {
	item := object{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "status": "in_progress", "content": []object{}}
	place := s.add(item)
	place["content_index"] = 0
	content := s.part("content_part", "output_text", place, object{"type": "output_text", "annotations": []object{}}, text)
	s.done(item, object{"status": "completed", "content": content})
}

func (s *responsesStream) call(call Call, custom bool) {
	kind := "function_call"
	if custom {
		kind = "custom_tool_call"
	}
	field := responsesPayloads[kind]
	item := object{"id": "fc_" + rand.Text(), "type": kind, "call_id": "call_" + rand.Text(), "name": call.Name, "status": "in_progress", field: ""}
	if namespace, name, grouped := strings.Cut(call.Name, "."); grouped {
		item["namespace"], item["name"] = namespace, name
	}
	s.text(kind+"_"+field, s.add(item), field, call.Arguments)
	s.done(item, object{"status": "completed", field: call.Arguments})
}
