// Package recycle reuses large buffers, whose allocation would otherwise be most of the collector's work.
package recycle

import (
	"math/bits"
	"sync"
)

// Sizes are rounded up to a power of two, so that a small request that streams
// for minutes never pins a large buffer. Those above the largest are not kept.
const (
	smallestClass = 10
	largestClass  = 22
)

// Pool holds buffers, each with something of type T that grows alongside it.
type Pool[T any] struct {
	classes [largestClass + 1]sync.Pool
}

// Buffer is on loan from a Pool.
type Buffer[T any] struct {
	// Bytes is empty, with at least the capacity that was asked for.
	Bytes []byte
	// Extra is as its last user left it.
	Extra T
	home  *sync.Pool
}

// Get lends a buffer with room for size bytes.
func (p *Pool[T]) Get(size int) *Buffer[T] {
	class := max(bits.Len(uint(max(size, 1)-1)), smallestClass)
	if class > largestClass {
		return &Buffer[T]{Bytes: make([]byte, 0, size)}
	}
	if b, ok := p.classes[class].Get().(*Buffer[T]); ok {
		return b
	}
	return &Buffer[T]{Bytes: make([]byte, 0, 1<<class), home: &p.classes[class]}
}

// Release ends the loan. Nothing may refer to the buffer afterwards.
func (b *Buffer[T]) Release() {
	overwrite(b.Bytes[:cap(b.Bytes)])
	if b.home != nil {
		b.home.Put(b)
	}
}
