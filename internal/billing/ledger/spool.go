package ledger

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	// maxSegment is the size at which a file is closed. Each file is one transaction.
	maxSegment = 2 << 20
	// maxSpool is how much may wait for the database before requests are refused.
	maxSpool = 1 << 30
	// maxHeld bounds the frames that wait in memory for the disk.
	maxHeld = 64 << 20

	segmentSuffix = ".spool"
	damagedSuffix = ".damaged"
)

var errSpoolFull = errors.New("the ledger's spool is full, because the database is not taking records")

// segment is one of the spool's files.
type segment struct {
	path string
	size int64
}

// spool keeps frames in files until the database has them.
type spool struct {
	dir   string
	limit int64

	// size and fault are read before every request, so they need no lock.
	size  atomic.Int64
	fault atomic.Pointer[error]

	mu     sync.Mutex
	file   *os.File // of active; nil until a frame needs it
	active segment
	sealed []segment
	held   []byte // frames that the disk refused
	closed bool
}

// openSpool takes over the files that an earlier run left in dir.
func openSpool(dir string) (*spool, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	s := &spool{dir: dir, limit: maxSpool}
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), segmentSuffix) {
			continue
		}
		info, err := file.Info()
		if err != nil {
			return nil, err
		}
		s.sealed = append(s.sealed, segment{filepath.Join(dir, file.Name()), info.Size()})
		s.size.Add(info.Size())
	}
	return s, nil
}

func (s *spool) ready() error {
	if fault := s.fault.Load(); fault != nil {
		return *fault
	}
	if s.size.Load() > s.limit {
		return errSpoolFull
	}
	return nil
}

// append writes a frame, or else holds for retry the one that instead gives. It ignores the spool's
// limit, since the request has been served by now.
func (s *spool) append(frame []byte, instead func() []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.New("the ledger is closed")
	}
	if s.held == nil && s.write(frame) {
		return nil
	}
	frame, fault := instead(), *s.fault.Load()
	if len(s.held)+len(frame) > maxHeld {
		return fmt.Errorf("the record is lost: %w", fault)
	}
	s.held = append(s.held, frame...)
	return fault
}

// retry writes the held frames, and returns them if the disk still refuses.
func (s *spool) retry() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fault.Load() != nil && s.write(s.held) {
		s.held = nil
		s.fault.Store(nil)
	}
	return s.held
}

// write adds frames to the active file, or else sets the fault.
func (s *spool) write(frames []byte) bool {
	var err error
	if s.file == nil {
		s.active = segment{path: filepath.Join(s.dir, strings.TrimPrefix(NewID(), "req_")+segmentSuffix)}
		s.file, err = os.OpenFile(s.active.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if err == nil {
		// The offset moves only on success, so a retry covers what a failed write left.
		_, err = s.file.WriteAt(frames, s.active.size)
	}
	if err != nil {
		s.fault.Store(new(fmt.Errorf("the ledger cannot write its spool: %w", err)))
		return false
	}
	s.size.Add(int64(len(frames)))
	s.active.size += int64(len(frames))
	if s.active.size >= maxSegment {
		s.sealActive()
	}
	return true
}

func (s *spool) sealActive() {
	_ = s.file.Close() // Every write has been checked, and the frames are read back next.
	s.file, s.sealed = nil, append(s.sealed, s.active)
}

// seal closes the active file, so that its frames can be moved.
func (s *spool) seal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil && s.active.size > 0 {
		s.sealActive()
	}
}

// waiting lists the sealed files, oldest first.
func (s *spool) waiting() []segment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sealed)
}

// dropOldest forgets the first sealed file.
func (s *spool) dropOldest() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.size.Add(-s.sealed[0].size)
	s.sealed = s.sealed[1:]
}

// close refuses further frames.
func (s *spool) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.file != nil {
		s.sealActive()
	}
}
