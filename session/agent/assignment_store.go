package agent

import (
	"context"
	"reflect"
	"time"

	"thole/internal/proc"
	"thole/internal/store"
)

// conversationLife is how long a conversation's assignment is kept after the conversation's last call.
const conversationLife = 90 * 24 * time.Hour

// An assignmentKey names an agent by its process or by its conversation.
type assignmentKey struct {
	PID          int    `json:",omitempty"`
	Started      uint64 `json:",omitempty"`
	Agent        string `json:",omitempty"`
	Conversation string `json:",omitempty"`
}

func processKey(p proc.Process) assignmentKey { return assignmentKey{PID: p.PID, Started: p.Started} }

func (a actor) conversationKey() assignmentKey {
	return assignmentKey{Agent: a.Name, Conversation: a.conversation}
}

// keys returns the keys under which the agent's assignment is stored. There may be none.
func (a actor) keys() (keys []assignmentKey) {
	if a.process.PID != 0 {
		keys = append(keys, processKey(a.process))
	}
	if a.conversation != "" {
		keys = append(keys, a.conversationKey())
	}
	return keys
}

func (k assignmentKey) expired(asg assignment) bool {
	if k.PID == 0 {
		return time.Since(asg.Used) > conversationLife
	}
	process, err := proc.Get(k.PID)
	return err != nil || process.Started != k.Started
}

func (r *Roster) loadAssignments(ctx context.Context) error {
	rows, err := store.All(ctx, r.DB, func(r *row[assignmentKey, assignment]) []any { return []any{store.JSON(&r.key), store.JSON(&r.value)} },
		`SELECT agent, hold FROM holds`)
	r.assignments = map[assignmentKey]assignment{}
	for _, row := range rows {
		r.assignments[row.key] = row.value
	}
	r.pruneAssignmentsLocked()
	return err
}

// saveAssignmentLocked stores an agent's assignment. It writes to the database only when something has changed. If the
// write fails, the assignment lasts only until the daemon stops.
func (r *Roster) saveAssignmentLocked(a actor, asg assignment) {
	if time.Since(asg.Used) > 24*time.Hour {
		asg.Used = time.Now()
	}
	for _, key := range a.keys() {
		was, known := r.assignments[key]
		if !known {
			r.pruneAssignmentsLocked()
		} else if reflect.DeepEqual(was, asg) {
			continue
		}
		r.assignments[key] = asg
		r.write(r.ctx, "recording an agent's session", `INSERT OR REPLACE INTO holds VALUES (?, ?)`, encode(key), encode(asg))
	}
}

func (r *Roster) pruneAssignmentsLocked() {
	for key, asg := range r.assignments {
		if key.expired(asg) {
			delete(r.assignments, key)
			r.write(r.ctx, "forgetting an agent's session", `DELETE FROM holds WHERE agent = ?`, encode(key))
		}
	}
}
