package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/paths"
	"thole/internal/text"
)

// find returns the checkpoint that p names, and p's paths relative to the session.
func (st *Store) find(s api.Session, p api.CheckpointParams) (r record, within []string, err error) {
	all, err := st.records(s.ID)
	if err != nil {
		return r, nil, err
	}
	i := slices.IndexFunc(all, func(r record) bool { return r.ID == p.ID })
	if i < 0 {
		return r, nil, fmt.Errorf("%s has no checkpoint %d; `thole checkpoint list` shows those that it has", s.Name, p.ID)
	}
	for _, path := range p.Paths {
		relative, inside := paths.Relative(s.Dir, paths.Abs(s.Dir, path))
		if !inside {
			return r, nil, api.Errorf(api.CodeUsage, "%s is outside the session's folder, %s", path, s.Dir)
		}
		within = append(within, relative)
	}
	return all[i], within, nil
}

// covers reports whether path is one of the given files, or lies in one of the given folders.
func covers(given []string, path string) bool {
	return slices.ContainsFunc(given, func(g string) bool { return g == "." || g == path || strings.HasPrefix(path, g+"/") })
}

// A plan is what a restore is going to change, and what differs but is left alone, with the reasons.
type plan struct {
	changes git.Diff
	left    map[string]string
}

// The reasons for leaving a path alone.
const (
	leftUnrecorded = "Left alone, because an ignored, secret or skipped file is there, or was at the checkpoint"
	leftMoved      = "Left alone, because the file changed during the restore, or is outside the sparse checkout"
	leftSubmodule  = "These submodules differ from the checkpoint, but a restore does not add one, remove one or change its commit"
)

func (p *plan) leave(path, reason string) {
	if _, planned := p.changes[path]; planned {
		delete(p.changes, path)
		p.left[path] = reason
	}
}

// Restore is [api.CheckpointRestore].
func (st *Store) Restore(ctx context.Context, call api.Call, p api.CheckpointParams) (result api.CheckpointRestored, err error) {
	s := call.Session
	err = st.with(ctx, s, func(f *folder) error {
		r, within, err := st.find(s, p)
		if err != nil {
			return err
		}
		f.rereadRules = true
		now, err := f.whole(ctx)
		if err != nil {
			return err
		}
		source, err := git.OpenBlobs(f.joined(context.WithoutCancel(ctx), "cat-file", "--batch"))
		if err != nil {
			return err
		}
		defer source.Close()
		plan, err := f.plan(ctx, source, now, r, within)
		if err != nil {
			return err
		}
		if err := st.Refuse(ctx, call, slices.Sorted(maps.Keys(plan.changes))); err != nil {
			return err
		}
		// Once begun, a restore goes on even if its caller leaves.
		first := api.Checkpoint{Kind: api.CheckpointBeforeRestore, Prompt: fmt.Sprint("Before restoring checkpoint ", r.ID)}
		undo, err := st.add(context.WithoutCancel(ctx), f, s, first, now)
		if err != nil {
			return err
		}
		result.Undo = undo.ID
		result.Files, err = f.apply(plan, source)
		if err != nil {
			return fmt.Errorf("the restore stopped partway, and `thole checkpoint restore %d` undoes it: %w", undo.ID, err)
		}
		result.Left = slices.Sorted(maps.Keys(plan.left))
		result.Message = summary(r.Checkpoint, undo, len(result.Files), plan.left)
		return nil
	})
	if len(result.Files) > 0 {
		st.Restored(s.ID, strconv.Itoa(p.ID), p.Paths, result.Files)
	}
	return result, err
}

