package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/content"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/locks"
)

// Options are what [Reviews] need from other packages.
type Options struct {
	Comments *Comments
	Trusted  func(context.Context, api.Session) bool
	// Changed, Base and At ask git for a folder's changes, its base commit, and a file of a commit.
	Changed func(ctx context.Context, dir string, trusted bool) (api.Changes, error)
	Base    func(ctx context.Context, dir string) (string, error)
	At      func(ctx context.Context, dir, commit, name string, trusted bool) (content.File, error)
	// Secret reports whether any of the paths is that of a secret file.
	Secret      func(paths ...string) bool
	Buffers     func(ctx context.Context, dir string) api.Buffers
	Checkpoints Checkpoints
	// Undone is told of each undo, and of each that is taken back. It may be nil.
	Undone func(api.Session, []api.UndoneHunk)
}

// Reviews compares sessions' files with what came before, and keeps or undoes the differences.
//
// The new side of a diff is always the file on disk. To show one turn, the old side is that file with the turn's
// changes taken out. So an undo needs no merge.
type Reviews struct {
	Options
	// deciding makes a keep or an undo in a session one step.
	deciding locks.Set[api.SessionID]
}

// A comparison holds what one call needs to compare a session's files in one scope.
type comparison struct {
	*Reviews
	ctx     context.Context
	session api.Session
	scope   api.ReviewScope
	trusted bool
	base    string
	ledger  *ledger
	// turn has the files that the turn changed, if the scope is a turn.
	turn git.Diff
}

// open begins a comparison. An empty base is looked up.
func (r *Reviews) open(ctx context.Context, s api.Session, scope api.ReviewScope, base string) (c *comparison, err error) {
	c = &comparison{Reviews: r, ctx: ctx, session: s, scope: scope, base: base, trusted: r.Trusted(ctx, s)}
	c.ledger, err = readLedger(r.Comments.ledgerDir(s.ID))
	if err == nil && base == "" {
		c.base, err = r.Base(ctx, s.Dir)
	}
	if err == nil && c.isTurn() {
		c.turn, err = c.loadTurn()
	}
	return c, err
}

func (c *comparison) isTurn() bool { return c.scope != "" && c.scope != api.Unreviewed }

// now reads a file from the disk. As for git, there is no file behind a link to a folder.
func (c *comparison) now(path string) (content.File, error) {
	if files.Obstacle(c.session.Dir, path) != "" {
		return content.File{}, nil
	}
	return content.Read(c.session.Dir, path)
}

func (c *comparison) at(commit string, f api.ChangedFile) (content.File, error) {
	return c.At(c.ctx, c.session.Dir, commit, cmp.Or(f.OldPath, f.Path), c.trusted)
}

// stamp changes whenever a file or the base does.
func (c *comparison) stamp(path string) string {
	return fmt.Sprintf("%.10s %s", c.base, c.fileStamp(path))
}

func (c *comparison) fileStamp(path string) string {
	info, err := os.Lstat(filepath.Join(c.session.Dir, path))
	if err != nil {
		return "none"
	}
	return fmt.Sprintf("%x-%x-%x", info.Size(), info.ModTime().UnixNano(), uint32(info.Mode()))
}

// old returns the old side of a file.
func (c *comparison) old(f api.ChangedFile) (content.File, error) {
	switch c.scope {
	case "":
		return c.at(c.base, f)
	case api.Unreviewed:
		return c.reviewed(f)
	}
	return c.withoutTurn(f.Path, toWins)
}

// reviewed returns a file as far as the user has kept it. What a merge or a rebase has brought since counts as reviewed.
func (c *comparison) reviewed(f api.ChangedFile) (content.File, error) {
	k, ok := c.ledger.Kept[f.Path]
	if !ok || k.Stamp != "" {
		return c.at(c.base, f)
	}
	if now, err := c.now(f.Path); err == nil && versionOf(now) == k.version {
		return now, nil
	}
	seen, err := c.ledger.load(k.version)
	if errors.Is(err, fs.ErrNotExist) { // Only the sum of a binary or secret file is stored.
		return c.at(c.base, f)
	}
	if err != nil || k.Base == c.base {
		return seen, err
	}
	base, err := c.at(c.base, f)
	earlier, earlierErr := c.at(k.Base, f)
	if earlierErr == nil { // Git may have pruned a commit that was rebased away.
		seen, _ = carryContent(earlier, base, seen, toWins)
	}
	return seen, err
}

// carryContent is [carry] for files of any kind.
func carryContent(from, to, onto content.File, conflicts winner) (result content.File, clean bool) {
	switch {
	case from.Equal(to):
		return onto, true
	case from.Equal(onto) || to.Equal(onto):
		return to, true
	case onto.Mode == "" || !divisible(from, to, onto):
		if conflicts == toWins {
			return to, false
		}
		return onto, false
	}
	result.Mode = onto.Mode
	if from.Mode != to.Mode {
		result.Mode = cmp.Or(to.Mode, onto.Mode)
	}
	result.Data, clean = carry(from.Data, to.Data, onto.Data, conflicts)
	if to.Mode == "" && len(linesOf(result.Data)) == 0 {
		return to, clean
	}
	return result, clean
}

// divisible reports whether the versions can be taken apart into hunks.
func divisible(versions ...content.File) bool {
	return !slices.ContainsFunc(versions, func(c content.File) bool { return !c.HasLines() || c.Mode == content.ModeLink })
}

