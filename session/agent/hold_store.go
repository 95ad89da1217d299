package agent

import (
	"context"
	"encoding/json"
	"reflect"
	"time"

	"thole/internal/proc"
	"thole/internal/store"
)

// conversationLife is how long the hold of a conversation outlasts its last call.
const conversationLife = 90 * 24 * time.Hour

// A holdKey names an agent by its process or by its conversation.
type holdKey struct {
	PID          int    `json:",omitempty"`
	Started      uint64 `json:",omitempty"`
	Agent        string `json:",omitempty"`
	Conversation string `json:",omitempty"`
}

func processKey(p proc.Process) holdKey { return holdKey{PID: p.PID, Started: p.Started} }

func (a actor) conversationKey() holdKey { return holdKey{Agent: a.Name, Conversation: a.conversation} }

// keys returns the names under which the agent's hold is kept. It may have none.
func (a actor) keys() (keys []holdKey) {
	if a.process.PID != 0 {
		keys = append(keys, processKey(a.process))
	}
	if a.conversation != "" {
		keys = append(keys, a.conversationKey())
	}
	return keys
}

func (k holdKey) expired(h hold) bool {
	if k.PID == 0 {
		return time.Since(h.Used) > conversationLife
	}
	process, err := proc.Get(k.PID)
	return err != nil || process.Started != k.Started
}

func (r *Roster) loadHolds(ctx context.Context) error {
	type row struct {
		key  holdKey
		hold hold
	}
	rows, err := store.All(ctx, r.DB, func(r *row) []any { return []any{store.JSON(&r.key), store.JSON(&r.hold)} }, `SELECT agent, hold FROM holds`)
	r.holds = map[holdKey]hold{}
	for _, row := range rows {
		r.holds[row.key] = row.hold
	}
	r.pruneHoldsLocked()
	return err
}

// saveHoldLocked keeps an agent's hold. It writes to the store only when something has changed. If the
// store fails, the hold lasts as long as the daemon.
func (r *Roster) saveHoldLocked(a actor, h hold) {
	if time.Since(h.Used) > 24*time.Hour {
		h.Used = time.Now()
	}
	for _, key := range a.keys() {
		was, known := r.holds[key]
		if !known {
			r.pruneHoldsLocked()
		} else if reflect.DeepEqual(was, h) {
			continue
		}
		r.holds[key] = h
		r.writeHolds(`INSERT OR REPLACE INTO holds VALUES (?, ?)`, key, h)
	}
}

func (r *Roster) pruneHoldsLocked() {
	for key, h := range r.holds {
		if key.expired(h) {
			delete(r.holds, key)
			r.writeHolds(`DELETE FROM holds WHERE agent = ?`, key)
		}
	}
}

// writeHolds runs a statement whose arguments are the values as JSON.
func (r *Roster) writeHolds(statement string, values ...any) {
	for i, value := range values {
		data, _ := json.Marshal(value) // It is made of strings, numbers and times.
		values[i] = string(data)
	}
	if _, err := r.DB.ExecContext(context.WithoutCancel(r.ctx), statement, values...); err != nil {
		r.Log.Warn("recording an agent's session", "error", err)
	}
}
