package redisconn

import (
	"errors"
	"runtime"
	"sync"
)

var errUnsent = errors.New("the batch was not sent")

// Batcher is a group commit: one batch is out at a time, and the items that come meanwhile gather in the next.
// Nobody waits for a batch to fill, and it has no goroutine of its own.
type Batcher[T any] struct {
	// Send makes the round trip for a batch's items, which are in the order of their coming.
	Send func([]T) error
	// MaxSize bounds the sum of a batch's sizes. What is larger by itself goes alone.
	MaxSize int

	mu sync.Mutex
	// open still takes items. latest is done after all the others.
	open, latest *batch[T]
}

type batch[T any] struct {
	items []T
	size  int
	done  chan struct{}
	err   error
}

// Do sends some items in one batch, and returns that batch's error.
func (b *Batcher[T]) Do(size int, items ...T) error {
	own, before, first := b.join(size, items)
	if !first {
		<-own.done
		return own.err
	}
	defer close(own.done)
	own.err = errUnsent // The others must not take a panic here for an answer.
	if before != nil {
		<-before.done
	}
	runtime.Gosched() // Requests that are ready to run get to join.
	b.seal(own)
	own.err = b.Send(own.items)
	own.items = nil
	return own.err
}

// join adds items to a batch. Whoever is first in it sends it, once the batch before is done.
func (b *Batcher[T]) join(size int, items []T) (own, before *batch[T], first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if first = b.open == nil || b.open.size+size > b.MaxSize; first {
		b.open = &batch[T]{items: make([]T, 0, 16), done: make(chan struct{})}
		before, b.latest = b.latest, b.open
	}
	b.open.items, b.open.size = append(b.open.items, items...), b.open.size+size
	return b.open, before, first
}

func (b *Batcher[T]) seal(own *batch[T]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == own {
		b.open = nil
	}
}