// recount describes a file by its two sides. differs is false if they are the same.
func (c *comparison) recount(f api.ChangedFile, side func(api.ChangedFile) (content.File, error)) (counted api.ChangedFile, differs bool, err error) {
	now, err := c.now(f.Path)
	var old content.File
	if err == nil {
		old, err = side(f)
	}
	if errors.Is(err, content.ErrUnfit) {
		f.Status, f.Binary = cmp.Or(f.Status, "modified"), true
		return f, c.isTurn() || c.ledger.Kept[f.Path].Stamp != c.fileStamp(f.Path), nil
	}
	if err != nil || old.Equal(now) {
		return f, false, err
	}
	f.Status, f.Added, f.Removed, f.Binary = "modified", 0, 0, !old.HasLines() || !now.HasLines()
	if old.Mode == "" {
		f.Status = "added"
	} else if now.Mode == "" {
		f.Status = "deleted"
	}
	if !f.Binary {
		for _, h := range compare(linesOf(old.Data), linesOf(now.Data)) {
			f.Added, f.Removed = f.Added+h.new.end-h.new.start, f.Removed+h.old.end-h.old.start
		}
	}
	return f, true, nil
}

// unreviewed narrows the session's changed files to those that differ from what was kept. A file that was kept and
// has since gone back to the base is among them.
func (c *comparison) unreviewed(all []api.ChangedFile) ([]api.ChangedFile, error) {
	listed, withEntry := []api.ChangedFile{}, map[string]api.ChangedFile{}
	for path := range c.ledger.Kept {
		withEntry[path] = api.ChangedFile{Path: path}
	}
	for _, f := range all {
		if _, ok := withEntry[f.Path]; ok {
			withEntry[f.Path] = f
		} else {
			listed = append(listed, f)
		}
	}
	rest, err := c.differing(slices.Collect(maps.Values(withEntry)), c.reviewed)
	return append(listed, rest...), err
}

func (c *comparison) differing(candidates []api.ChangedFile, side func(api.ChangedFile) (content.File, error)) ([]api.ChangedFile, error) {
	listed := []api.ChangedFile{}
	for _, f := range candidates {
		f, differs, err := c.recount(f, side)
		if err != nil {
			return nil, err
		}
		if differs {
			listed = append(listed, f)
		}
	}
	return listed, nil
}

// Changes is [api.ReviewChanges].
func (r *Reviews) Changes(ctx context.Context, call api.Call, p api.ReviewParams) (api.Changes, error) {
	return r.changes(ctx, call.Session, p.Scope)
}

// Of returns the changes of the whole session.
func (r *Reviews) Of(ctx context.Context, s api.Session) (api.Changes, error) {
	return r.changes(ctx, s, "")
}

func (r *Reviews) changes(ctx context.Context, s api.Session, scope api.ReviewScope) (api.Changes, error) {
	changes, err := r.Changed(ctx, s.Dir, r.Trusted(ctx, s))
	if err != nil || changes.Base == "" {
		return changes, err
	}
	c, err := r.open(ctx, s, scope, changes.Base)
	if err != nil {
		return changes, err
	}
	pending, err := c.unreviewed(changes.Files)
	if err != nil {
		return changes, err
	}
	changes.Unreviewed = len(pending) + changes.Omitted
	if scope == api.Unreviewed {
		changes.Files = pending
	} else if c.isTurn() {
		var ofTurn []api.ChangedFile
		for path := range c.turn {
			ofTurn = append(ofTurn, api.ChangedFile{Path: path})
		}
		changes.Omitted = 0
		changes.Files, err = c.differing(ofTurn, c.old)
	}
	isPending := map[string]bool{}
	for _, f := range pending {
		isPending[f.Path] = true
	}
	slices.SortStableFunc(changes.Files, func(a, b api.ChangedFile) int { return strings.Compare(a.Path, b.Path) })
	changes.Added, changes.Removed = 0, 0
	for i, f := range changes.Files {
		changes.Files[i].Stamp, changes.Files[i].Reviewed = c.stamp(f.Path), !isPending[f.Path]
		changes.Added, changes.Removed = changes.Added+f.Added, changes.Removed+f.Removed
	}
	return changes, err
}

// Text is [api.ReviewText].
func (r *Reviews) Text(ctx context.Context, call api.Call, p api.ReviewTextParams) (api.BaseText, error) {
	return r.oldText(ctx, call.Session, p)
}

func (r *Reviews) oldText(ctx context.Context, s api.Session, p api.ReviewTextParams) (api.BaseText, error) {
	f, err := fileIn(s, p.Path, p.OldPath)
	if err != nil {
		return api.BaseText{}, err
	}
	c, err := r.open(ctx, s, p.Scope, "")
	if err != nil {
		return api.BaseText{}, err
	}
	old, err := c.old(f)
	text := old.Text()
	if errors.Is(err, content.ErrUnfit) {
		text, err = api.BaseText{Exists: true, Binary: true}, nil
	}
	text.Base = c.base
	return text, err
}

// fileIn makes a file's names relative to the session's directory, and refuses one that leads out of it.
func fileIn(s api.Session, path, oldPath string) (f api.ChangedFile, err error) {
	f.Path, err = content.PathIn(s, path)
	if err == nil && oldPath != "" && oldPath != path {
		f.OldPath, err = content.PathIn(s, oldPath)
	}
	return f, err
}
