package responses

import (
	"bytes"
	"slices"

	"drover/internal/chat"
	"drover/internal/providers"
)

// eventSize is about what a waiting event takes besides its text.
const eventSize = 128

// queue keeps each call together with its arguments, however the upstream interleaves its items.
type queue struct {
	// open is the call that may still get arguments.
	open  *outputItem
	calls int
	// blocked holds the items that have events waiting, in their order.
	blocked []*outputItem
	// waited counts the bytes of all events that have had to wait.
	waited int
}

func (q *queue) emit(it *outputItem, e chat.Event, out *providers.Output) {
	if q.open != nil && q.open != it {
		if len(it.waiting) == 0 {
			at, _ := slices.BinarySearchFunc(q.blocked, it.place, func(other *outputItem, place int) int { return other.place - place })
			q.blocked = slices.Insert(q.blocked, at, it)
		}
		e.Text = bytes.Clone(e.Text)
		it.waiting = append(it.waiting, e)
		q.waited += eventSize + len(e.Text) + len(e.Name)
		if e.Seal != nil {
			q.waited += len(e.Seal.Data.Raw())
		}
		return
	}
	if e.Kind == chat.CallEvent {
		q.open = it
		q.calls++
	}
	if q.open != nil {
		e.Call = q.calls - 1
	}
	out.Add(e)
}

// resume emits what waited for a call that has closed, up to the next call that has not.
func (q *queue) resume(out *providers.Output) {
	if q.open == nil || !q.open.closed {
		return
	}
	q.open = nil
	for len(q.blocked) > 0 {
		it := q.blocked[0]
		waiting := it.waiting
		q.blocked, it.waiting = q.blocked[1:], nil
		for _, e := range waiting {
			q.emit(it, e, out)
		}
		if q.open != nil && !q.open.closed {
			return
		}
		q.open = nil
	}
}
