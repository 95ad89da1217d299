package checkpoint

import (
	"path/filepath"

	"thole/internal/api"
)

// A record is a checkpoint as it is stored.
type record struct {
	api.Checkpoint
	// Before is the tree of the previous checkpoint.
	Before string
	Raw    map[string]string
	// Inner has the files of each submodule, and InnerBefore their trees at the previous checkpoint.
	Inner       map[string]snapshot
	InnerBefore map[string]string
}

func (r record) snapshot() snapshot {
	return snapshot{Tree: r.Tree, Raw: r.Raw, Skipped: r.Skipped, Inner: r.Inner}
}

func (st *Store) records(id api.SessionID) (all []record, err error) {
	err = load(filepath.Join(st.dir(id), "checkpoints"), &all)
	return all, err
}

// Of returns a session's checkpoints, the oldest first.
func (st *Store) Of(id api.SessionID) ([]api.Checkpoint, error) {
	all, err := st.records(id)
	list := make([]api.Checkpoint, len(all))
	for i, r := range all {
		list[i] = r.Checkpoint
		list[i].Files = append([]string{}, r.Files...)
	}
	return list, err
}

// A Turn is the checkpoints around one turn of an agent. End.ID is 0 until the turn has ended.
type Turn struct{ Start, End api.Checkpoint }

// Turns returns a session's turns, the oldest first.
func (st *Store) Turns(id api.SessionID) ([]Turn, error) {
	list, err := st.Of(id)
	var turns []Turn
	at := map[int]int{}
	for _, c := range list {
		if i, begun := at[c.Turn]; begun {
			turns[i].End = c
		} else if c.Kind == api.CheckpointTurnStart {
			at[c.Turn] = len(turns)
			turns = append(turns, Turn{Start: c})
		}
	}
	return turns, err
}
