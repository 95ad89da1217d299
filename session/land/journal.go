package land

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/locks"
)

// recoveryLimit is how long a new daemon waits for a git command that the last one left running, and then for the
// last steps of a landing.
const recoveryLimit = 10 * time.Second

// A record is what the next daemon needs to undo or finish an operation.
type record struct {
	// Mark starts each reflog entry that the operation writes.
	Mark   string
	Caller api.Caller
	// Branch and Head are what the session had checked out.
	Branch, Head string
	// Staged is the tree of the index, and Work a commit of the files. Both are empty without uncommitted work.
	Staged, Work string
	Intended     []string
	// Onto is the commit that the work is put on.
	Onto string
	// Run is the check that was started last.
	Run api.RunID
	// Result is the session's new commit. A sync sets it, with Restaged, once nothing can conflict any more.
	Result, Restaged string
	// Target is set when a landing is about to move it to Result.
	Target     *target
	Keep, Push bool
	// Submodules says that the target's checkout gets another commit for a submodule.
	Submodules bool
}

// A journal keeps the record of one operation on disk. It needs to outlive the daemon, not the machine.
type journal struct {
	record
	dir string
	// output gets what git prints. Git inherits the file's lock, so the next daemon can tell whether git still runs.
	output *os.File
}

func (l *Landings) journalDir(id api.SessionID) string {
	return filepath.Join(l.opts.Dir, strconv.FormatInt(int64(id), 10))
}

// begin starts the journal of an operation in r.
func (l *Landings) begin(call api.Call, r *repo, head, onto string) error {
	j := &journal{dir: l.journalDir(call.Session.ID), record: record{
		Mark: "thole " + strconv.FormatInt(time.Now().UnixNano(), 36), Caller: call.Caller, Branch: r.HeadRef(), Head: head, Onto: onto,
	}}
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return err
	}
	if err := j.openOutput(); err != nil {
		return err
	}
	locks.TryFile(j.output)
	if err := j.save(); err != nil {
		j.end()
		return err
	}
	r.journal = j
	return nil
}

