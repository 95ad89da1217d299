package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"thole/internal/api"
	"thole/internal/content"
	"thole/internal/files"
)

// A choice is a file, or some hunks of it, that the user keeps or undoes.
type choice struct {
	file     api.ChangedFile
	old, now content.File
	// hunks is nil for the whole file.
	hunks []hunk
	// unread says why the sides could not be read whole.
	unread error
}

// An edit is a file that is about to be written.
type edit struct {
	file          api.ChangedFile
	before, after content.File
}

func outdated(path string) error {
	return fmt.Errorf("%q is no longer as it was shown, so nothing was done. Save any edits, look at it again, and then decide", path)
}

// decide runs a keep, an undo or a redo while no other is under way in the session.
func (r *Reviews) decide(ctx context.Context, s api.Session, scope api.ReviewScope, do func(*comparison) (api.Decided, error)) (api.Decided, error) {
	unlock, err := r.deciding.Lock(ctx, s.ID)
	if err != nil {
		return api.Decided{}, err
	}
	defer unlock()
	c, err := r.open(ctx, s, scope, "")
	if err != nil {
		return api.Decided{}, err
	}
	defer r.Comments.bus.Publish(api.Event{Type: api.EventReviewChanged, Session: s.ID})
	return do(c)
}

// choose reads what the user has chosen. It fails unless that is still what the user saw.
func (c *comparison) choose(p api.DecideParams) (choices []choice, count api.Decided, err error) {
	listed := p.Files
	if p.Diff != nil {
		listed = []api.ChangedFile{{Path: p.Diff.Path, OldPath: p.Diff.OldPath}}
	}
	for _, shown := range listed {
		var one choice
		one.file, err = fileIn(c.session, shown.Path, shown.OldPath)
		if err != nil {
			return nil, count, err
		}
		one.file.Status = shown.Status
		one.now, err = c.now(one.file.Path)
		if err == nil {
			one.old, err = c.old(one.file)
		}
		switch {
		case p.Diff == nil && shown.Stamp != c.stamp(one.file.Path):
			err = outdated(one.file.Path)
		case p.Diff == nil && errors.Is(err, content.ErrUnfit):
			one.unread, err = err, nil
		case p.Diff != nil && err == nil:
			err = one.narrow(*p.Diff)
		}
		if err != nil {
			return nil, count, err
		}
		choices, count.Hunks = append(choices, one), count.Hunks+len(one.hunks)
	}
	count.Files = len(choices)
	return choices, count, nil
}

// narrow checks the diff that the user saw, and selects the hunks on its lines.
func (one *choice) narrow(shown api.ShownDiff) error {
	if !one.old.HasLines() || !one.now.HasLines() {
		return fmt.Errorf("%q is not text. Keep or undo it in the list of changes", one.file.Path)
	}
	if !looksLike(one.old.Data, shown.Old) || !looksLike(one.now.Data, shown.New) {
		return outdated(one.file.Path)
	}
	if shown.StartLine == 0 || !divisible(one.old, one.now) {
		return nil
	}
	old, now := linesOf(one.old.Data), linesOf(one.now.Data)
	one.hunks = touched(compare(old, now), span{shown.StartLine - 1, max(shown.StartLine, shown.EndLine)}, shown.Base)
	if len(one.hunks) == 0 {
		return errors.New("there is no change on this line. Put the cursor on one")
	}
	if slices.ContainsFunc(one.hunks, func(h hunk) bool { return h.isCoarse(old, now) }) {
		return fmt.Errorf("%q has too many changes to tell its hunks apart. Keep or undo the whole file", one.file.Path)
	}
	return nil
}

// looksLike reports whether an editor would show data as the text. Editors differ in what they make of line endings,
// and of bytes that are not UTF-8.
func looksLike(data []byte, text string) bool {
	isUTF8 := utf8.Valid(data)
	plain := func(s string) string {
		return strings.TrimRight(strings.Map(func(r rune) rune {
			if r == '\r' || r == '\uFEFF' || !isUTF8 && r >= utf8.RuneSelf {
				return -1
			}
			return r
		}, s), "\n")
	}
	return plain(string(data)) == plain(text)
}

// Keep is [api.ReviewKeep].
func (r *Reviews) Keep(ctx context.Context, call api.Call, p api.DecideParams) (api.Decided, error) {
	return r.decide(ctx, call.Session, p.Scope, func(c *comparison) (api.Decided, error) {
		choices, count, err := c.choose(p)
		if err != nil {
			return count, err
		}
		for _, one := range choices {
			if one.unread != nil { // Without its text, the file is known by its stamp.
				c.ledger.Kept[one.file.Path] = kept{Stamp: c.fileStamp(one.file.Path)}
			} else if err := c.keep(one); err != nil {
				return count, err
			}
		}
		return count, c.ledger.save()
	})
}

func (c *comparison) keep(one choice) error {
	seen := one.now
	if one.hunks != nil || c.isTurn() { // The file may have other changes, which were not shown or not chosen.
		reviewed, err := c.reviewed(one.file)
		if err != nil {
			return err
		}
		seen = accepted(reviewed, one)
	}
	return c.mark(one.file.Path, seen)
}

