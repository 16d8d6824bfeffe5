// Package ledger keeps one record of every request, and the totals that reports read.
//
// A record goes first to a spool file, which outlives the process, and from
// there to SQL in batches. A file is deleted only after its batch is committed,
// and a record that is there already is skipped, so each counts exactly once.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"drover/internal/billing"
	"drover/internal/database"
)

const (
	moveEvery = 500 * time.Millisecond
	// moveTimeout gives up on a database that has stopped answering.
	moveTimeout = 30 * time.Second
)

// Ledger is safe for concurrent use.
type Ledger struct {
	db    *database.DB
	log   *slog.Logger
	spool *spool
	// checkpoints is the directory of running requests' records.
	checkpoints string
	encoders    sync.Pool
	unmoved     unmoved
	tags        tagCounts
	purges      purges
	retention   atomic.Int64
	failing     atomic.Bool

	moving, showing *semaphore.Weighted
	stop            context.CancelFunc
	running         sync.WaitGroup
}

// Open starts a ledger with its spool in dataDir. What an earlier run left
// there is moved to db in the background.
func Open(dataDir string, db *database.DB, log *slog.Logger) (*Ledger, error) {
	checkpoints := filepath.Join(dataDir, "running")
	spool, err := openSpool(filepath.Join(dataDir, "spool"))
	if err == nil {
		err = spool.adoptCheckpoints(checkpoints)
	}
	if err != nil {
		return nil, fmt.Errorf("open the ledger's spool: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	l := &Ledger{db: db, log: log, spool: spool, checkpoints: checkpoints, moving: semaphore.NewWeighted(1), showing: semaphore.NewWeighted(1), stop: stop}
	l.purges.since = firstID(time.Now().Add(-time.Hour)) // Another replica's clock may be behind.
	l.encoders.New = func() any { return new(encoder) }
	l.running.Go(func() { l.run(ctx) })
	l.running.Go(func() { l.keepIndexed(ctx) })
	return l, nil
}

// Append hands r to the operating system, and keeps no reference to it. After an error the client
// must not get its reply: r says so too, and waits in memory for the disk, where a crash would lose it.
// While the ledger is not Ready, it drops the record of a failure that used no tokens.
func (l *Ledger) Append(r *billing.Record) error {
	// Refusals come without end, and would take the room of the records that hold money.
	if err := l.Ready(); err != nil && r.Status >= http.StatusBadRequest && r.Total() == 0 {
		return err
	}
	e := l.encoders.Get().(*encoder)
	defer l.encoders.Put(e)
	defer l.unmoved.add(r)
	tags := l.tags.reported(r)
	return l.spool.append(e.encode(r, tags), func() []byte {
		if r.Status < http.StatusBadRequest {
			r.Fail(http.StatusServiceUnavailable, billing.CodeUnbillable)
		}
		return e.encode(r, tags)
	})
}

// Ready says why records cannot be written, or is nil. It takes no lock, and
// clears by itself once the cause has gone.
func (l *Ledger) Ready() error { return l.spool.ready() }

// Storing reports whether the database took the last batch of records.
func (l *Ledger) Storing() bool { return !l.failing.Load() }

// Flush moves every record that was appended before it to the database.
func (l *Ledger) Flush(ctx context.Context) error {
	if err := l.moving.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.moving.Release(1)

	flushed := l.unmoved.beginFlush()
	held := l.spool.retry()
	// Older files go first, or an outage would seal a small file on every try.
	if err := l.moveSealed(ctx); err != nil {
		return err
	}
	l.spool.seal()
	if err := l.moveSealed(ctx); err != nil {
		return err
	}
	// The database may have room where the spool has none.
	entries, _ := decodeFrames(nil, held)
	if err := l.store(ctx, entries); err != nil {
		return err
	}
	flushed()
	return nil
}

// Close moves what it can before ctx ends. The next Open moves the rest.
func (l *Ledger) Close(ctx context.Context) error {
	l.stop()
	l.running.Wait()
	l.spool.close()
	return l.Flush(ctx)
}

func (l *Ledger) run(ctx context.Context) {
	ticker := time.NewTicker(moveEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		err := l.Flush(ctx)
		if err == nil { // Only now can no spool file bring a deleted record back, to count twice.
			err = l.prune(ctx)
		}
		wasFailing := l.failing.Swap(err != nil)
		if err != nil && !wasFailing && ctx.Err() == nil {
			l.log.Error("the database is not taking the ledger's records; they wait in the spool", "error", err)
		} else if err == nil && wasFailing {
			l.log.Info("the database is taking the ledger's records again")
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

func (l *Ledger) moveSealed(ctx context.Context) error {
	for _, segment := range l.spool.waiting() {
		if err := l.move(ctx, segment.path); err != nil {
			return err
		}
		l.spool.dropOldest()
	}
	return nil
}

func (l *Ledger) move(ctx context.Context, path string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		l.log.Error("a spool file was deleted before its records reached the database", "file", path)
		return nil
	} else if err != nil {
		return err
	}
	const typicalFrame = 1000
	entries, damaged := decodeFrames(make([]entry, 0, len(data)/typicalFrame), data)
	if err := l.store(ctx, entries); err != nil {
		return err
	}
	if damaged {
		l.log.Error("part of a spool file is damaged or from a newer gateway; the file is kept", "file", path+damagedSuffix)
		return os.Rename(path, path+damagedSuffix)
	}
	return os.Remove(path)
}
