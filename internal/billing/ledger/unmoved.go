package ledger

import (
	"maps"
	"sync"

	"drover/internal/billing"
)

// unmoved knows which accounts have spend that is still in the spool, so that
// reading one account's spend need not wait for a backlog of the others'.
type unmoved struct {
	mu sync.Mutex
	// flushes counts those that have begun, and accounts holds that count at each account's latest record.
	flushes  uint64
	accounts map[billing.Account]uint64
	// known is set once all that an earlier process left has been moved.
	known bool
}

// add must follow the record's append, so that a flush which misses the record does not clear its accounts.
func (u *unmoved) add(r *billing.Record) {
	if r.Cost.Amount == 0 {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.accounts == nil {
		u.accounts = map[billing.Account]uint64{}
	}
	u.accounts[billing.Account{Key: r.Key}] = u.flushes
	if r.Team != "" {
		u.accounts[billing.Account{Team: r.Team}] = u.flushes
	}
	if r.Run != nil { // A run is asked for by any of its names.
		for _, name := range append([]string{r.Run.ID, r.Run.Session}, r.ReplyNames...) {
			u.accounts[billing.Account{Key: r.Key, Run: name}] = u.flushes
		}
	}
	if r.User != "" {
		u.accounts[billing.Account{Key: r.Key, User: r.User}] = u.flushes
	}
}

// beginFlush returns what to call once the flush has succeeded.
func (u *unmoved) beginFlush() (done func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.flushes++
	flush := u.flushes
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		maps.DeleteFunc(u.accounts, func(_ billing.Account, at uint64) bool { return at < flush })
		u.known = true
	}
}

func (u *unmoved) has(account billing.Account) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	_, found := u.accounts[account]
	if account.Key == "" && account.Team == "" { // Anybody's request may have spent from it.
		found = len(u.accounts) > 0
	}
	return found || !u.known
}