func (j *journal) openOutput() (err error) {
	j.output, err = os.OpenFile(filepath.Join(j.dir, "output"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	return err
}

func (j *journal) save() error {
	data, err := json.Marshal(j.record)
	if err != nil {
		return err
	}
	return files.Replace(filepath.Join(j.dir, "record.json"), data, 0o600)
}

func (j *journal) end() {
	j.output.Close()
	_ = os.RemoveAll(j.dir) // A record that stays is settled again, which changes nothing.
}

// stageWork records the uncommitted work, and stages the changes to tracked files and the given new files.
func (r repo) stageWork(ctx context.Context, s git.Status, newFiles []string) (err error) {
	j := r.journal
	j.Intended = s.Intended
	j.Staged, err = r.run(ctx, "write-tree")
	if err != nil {
		return err
	}
	if err := j.save(); err != nil {
		return err
	}
	if err := cmp.Or(r.change(ctx, "add", "--update"), r.add(ctx, newFiles)); err != nil {
		return err
	}
	tree, err := r.run(ctx, "write-tree")
	if err != nil {
		return err
	}
	j.Work, err = r.snapshot(ctx, tree, j.Head)
	if err != nil {
		return err
	}
	return j.save()
}

// untouched reports whether nobody but the operation has moved HEAD since it began.
func (r repo) untouched(ctx context.Context) bool {
	j := r.journal
	if r.HeadRef() == j.Branch && r.Commit(ctx) == j.Head {
		return true
	}
	last, _ := r.run(ctx, "log", "--walk-reflogs", "--no-show-signature", "-1", "--format=%gs", "HEAD", "--") // Without an entry, HEAD counts as moved.
	return strings.HasPrefix(last, j.Mark)
}

// rollBack puts the session's branch, index and files back. It keeps the edits that were made meanwhile, and fails
// rather than overwrite one. It can be repeated after a crash.
func (r repo) rollBack(ctx context.Context) error {
	ctx, j := context.WithoutCancel(ctx), r.journal
	if !r.untouched(ctx) {
		return errors.New("it has new commits or another branch now")
	}
	var err error
	if files.Exists(r.GitDir, "rebase-merge") {
		err = r.change(ctx, "rebase", "--abort")
	} else if r.mergeHead(ctx) == j.Onto {
		err = r.change(ctx, "merge", "--abort")
	}
	if err != nil {
		return err
	}
	// Until Work is recorded, only the index can have changed.
	if j.Staged == "" || j.Work != "" {
		if err := r.moveFiles(ctx, cmp.Or(j.Work, j.Head)); err != nil {
			return err
		}
	}
	if j.Staged == "" {
		return nil
	}
	return r.uncommit(ctx, j.Head, j.Staged)
}

// moveFiles moves HEAD, the index and the files to a commit.
func (r repo) moveFiles(ctx context.Context, commit string) error {
	if r.Commit(ctx) != commit {
		// Git takes a file for edited if only its time has changed. Real edits make the refresh fail, which is fine.
		_ = r.change(ctx, "update-index", "-q", "--refresh")
		if err := r.change(ctx, "reset", "--quiet", "--keep", commit); err != nil {
			return err
		}
	}
	return r.updateSubmodules(ctx)
}

// uncommit moves HEAD to the commit head, and sets the index to the tree staged. The files stay as they are.
func (r repo) uncommit(ctx context.Context, head, staged string) error {
	if err := r.change(ctx, "reset", "--quiet", "--soft", head); err != nil {
		return err
	}
	if err := r.change(ctx, "reset", "--quiet", staged, "--", "."); err != nil {
		return err
	}
	_ = r.add(ctx, r.journal.Intended, "--intent-to-add", "--force") // It fails for a file that has been deleted since.
	return nil
}

// abandon rolls an operation back and ends its journal. It returns an error that says what stays changed, or nil.
func (r repo) abandon(ctx context.Context) error {
	j := r.journal
	defer j.end()
	err := r.rollBack(ctx)
	if err == nil {
		return nil
	}
	return fmt.Errorf("the session was not put back as it was: %w\n%s", err, j.origin())
}

// origin says where the session's state from before the operation is.
func (j *journal) origin() string {
	origin := "The session's last commit was " + short(j.Head)
	if j.Work != "" {
		origin += ", and the commit " + short(j.Work) + " has its uncommitted work"
	}
	return origin
}

// Recover undoes the syncs and landings that a crash interrupted, or finishes those that had come far enough.
func (l *Landings) Recover(ctx context.Context) {
	entries, _ := os.ReadDir(l.opts.Dir) // The folder comes with the first operation.
	for _, entry := range entries {
		id, err := strconv.ParseInt(entry.Name(), 10, 64)
		if err == nil {
			err = l.recoverSession(ctx, api.SessionID(id))
		}
		if err != nil {
			l.opts.Log.Error("an interrupted landing is not settled", "session", entry.Name(), "error", err)
		}
	}
}

func (l *Landings) recoverSession(ctx context.Context, id api.SessionID) error {
	j := &journal{dir: l.journalDir(id)}
	data, err := os.ReadFile(filepath.Join(j.dir, "record.json"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s, open := l.opts.Session(id)
	// A record that is missing or empty was never followed by a change that could be undone now.
	if !open || json.Unmarshal(data, &j.record) != nil {
		return os.RemoveAll(j.dir)
	}
	call := api.Call{Caller: j.Caller, Session: s}
	if call.Via == api.ViaCLI {
		call.Via = api.ViaLink // Like a caller on another machine, this one has no environment here.
	}
	r, err := l.repoOf(call)
	if err != nil {
		return err
	}
	if err := j.openOutput(); err != nil {
		return err
	}
	if !locks.AwaitFile(j.output, recoveryLimit) {
		j.output.Close()
		return fmt.Errorf("git or one of its hooks is still running for an interrupted landing of %s; try again when it has ended", s.Name)
	}
	r.journal = j
	l.opts.Notify(s.Name+": an interrupted sync or landing", l.settle(ctx, call, r))
	return nil
}

// settle ends an interrupted operation, and says how.
func (l *Landings) settle(ctx context.Context, call api.Call, r repo) string {
	j := r.journal
	limited, cancel := context.WithTimeout(ctx, recoveryLimit)
	defer cancel()
	switch {
	case j.Target != nil && r.isAncestor(ctx, j.Result, j.Target.Ref):
		return l.finish(limited, call, r, nil).Message
	case j.Restaged != "" && r.untouched(ctx):
		defer j.end()
		if err := r.uncommit(ctx, j.Result, j.Restaged); err != nil {
			return err.Error()
		}
		return "The sync is finished."
	case j.Run != 0:
		l.cancelRun(limited, call, j.Run)
	}
	if r.editedInConflict(ctx) {
		j.end()
		return "It stopped in a conflict, and files have been edited since, so it stays paused. " + j.origin() + "."
	}
	if err := r.abandon(ctx); err != nil {
		l.opts.Log.Error("undoing an interrupted landing", "session", call.Session.Name, "error", err)
		return err.Error()
	}
	return "It was undone, and " + strings.TrimPrefix(cmp.Or(j.Branch, "the session"), git.Heads) + " is as it was."
}

// editedInConflict reports whether someone has written a file since git paused in a conflict. An abort would lose that edit.
func (r repo) editedInConflict(ctx context.Context) bool {
	paused, _ := r.worktrees.PausedIn(ctx, r.Checkout) // If git cannot be run, the abort fails too.
	output, err := r.journal.output.Stat()             // Git's last act was to print the conflict.
	if len(paused) == 0 || err != nil {
		return false
	}
	s, _ := r.status(ctx, false)
	if slices.ContainsFunc(s.Unmerged, func(path string) bool { return r.resolved(ctx, path) }) {
		return true // File times may be too coarse to show it.
	}
	return slices.ContainsFunc(slices.Concat(s.Tracked, s.Unmerged), func(path string) bool {
		info, err := os.Lstat(filepath.Join(r.Top, path))
		return err == nil && info.ModTime().After(output.ModTime())
	})
}
