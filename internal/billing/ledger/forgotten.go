package ledger

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"drover/internal/billing"
	"drover/internal/database"
	"drover/internal/rawjson"
)

// PurgeEvery is how often PurgeForgotten should run.
const PurgeEvery = time.Second

// noteForgotten must run alone, so that revisions are in the order of their commits.
func noteForgotten(ctx context.Context, tx *sql.Tx, digest, high string) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO forgotten_users (digest, high, revision, purged)
		VALUES ($1, $2, (SELECT COALESCE(MAX(revision), 0) + 1 FROM forgotten_users), 0)
		ON CONFLICT (digest) DO UPDATE SET revision = excluded.revision, purged = 0,
		high = CASE WHEN excluded.high > forgotten_users.high THEN excluded.high ELSE forgotten_users.high END`, digest, high)
	return err
}

// anonymizeForgotten changes the entries of the users who have been forgotten since their requests began, and lists those users.
func anonymizeForgotten(ctx context.Context, tx *sql.Tx, entries []entry) (digests []string, _ error) {
	oldest, forgotten := entries[0].id, map[string]string{}
	for i := range entries {
		oldest = min(oldest, entries[i].id)
	}
	err := database.Each(ctx, tx, "SELECT digest, high FROM forgotten_users WHERE high > $1", []any{oldest}, func(rows *sql.Rows) error {
		var digest, high string
		err := rows.Scan(&digest, &high)
		forgotten[digest] = high
		return err
	})
	if err != nil || len(forgotten) == 0 {
		return nil, err
	}
	for i := range entries {
		record, _ := rawjson.Parse([]byte(entries[i].json)) // One that cannot be read has no user.
		if digest := billing.UserDigest(record.Get("user").String()); entries[i].id < forgotten[digest] {
			entries[i].anonymize()
			digests = append(digests, digest)
		}
	}
	return digests, nil
}

// purges knows which forgotten users may still be in this replica's caches.
type purges struct {
	// since is an id from before the caches had anything.
	since string
	// again holds the users whose requests ended after they were forgotten, and so may have filled the caches anew.
	again sync.Map

	mu       sync.Mutex
	revision int64
}

// PurgeForgotten calls purge with the digest of each end user who has been forgotten, by any replica or command, until it succeeds.
func (l *Ledger) PurgeForgotten(ctx context.Context, purge func(ctx context.Context, digest string) error) error {
	p := &l.purges
	p.mu.Lock()
	defer p.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, moveTimeout)
	defer cancel()
	type forgotten struct {
		digest   string
		revision int64
	}
	var due []forgotten
	const query = `SELECT digest, revision FROM forgotten_users WHERE revision > $1 AND high > $2
		UNION SELECT digest, revision FROM forgotten_users WHERE purged = 0 ORDER BY revision`
	err := database.Each(ctx, l.db, query, []any{p.revision, p.since}, func(rows *sql.Rows) error {
		var user forgotten
		err := rows.Scan(&user.digest, &user.revision)
		due = append(due, user)
		return err
	})
	if err != nil {
		return err
	}
	for _, user := range due {
		if err := purge(ctx, user.digest); err != nil {
			return err
		}
		if _, err := l.db.ExecContext(ctx, "UPDATE forgotten_users SET purged = 1 WHERE digest = $1 AND revision = $2", user.digest, user.revision); err != nil {
			return err
		}
		p.revision = max(p.revision, user.revision)
	}
	for key := range p.again.Range {
		p.again.Delete(key)
		digest, _ := key.(string)
		if err := purge(ctx, digest); err != nil {
			p.again.Store(key, nil)
			return err
		}
	}
	return nil
}