// plan decides what it takes to get from a snapshot to a checkpoint, for all files or those within some paths.
func (f *folder) plan(ctx context.Context, source *git.Blobs, now snapshot, r record, within []string) (*plan, error) {
	changes, err := f.allDifferences(ctx, now, r.snapshot())
	if err != nil {
		return nil, err
	}
	spared, all := slices.Concat(now.Skipped, r.Skipped), slices.Collect(maps.Keys(changes))
	for _, path := range within {
		if !files.Exists(f.Top, path) && !slices.ContainsFunc(all, func(changed string) bool { return covers([]string{path}, changed) }) {
			return nil, fmt.Errorf("%s is neither in checkpoint %d nor in the session", path, r.ID)
		}
	}
	checkouts := parts(now, r.snapshot())
	for _, part := range checkouts {
		ignored, err := f.ignoredThen(ctx, source, checkouts, part, changes)
		if err != nil {
			return nil, err
		}
		spared = append(spared, ignored...)
	}
	// Where only one side has a submodule, the other's files are not comparable with it.
	var submodules []string
	for path, d := range changes {
		if hasSubmodule(d) && (now.Inner[path].Tree == "" || r.Inner[path].Tree == "") {
			submodules = append(submodules, path)
		}
	}
	maps.DeleteFunc(changes, func(path string, _ git.Difference) bool { return within != nil && !covers(within, path) })
	// A sparse checkout's absent files are not copied, so the repository may have dropped them.
	gone, err := f.lacking(ctx, changes)
	if err != nil {
		return nil, err
	}
	p, isSpared := &plan{changes, map[string]string{}}, map[string]bool{}
	for _, path := range slices.Concat(spared, gone) {
		isSpared[path] = true
	}
	for path, d := range changes {
		if hasSubmodule(d) || covers(submodules, path) {
			p.leave(path, leftSubmodule)
		}
		for above := path; above != "."; above = filepath.Dir(above) {
			if isSpared[above] {
				p.leave(path, leftUnrecorded)
			}
		}
		// A secret file that is tracked now may have been there, untracked, at the checkpoint.
		if d.Deleted() && f.secret(filepath.Join(f.Top, path)) {
			p.leave(path, leftUnrecorded)
		}
	}
	// The trees do not show a file that has grown too large since, or a large one that is gone.
	for _, path := range slices.Concat(now.Skipped, r.Skipped) {
		if slices.Contains(now.Skipped, path) != slices.Contains(r.Skipped, path) && (within == nil || covers(within, path)) {
			p.left[path] = cmp.Or(p.left[path], leftUnrecorded)
		}
	}
	return p, nil
}

func hasSubmodule(d git.Difference) bool {
	return d.From.Mode == git.ModeSubmodule || d.To.Mode == git.ModeSubmodule
}

// ignoredThen returns the files of one checkout that the checkpoint lacks because its .gitignore files hid them.
// A restore must not delete those.
func (f *folder) ignoredThen(ctx context.Context, source *git.Blobs, all []part, p part, changes git.Diff) ([]string, error) {
	var toDelete []string
	rulesDiffer := false
	for path, d := range changes {
		rest, inside := strings.CutPrefix(path, p.prefix)
		if !inside || slices.ContainsFunc(all, func(deeper part) bool { return deeper.prefix > p.prefix && strings.HasPrefix(path, deeper.prefix) }) {
			continue
		}
		rulesDiffer = rulesDiffer || filepath.Base(path) == ".gitignore"
		if d.Deleted() {
			toDelete = append(toDelete, rest)
		}
	}
	if !rulesDiffer || toDelete == nil {
		return nil, nil
	}
	top := f.path("rules")
	defer os.RemoveAll(top)
	listed, err := f.private(ctx, "", "ls-tree", "-r", "-z", p.to.Tree)
	if err := errors.Join(err, os.RemoveAll(top), os.Mkdir(top, 0o700)); err != nil {
		return nil, err
	}
	for _, e := range git.ParseTree(listed) {
		if filepath.Base(e.Path) != ".gitignore" || !e.IsRegular() {
			continue
		}
		rules, err := source.Read(cmp.Or(p.to.Raw[e.Path], e.ID))
		if err != nil {
			continue // It was outside the sparse checkout.
		}
		if err := files.Replace(filepath.Join(top, e.Path), rules, 0o600); err != nil {
			return nil, err
		}
	}
	checkout, _ := git.At(filepath.Join(f.Top, p.prefix)) // It has just been recorded.
	cmd := checkout.Command(ctx, "check-ignore", "--no-index", "--stdin", "-z")
	cmd.Dir, cmd.Env = top, append(cmd.Env, "GIT_WORK_TREE="+top)
	ignored, err := git.CheckIgnore(cmd, toDelete)
	return prefixed(p.prefix, ignored), err
}

func summary(to, undo api.Checkpoint, changed int, left map[string]string) string {
	const named = 20
	lines := []string{fmt.Sprintf("Restored %s from checkpoint %d. `thole checkpoint restore %d` undoes this.", text.Count(changed, "file"), to.ID, undo.ID)}
	if to.Head != undo.Head {
		lines = append(lines, fmt.Sprintf("HEAD has moved from %.7s to %.7s since then. The commits, the branch and the index stay as they are, "+
			"so the restored files show as uncommitted changes.", cmp.Or(to.Head, "nothing"), cmp.Or(undo.Head, "nothing")))
	}
	for _, reason := range []string{leftUnrecorded, leftMoved, leftSubmodule} {
		paths := slices.DeleteFunc(slices.Sorted(maps.Keys(left)), func(path string) bool { return left[path] != reason })
		if more := len(paths) - named; more > 0 {
			paths = append(paths[:named], fmt.Sprintf("and %d more", more))
		}
		if len(paths) > 0 {
			lines = append(lines, reason+": "+text.Line(strings.Join(paths, ", "))+".")
		}
	}
	return strings.Join(lines, "\n")
}
