package ledger

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"drover/internal/billing"
)

// Checkpoint keeps the record that a running request is to have if the process dies, in place of
// any earlier one. It is a file of one frame, which the next start adds to the spool.
func (l *Ledger) Checkpoint(r *billing.Record) error {
	e := l.encoders.Get().(*encoder)
	defer l.encoders.Put(e)
	path := filepath.Join(l.checkpoints, r.ID)
	// A rename leaves no moment without a sound frame. Should both files be left, the first by name wins, which is the earlier.
	if err := os.WriteFile(path+".new", e.encode(r, l.tags.reported(r)), 0o600); err != nil {
		return errors.Join(err, os.Remove(path+".new"))
	}
	return os.Rename(path+".new", path)
}

// DropCheckpoint is for a request whose own record has been appended.
func (l *Ledger) DropCheckpoint(id string) {
	_ = os.Remove(filepath.Join(l.checkpoints, id)) // One that stays is skipped later, as its id is stored.
}

// adoptCheckpoints puts what a dead process left after the spool's own files, so that a request's final record wins.
func (s *spool) adoptCheckpoints(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		if strings.HasSuffix(file.Name(), damagedSuffix) {
			continue
		}
		info, err := file.Info()
		if err != nil {
			return err
		}
		s.sealed = append(s.sealed, segment{filepath.Join(dir, file.Name()), info.Size()})
		s.size.Add(info.Size())
	}
	return nil
}
