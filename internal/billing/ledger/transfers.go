package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"drover/internal/billing"
	"drover/internal/rawjson"
)

// modelDay is the primary key of cost_transfers.
type modelDay struct {
	start           int64
	model, provider string
}

// transfer moves the cost of a call from the model that answered its request to the model that was called.
type transfer struct {
	from, to modelDay
	cost     billing.Money
}

func transfersOf(record rawjson.Value, arrived int64) (all []transfer) {
	dayOf := func(v rawjson.Value) modelDay {
		return modelDay{arrived - arrived%daySeconds, cleanLabel(v.Get("model").String()), cleanLabel(v.Get("provider").String())}
	}
	for _, step := range record.Get("steps").Items() {
		same := func(field string) bool { return string(step.Get(field).Raw()) == string(record.Get(field).Raw()) }
		if !step.Get("provider").Exists() || same("model") && same("provider") {
			continue
		}
		if cost, err := billing.ParseMoney(string(step.Get("cost_usd").Raw())); err == nil && cost != 0 {
			all = append(all, transfer{dayOf(record), dayOf(step), cost})
		}
	}
	return all
}

func (l *Ledger) addTransfers(ctx context.Context, tx *sql.Tx, transfers []transfer) error {
	changes := map[modelDay]billing.Money{}
	for _, t := range transfers {
		changes[t.from] -= t.cost
		changes[t.to] += t.cost
	}
	upsert := l.inserter(tx, "cost_transfers", []string{"start", "model", "provider", "cost"}, "(start, model, provider) DO UPDATE SET cost = cost_transfers.cost + excluded.cost")
	// Writers that lock rows in one order cannot deadlock.
	for _, day := range slices.SortedFunc(maps.Keys(changes), func(a, b modelDay) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.model, b.model), cmp.Compare(a.provider, b.provider))
	}) {
		if _, err := upsert.insert(ctx, []any{day.start, day.model, day.provider, int64(changes[day])}); err != nil {
			return err
		}
	}
	return nil
}

// transferred is what a model's or a provider's spend differs by from its totals.
func (l *Ledger) transferred(ctx context.Context, account billing.Account, since time.Time) (sum billing.Money, err error) {
	if account.Model == "" && account.Provider == "" {
		return 0, nil
	}
	err = l.db.Urgent.QueryRowContext(ctx, `SELECT CAST(COALESCE(SUM(cost), 0) AS BIGINT) FROM cost_transfers
		WHERE start >= $1 AND ($2 = '' OR model = $2) AND ($3 = '' OR provider = $3)`,
		since.Unix(), cleanLabel(account.Model), cleanLabel(account.Provider)).Scan((*int64)(&sum))
	return sum, err
}
