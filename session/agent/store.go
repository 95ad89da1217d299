package agent

import (
	"context"
	"database/sql"
	"encoding/json"

	"thole/internal/store"
)

// encode returns a value as JSON, for a column of the store. The roster's values have only strings, numbers and times,
// so this cannot fail.
func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// write runs a statement, even if ctx has ended. A failure is only logged, because it must not stop an agent.
func (r *Roster) write(ctx context.Context, purpose, statement string, args ...any) {
	if _, err := r.DB.ExecContext(context.WithoutCancel(ctx), statement, args...); err != nil {
		r.Log.Warn(purpose, "error", err)
	}
}

// A row is a stored value with its key.
type row[K, V any] struct {
	key   K
	value V
}

// readRows runs a query whose columns are a key and a value in JSON. It skips a row whose value cannot be decoded.
func readRows[K, V any](ctx context.Context, db *sql.DB, query string, args ...any) (rows []row[K, V], err error) {
	encoded, err := store.All(ctx, db, func(r *row[K, []byte]) []any { return []any{&r.key, &r.value} }, query, args...)
	for _, each := range encoded {
		var value V
		if json.Unmarshal(each.value, &value) == nil {
			rows = append(rows, row[K, V]{each.key, value})
		}
	}
	return rows, err
}
