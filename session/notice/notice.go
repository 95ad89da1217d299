// Package notice remembers what the user has done to a session's files, and writes the note that tells an agent of it
// at its next prompt. Each conversation is told once.
package notice

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/locks"
	"thole/internal/paths"
	"thole/internal/secret"
	"thole/internal/text"
)

// These limit what is kept for a session. The oldest entries are dropped first.
const (
	maxActions = 500
	maxReaders = 32
	maxSaved   = 200
)

// Options are what [Notices] needs of the daemon.
type Options struct {
	// Dir gets a file for each session.
	Dir string
	Log *slog.Logger
	// Tree returns the id of a session's files as they are now, and Changed the paths that differ between two such ids.
	Tree    func(context.Context, api.Session) (string, error)
	Changed func(ctx context.Context, s api.Session, from, to string) ([]string, error)
	// Secret reports whether any of the paths is a secret file.
	Secret func(paths ...string) bool
	Masker func(api.Session) *secret.Masker
}

// Notices keeps a journal for each session.
type Notices struct {
	Options
	// updating serialises the changes to a session's journal.
	updating locks.Set[api.SessionID]
}

// A Hunk is a change that the user has undone.
type Hunk struct {
	// Path is relative to the session's directory.
	Path string `json:"path"`
	// Line is 0 for all the changes in the file.
	Line int `json:"line,omitzero"`
	// Text is the first changed line. It may be empty.
	Text string `json:"text,omitempty"`
}

// An action is one thing that the user did: an undo, the reversal of one, or a restore.
type action struct {
	Number int   `json:"number"`
	Hunk   *Hunk `json:"hunk,omitempty"`
	Redone bool  `json:"redone,omitzero"`
	// Checkpoint is the checkpoint that was restored, and Files are the files that the restore changed.
	Checkpoint string   `json:"checkpoint,omitempty"`
	Files      []string `json:"files,omitempty"`
}

// A reader is a conversation that has had a turn in the session.
type reader struct {
	Conversation string `json:"conversation"`
	// Told is the number of the last action that it knows of.
	Told int `json:"told"`
	// Tree identifies the files as they were at the end of its last turn. It is empty during a turn, and after a turn
	// whose end was not reported.
	Tree string `json:"tree,omitempty"`
	// Saved has the absolute paths of the files that the user has saved in an editor while there was no Tree.
	Saved []string `json:"saved,omitempty"`
	// Shared says that another conversation has worked since then.
	Shared bool `json:"shared,omitzero"`
}

type journal struct {
	Actions []action `json:"deeds"`
	// Last is the number of the newest action, and Told that of the newest that any conversation knows of.
	Last    int      `json:"last"`
	Told    int      `json:"told"`
	Readers []reader `json:"readers"`
}

func (j *journal) add(a action) {
	j.Last++
	a.Number = j.Last
	j.Actions = append(j.Actions[max(len(j.Actions)+1-maxActions, 0):], a)
}

// visit returns the reader for a conversation that begins or ends a turn. A new reader is told only of the actions that
// no other conversation has been told of.
func (j *journal) visit(conversation string) *reader {
	r := reader{Conversation: conversation, Told: j.Told}
	if i := slices.IndexFunc(j.Readers, func(r reader) bool { return r.Conversation == conversation }); i >= 0 {
		r = j.Readers[i]
		j.Readers = slices.Delete(j.Readers, i, i+1)
	}
	for i := range j.Readers {
		j.Readers[i].Shared = true
	}
	j.Readers = append(j.Readers[max(len(j.Readers)+1-maxReaders, 0):], r)
	return &j.Readers[len(j.Readers)-1]
}

// Undone records that the user has undone hunks.
func (n *Notices) Undone(id api.SessionID, hunks ...Hunk) {
	n.update(id, func(j *journal) {
		for _, h := range hunks {
			// A value that is cut short could not be masked later, so a long line is not quoted at all.
			if len(h.Text) > maxQuote || n.Secret(h.Path) {
				h.Text = ""
			}
			j.add(action{Hunk: &h})
		}
	})
}

// Redone records that the user has put back hunks that were undone. If no agent has been told of the undo yet, the two
// cancel out.
func (n *Notices) Redone(id api.SessionID, hunks ...Hunk) {
	n.update(id, func(j *journal) {
		for _, h := range hunks {
			i := slices.IndexFunc(j.Actions, func(a action) bool {
				return a.Number > j.Told && a.Hunk != nil && !a.Redone && a.Hunk.Path == h.Path && a.Hunk.Line == h.Line
			})
			if i >= 0 {
				j.Actions = slices.Delete(j.Actions, i, i+1)
			} else {
				j.add(action{Hunk: &Hunk{Path: h.Path, Line: h.Line}, Redone: true})
			}
		}
	})
}

