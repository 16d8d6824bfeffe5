package watch

import (
	"context"
	"database/sql"
	"time"

	"drover/internal/cache"
	"drover/internal/database"
	"drover/internal/redisconn"
)

// Register holds the ids of the alerts that stand, beyond the life of one process.
type Register interface {
	// Enter reports whether the id is new.
	Enter(ctx context.Context, id string, life time.Duration) (first bool, err error)
	// Remove reports whether the id was there.
	Remove(ctx context.Context, id string) (removed bool, err error)
}

// InRedis is the register of replicas, which need not share a database.
type InRedis struct{ Store *cache.Redis }

const keyPrefix = redisconn.Prefix + "alerts:v1:"

// Enter implements Register.
func (r InRedis) Enter(ctx context.Context, id string, life time.Duration) (bool, error) {
	earlier, err := r.Store.Add(ctx, keyPrefix+id, []byte("1"), life)
	return earlier == nil, err
}

// Remove implements Register.
func (r InRedis) Remove(ctx context.Context, id string) (bool, error) {
	removed, err := r.Store.Delete(ctx, keyPrefix+id)
	return removed > 0, err
}

// InDatabase is the register of a gateway without Redis.
type InDatabase struct{ DB *database.DB }

// Enter implements Register.
func (r InDatabase) Enter(ctx context.Context, id string, life time.Duration) (first bool, err error) {
	err = r.DB.Transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "DELETE FROM raised_alerts WHERE expires < $1", time.Now().Unix()); err != nil {
			return err
		}
		first, err = changed(tx.ExecContext(ctx, "INSERT INTO raised_alerts (id, expires) VALUES ($1, $2) ON CONFLICT DO NOTHING", id, time.Now().Add(life).Unix()))
		return err
	})
	return first, err
}

// Remove implements Register.
func (r InDatabase) Remove(ctx context.Context, id string) (removed bool, err error) {
	err = r.DB.Transact(ctx, func(tx *sql.Tx) error {
		removed, err = changed(tx.ExecContext(ctx, "DELETE FROM raised_alerts WHERE id = $1", id))
		return err
	})
	return removed, err
}

func changed(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}
