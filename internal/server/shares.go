package server

import (
	"net/http"
	"sync"
	"time"

	"drover/internal/chat"
)

const (
	// reserved is the part of the memory that only keys which hold at most smallShare can use.
	reserved, smallShare = 32 << 20, 2 << 20
	// heldPerFree is how many times the free rest a key may hold. So one alone gets three
	// quarters, and however much some keys take, they leave room for the next.
	heldPerFree = 3
)

// shares divides the memory for open requests among the keys.
type shares struct {
	mu    sync.Mutex
	total int
	byKey map[string]int
}

// take adds to what a key holds, or refuses and adds nothing. maxHeld bounds all keys together.
func (s *shares) take(key string, bytes, maxHeld int) *chat.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	held, free := s.byKey[key]+bytes, maxHeld-s.total-bytes
	if free < 0 || held > smallShare && held > heldPerFree*(free-reserved) {
		e := chat.Errorf(http.StatusServiceUnavailable, "overloaded",
			"this key's open requests would hold %d MiB, which is more than its share of the %d MiB for all keys", held>>20, maxHeld>>20)
		e.RetryAfter = time.Second
		return e
	}
	if s.byKey == nil {
		s.byKey = map[string]int{}
	}
	s.byKey[key], s.total = held, s.total+bytes
	return nil
}

func (s *shares) release(key string, bytes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total -= bytes
	s.byKey[key] -= bytes
	if s.byKey[key] == 0 {
		delete(s.byKey, key)
	}
}