// Restored records that a checkpoint was restored. paths are those that were asked for, or nil for all, and changed are
// the files that the restore wrote or removed.
func (n *Notices) Restored(id api.SessionID, checkpoint string, paths, changed []string) {
	if len(changed) == 0 {
		return
	}
	if len(paths) > 0 {
		checkpoint += ", in part"
	}
	n.update(id, func(j *journal) { j.add(action{Checkpoint: checkpoint, Files: changed}) })
}

// Saved records that the user has saved a file in an editor. During a turn, only this record distinguishes the user's
// changes from the agent's. The same holds after a turn whose end was not reported.
func (n *Notices) Saved(id api.SessionID, path string) {
	if !files.Exists(n.path(id)) { // No agent has had a turn.
		return
	}
	n.update(id, func(j *journal) {
		for i, r := range j.Readers {
			if r.Tree == "" && !slices.Contains(r.Saved, path) {
				j.Readers[i].Saved = append(r.Saved[max(len(r.Saved)+1-maxSaved, 0):], path)
			}
		}
	})
}

// TurnEnded records the files as a conversation has left them. Whatever differs at its next prompt is not its own work.
func (n *Notices) TurnEnded(ctx context.Context, s api.Session, conversation string) {
	tree, _ := n.Tree(ctx, s) // A folder without git has no tree, and then no changes are reported.
	n.update(s.ID, func(j *journal) {
		r := j.visit(conversation)
		r.Tree, r.Shared = tree, false
	})
}

// Take returns the note for a conversation that begins a turn, or "" if there is nothing to tell. If ctx ends first, the
// note leaves out the files that were changed between the turns.
func (n *Notices) Take(ctx context.Context, s api.Session, conversation string) string {
	var was reader
	var news []action
	n.update(s.ID, func(j *journal) {
		r := j.visit(conversation)
		was = *r
		news = slices.DeleteFunc(slices.Clone(j.Actions), func(a action) bool { return a.Number <= was.Told })
		r.Told, r.Tree, r.Saved, j.Told = j.Last, "", nil, j.Last
		// A conversation that has not ended its turn may still be editing.
		was.Shared = was.Shared || slices.ContainsFunc(j.Readers, func(other reader) bool { return other.Tree == "" && other.Conversation != conversation })
	})
	changed := n.changedSince(ctx, s, was.Tree)
	for _, path := range was.Saved {
		if name, inside := paths.Relative(s.Dir, path); inside && !slices.Contains(changed, name) {
			changed = append(changed, name)
		}
	}
	if len(news) == 0 && len(changed) == 0 {
		return ""
	}
	masker := n.Masker(s)
	return text.Lines(masker.Text(write(news, changed, was.Shared, masker.Text)))
}

func (n *Notices) changedSince(ctx context.Context, s api.Session, earlier string) (changed []string) {
	if earlier == "" {
		return nil
	}
	now, err := n.Tree(ctx, s)
	if err == nil && now != earlier {
		changed, err = n.Changed(ctx, s, earlier, now)
	}
	if err != nil {
		n.Log.Info("finding the files that changed between two turns", "session", s.ID, "error", err)
	}
	return changed
}

// Forget drops the journal of a session that has closed.
func (n *Notices) Forget(id api.SessionID) {
	_ = os.Remove(n.path(id)) // Most sessions have none.
}

func (n *Notices) path(id api.SessionID) string { return filepath.Join(n.Dir, fmt.Sprint(int64(id))) }

// update changes a session's journal. An unreadable journal is replaced by an empty one, because it must not make a
// prompt or an undo fail.
func (n *Notices) update(id api.SessionID, change func(*journal)) {
	unlock, _ := n.updating.Lock(context.Background(), id) // Only the end of its context can fail it.
	defer unlock()
	var j journal
	data, err := os.ReadFile(n.path(id))
	if err == nil {
		err = json.Unmarshal(data, &j)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		n.Log.Warn("reading the notes for an agent", "session", id, "error", err)
		j = journal{}
	}
	change(&j)
	data, _ = json.Marshal(j) // Strings and numbers always encode.
	if err := files.Replace(n.path(id), data, 0o600); err != nil {
		n.Log.Warn("keeping the notes for an agent", "session", id, "error", err)
	}
}