// accepted returns the reviewed version of a file with a choice added to it.
func accepted(reviewed content.File, one choice) content.File {
	if one.now.Mode == "" || !divisible(reviewed, one.old, one.now) {
		return one.now
	}
	hunks := one.hunks
	if hunks == nil {
		hunks = compare(linesOf(one.old.Data), linesOf(one.now.Data))
	}
	data := accept(reviewed.Data, one.old.Data, one.now.Data, hunks)
	if len(compare(linesOf(data), linesOf(one.now.Data))) == 0 {
		return one.now
	}
	return content.File{Mode: cmp.Or(reviewed.Mode, one.now.Mode), Data: data}
}

// mark records the reviewed version of a file.
func (c *comparison) mark(path string, seen content.File) (err error) {
	k := kept{version: versionOf(seen), Base: c.base}
	if seen.HasLines() && !c.Secret(filepath.Join(c.session.Dir, path)) {
		_, err = c.ledger.store(seen)
	}
	c.ledger.Kept[path] = k
	return err
}

// Undo is [api.ReviewUndo].
func (r *Reviews) Undo(ctx context.Context, call api.Call, p api.DecideParams) (api.Decided, error) {
	buffers := r.Buffers(ctx, call.Session.Dir)
	return r.decide(ctx, call.Session, p.Scope, func(c *comparison) (api.Decided, error) {
		choices, count, err := c.choose(p)
		if err != nil {
			return count, err
		}
		var edits []edit
		var record undo
		for _, one := range choices {
			more, err := c.reversal(one)
			if err != nil {
				return count, err
			}
			edits, record.Hunks = append(edits, more...), append(record.Hunks, one.places()...)
		}
		edits = slices.DeleteFunc(edits, func(e edit) bool { return e.before.Equal(e.after) })
		if len(edits) == 0 {
			return count, errors.New("there is nothing to undo")
		}
		if err := cmp.Or(refuseUnsaved(buffers, edits), c.refuseBlocked(edits)); err != nil {
			return count, err
		}
		for _, e := range edits {
			f, err := c.remember(e)
			if err != nil {
				return count, err
			}
			record.Files = append(record.Files, f)
		}
		// The record is saved first, so that no text is lost if the daemon ends between two files.
		c.ledger.Undos = append(c.ledger.Undos, record)
		if err := c.ledger.save(); err != nil {
			return count, err
		}
		if err := c.write(edits); err != nil {
			return count, err
		}
		c.tell(record.Hunks)
		return count, nil
	})
}

// reversal returns the edits that undo a choice. Undoing a whole file also takes back its rename.
func (c *comparison) reversal(one choice) ([]edit, error) {
	f := one.file
	if one.unread != nil {
		return nil, fmt.Errorf("nothing was undone. Use git for %w", one.unread)
	}
	if f.Status == "deleted" && one.now.Mode != "" && !one.now.Equal(one.old) {
		return nil, fmt.Errorf("nothing was undone, because %q is deleted only for git, which ignores the file that is there now", f.Path)
	}
	if c.isTurn() {
		if err := c.refuseLater(one); err != nil {
			return nil, err
		}
	}
	if one.hunks != nil && one.old.Mode != "" && one.now.Mode != "" {
		return []edit{{f, one.now, content.File{Mode: one.now.Mode, Data: revert(one.old.Data, one.now.Data, one.hunks)}}}, nil
	}
	if _, renameKept := c.ledger.Kept[f.Path]; f.OldPath == "" || c.scope == api.Unreviewed && renameKept {
		return []edit{{f, one.now, one.old}}, nil
	}
	there, err := c.now(f.OldPath)
	if err == nil && there.Mode != "" {
		err = fmt.Errorf("nothing was undone, because there is another file at %q, the old name of %q", f.OldPath, f.Path)
	}
	return []edit{{file: api.ChangedFile{Path: f.OldPath}, after: one.old}, {file: api.ChangedFile{Path: f.Path}, before: one.now}}, err
}

// places returns the line at which each of a choice's hunks will be after the undo.
func (one choice) places() (places []api.UndoneHunk) {
	if one.hunks == nil || one.old.Mode == "" || one.now.Mode == "" {
		return []api.UndoneHunk{{Path: one.file.Path}}
	}
	old, now, shift := linesOf(one.old.Data), linesOf(one.now.Data), 0
	for _, h := range one.hunks {
		changed := slices.Concat(now[h.new.start:h.new.end], old[h.old.start:h.old.end])
		places = append(places, api.UndoneHunk{Path: one.file.Path, Line: h.new.start + shift + 1, Text: strings.TrimSpace(changed[0])})
		shift += (h.old.end - h.old.start) - (h.new.end - h.new.start)
	}
	return places
}

