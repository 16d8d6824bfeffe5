package chat

import "sync"

// mostKept is the most parts of a room that is worth reusing.
const mostKept = 4096

// room is the memory of a decoded history, which would otherwise be the largest allocation of an agent's request.
type room struct {
	messages []Message
	parts    []Part
}

var rooms = sync.Pool{New: func() any { return new(room) }}

// Reserve makes Messages empty with room for so many, and returns room for their parts.
func (r *Request) Reserve(messages, parts int) []Part {
	r.room = rooms.Get().(*room)
	r.room.messages, r.room.parts = resized(r.room.messages, messages), resized(r.room.parts, parts)
	r.Messages = r.room.messages[:0:messages]
	return r.room.parts[:0:parts]
}

// resized does not keep a list that is far too long, or a small request that streams for minutes would pin it.
func resized[T any](list []T, length int) []T {
	if cap(list) < length || cap(list) > 4*length {
		return make([]T, length)
	}
	return list[:length]
}

// Release is optional. Nothing may refer to the history afterwards, through this request or a copy of it.
func (r *Request) Release() {
	if r.room == nil || len(r.room.parts) > mostKept {
		return
	}
	clear(r.room.messages)
	clear(r.room.parts)
	rooms.Put(r.room)
	r.room, r.Messages = nil, nil
}
