package chat

import "sync"

// maxArenaParts is the size of the largest arena that is worth reusing.
const maxArenaParts = 4096

// arena holds a decoded history, which would otherwise be the largest allocation of an agent's request.
type arena struct {
	messages []Message
	parts    []Part
}

var arenas = sync.Pool{New: func() any { return new(arena) }}

// Reserve makes Messages empty with capacity for so many, and returns an empty list for their parts.
func (r *Request) Reserve(messages, parts int) []Part {
	r.arena = arenas.Get().(*arena)
	r.arena.messages, r.arena.parts = resized(r.arena.messages, messages), resized(r.arena.parts, parts)
	r.Messages = r.arena.messages[:0:messages]
	return r.arena.parts[:0:parts]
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
	if r.arena == nil || len(r.arena.parts) > maxArenaParts {
		return
	}
	clear(r.arena.messages)
	clear(r.arena.parts)
	arenas.Put(r.arena)
	r.arena, r.Messages = nil, nil
}