// remember stores what is needed to take an edit back, and marks the edit as reviewed, since it is the user's own.
func (c *comparison) remember(e edit) (f undoneFile, err error) {
	f.Path = e.file.Path
	if k, ok := c.ledger.Kept[f.Path]; ok {
		f.Kept = &k
	}
	if info, err := os.Lstat(filepath.Join(c.session.Dir, f.Path)); err == nil && info.Mode().IsRegular() && e.after.Mode == "" {
		f.Permissions = info.Mode().Perm()
	}
	reviewed, readErr := c.reviewed(e.file)
	before, beforeErr := c.ledger.store(e.before)
	after, afterErr := c.ledger.store(e.after)
	if err := errors.Join(readErr, beforeErr, afterErr); err != nil {
		return f, err
	}
	f.Before, f.After = before, after
	return f, c.mark(f.Path, accepted(reviewed, choice{old: e.before, now: e.after}))
}

func refuseUnsaved(buffers api.Buffers, edits []edit) error {
	if len(buffers.Unchecked) > 0 {
		return fmt.Errorf("nothing was done, because an editor may have unsaved changes: %s", strings.Join(buffers.Unchecked, ", "))
	}
	for _, b := range buffers.Unsaved {
		if slices.ContainsFunc(edits, func(e edit) bool { return e.file.Path == b.Path }) {
			return fmt.Errorf("%q has unsaved changes in an editor, so nothing was done. Save or revert it first", b.Path)
		}
	}
	return nil
}

// refuseBlocked fails if a file's folder is now a link or a file, unless an earlier edit deletes that.
func (c *comparison) refuseBlocked(edits []edit) error {
	for i, e := range edits {
		obstacle := files.Obstacle(c.session.Dir, e.file.Path)
		if obstacle != "" && !slices.ContainsFunc(edits[:i], func(o edit) bool { return o.file.Path == obstacle && o.after.Mode == "" }) {
			return fmt.Errorf("nothing was done, because %q is no longer a folder. Undo or move that first", obstacle)
		}
	}
	return nil
}

// write makes the edits. It looks at each file once more, because an agent may be at work.
func (c *comparison) write(edits []edit) error {
	for i, e := range edits {
		now, err := c.now(e.file.Path)
		if err == nil && !now.Equal(e.before) {
			err = errors.New("it has just changed")
		}
		if err == nil && !now.Equal(e.after) {
			err = content.Write(c.session.Dir, e.file.Path, e.after)
		}
		if err != nil {
			return fmt.Errorf("stopped at %q, after %d of %d files: %w", e.file.Path, i, len(edits), err)
		}
		if e.after.Mode == "" {
			files.RemoveEmptyParents(c.session.Dir, e.file.Path)
		}
	}
	return nil
}

// Redo is [api.ReviewRedo].
func (r *Reviews) Redo(ctx context.Context, call api.Call, _ api.Target) (api.Decided, error) {
	buffers := r.Buffers(ctx, call.Session.Dir)
	return r.decide(ctx, call.Session, "", func(c *comparison) (count api.Decided, _ error) {
		last := len(c.ledger.Undos) - 1
		if last < 0 {
			return count, errors.New("there is no undo to take back")
		}
		record := c.ledger.Undos[last]
		var edits []edit
		for _, f := range slices.Backward(record.Files) {
			before, beforeErr := c.ledger.load(f.Before)
			after, afterErr := c.ledger.load(f.After)
			now, err := c.now(f.Path)
			if errors.Is(err, content.ErrUnfit) && slices.ContainsFunc(edits, func(e edit) bool { return strings.HasPrefix(e.file.Path, f.Path+"/") }) {
				err = nil // The undo made this folder, and it goes with its files.
			}
			if err := errors.Join(beforeErr, afterErr, err); err != nil {
				return count, err
			}
			redone, clean := carryContent(after, before, now, toWins)
			if !clean {
				return count, fmt.Errorf("the same lines of %q have changed since the undo, so nothing was done. The file as it was before the undo is %s",
					f.Path, cmp.Or(c.ledger.pathOf(f.Before), "one that did not exist"))
			}
			edits = append(edits, edit{api.ChangedFile{Path: f.Path}, now, redone})
			delete(c.ledger.Kept, f.Path)
			if f.Kept != nil {
				c.ledger.Kept[f.Path] = *f.Kept
			}
		}
		if err := cmp.Or(refuseUnsaved(buffers, edits), c.refuseBlocked(edits)); err != nil {
			return count, err
		}
		if err := c.write(edits); err != nil {
			return count, err
		}
		for _, f := range record.Files {
			if f.Permissions == 0 {
				continue
			}
			if err := os.Chmod(filepath.Join(c.session.Dir, f.Path), f.Permissions); err != nil {
				return count, err
			}
		}
		for i := range record.Hunks {
			record.Hunks[i].Redone = true
		}
		c.tell(record.Hunks)
		c.ledger.Undos = c.ledger.Undos[:last]
		return api.Decided{Files: len(edits)}, c.ledger.save()
	})
}

func (c *comparison) tell(hunks []api.UndoneHunk) {
	if c.Undone != nil {
		c.Undone(c.session, hunks)
	}
}
