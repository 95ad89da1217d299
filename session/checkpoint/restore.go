package checkpoint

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
	"strconv"
	"strings"

	"thole/internal/api"
	"thole/internal/git"
	"thole/internal/paths"
	"thole/internal/text"
)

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
		relative, err := filepath.Rel(s.Dir, paths.Abs(s.Dir, path))
		if err != nil || !filepath.IsLocal(relative) {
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

// Diff is [api.CheckpointDiff].
func (st *Store) Diff(ctx context.Context, call api.Call, p api.CheckpointParams) (api.CheckpointPatch, error) {
	r, within, err := st.find(call.Session, p)
	if err != nil {
		return api.CheckpointPatch{}, err
	}
	cmd := st.Command(ctx, call.Session, nil, append([]string{"diff-tree", "-p", "-M", "--binary", r.Before, r.Tree, "--"}, within...)...)
	cmd.Env = append(cmd.Env, "GIT_LITERAL_PATHSPECS=1")
	patch, err := git.Output(cmd)
	if patch != "" {
		patch += "\n"
	}
	return api.CheckpointPatch{Patch: []byte(patch)}, err
}

// Restore is [api.CheckpointRestore].
func (st *Store) Restore(ctx context.Context, call api.Call, p api.CheckpointParams) (result api.CheckpointRestored, err error) {
	s := call.Session
	err = st.with(ctx, s, func(f *folder) error {
		r, within, err := st.find(s, p)
		if err != nil {
			return err
		}
		now, err := f.snapshot(ctx)
		if err != nil {
			return err
		}
		plan, err := f.differences(ctx, now, r.snapshot())
		if err != nil {
			return err
		}
		for _, path := range within {
			listed, err := f.private(ctx, "", "ls-tree", r.Tree, "--", path)
			if _, missing := os.Lstat(filepath.Join(f.Top, path)); err == nil && listed == "" && missing != nil {
				return fmt.Errorf("%s is neither in checkpoint %d nor in the session", path, r.ID)
			}
		}
		maps.DeleteFunc(plan, func(path string, _ difference) bool { return within != nil && !covers(within, path) })
		if err := st.Refuse(ctx, call, slices.Sorted(maps.Keys(plan))); err != nil {
			return err
		}
		// Once begun, a restore goes on even if its caller leaves.
		ctx := context.WithoutCancel(ctx)
		spared, err := f.ignoredThen(ctx, r, plan)
		if err != nil {
			return err
		}
		undo, err := st.add(ctx, f, s, api.Checkpoint{Kind: api.CheckpointBeforeRestore, Prompt: fmt.Sprint("Before restoring checkpoint ", r.ID)}, now)
		if err != nil {
			return err
		}
		result.Undo = undo.ID
		if result.Files, result.Left, err = f.apply(ctx, plan, slices.Concat(spared, now.Skipped, r.Skipped)); err != nil {
			return fmt.Errorf("the restore stopped partway, and `thole checkpoint restore %d` undoes it: %w", undo.ID, err)
		}
		result.Message = summary(r.Checkpoint, undo, result)
		return nil
	})
	if len(result.Files) > 0 {
		st.Restored(s.ID, strconv.Itoa(p.ID), p.Paths, result.Files)
	}
	return result, err
}

// ignoredThen returns the files that a restore would delete only because the checkpoint's .gitignore files hid them.
func (f *folder) ignoredThen(ctx context.Context, r record, plan map[string]difference) ([]string, error) {
	var doomed []string
	rulesDiffer := false
	for path, d := range plan {
		if filepath.Base(path) == ".gitignore" {
			rulesDiffer = true
		} else if d.to.mode == modeAbsent {
			doomed = append(doomed, "./"+path)
		}
	}
	if !rulesDiffer || doomed == nil {
		return nil, nil
	}
	top := f.path("rules")
	defer os.RemoveAll(top)
	listed, err := f.private(ctx, "", "ls-tree", "-r", "-z", r.Tree)
	if err := errors.Join(err, os.RemoveAll(top), os.Mkdir(top, 0o700)); err != nil {
		return nil, err
	}
	for _, line := range records(listed) {
		if head, path, _ := strings.Cut(line, "\t"); filepath.Base(path) == ".gitignore" && strings.HasPrefix(head, "100") {
			if err := f.write(ctx, top, path, entry{id: strings.Fields(head)[2]}); err != nil {
				return nil, err
			}
		}
	}
	cmd := f.Command(ctx, "check-ignore", "--no-index", "--stdin", "-z")
	cmd.Dir, cmd.Env = top, append(cmd.Env, "GIT_WORK_TREE="+top)
	out, err := feed(cmd, strings.Join(doomed, "\x00"))
	if cmd.ProcessState != nil && cmd.ProcessState.ExitCode() == 1 {
		return nil, nil // None was ignored.
	}
	return records(strings.ReplaceAll("\x00"+out, "\x00./", "\x00")), err
}

// apply removes and writes the files of a plan. It never replaces anything that the snapshot does not hold.
func (f *folder) apply(ctx context.Context, plan map[string]difference, spared []string) (changed, left []string, err error) {
	changed = []string{}
	var writes []string
	for _, path := range slices.Sorted(maps.Keys(plan)) {
		switch d := plan[path]; {
		case covers(spared, path) || d.from.mode == modeSubmodule || d.to.mode == modeSubmodule:
			left = append(left, path)
		case d.to.mode != modeAbsent:
			writes = append(writes, path)
		case f.obstacle(path) == "":
			if err := os.Remove(filepath.Join(f.Top, path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return changed, left, err
			}
			changed = append(changed, path)
			for dir := filepath.Dir(path); dir != "." && os.Remove(filepath.Join(f.Top, dir)) == nil; {
				dir = filepath.Dir(dir)
			}
		}
	}
	for _, path := range writes {
		full := filepath.Join(f.Top, path)
		if f.obstacle(path) != "" || plan[path].from.mode == modeAbsent && !vacate(full) {
			left = append(left, path)
			continue
		}
		if err := f.write(ctx, f.Top, path, plan[path].to); err != nil {
			return changed, left, err
		}
		changed = append(changed, path)
	}
	slices.Sort(changed)
	return changed, left, nil
}

// vacate removes the empty folders at path, and reports whether nothing is there now.
func vacate(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() {
		return errors.Is(err, fs.ErrNotExist)
	}
	entries, _ := os.ReadDir(path) // A folder that cannot be read stays.
	for _, e := range entries {
		vacate(filepath.Join(path, e.Name()))
	}
	return os.Remove(path) == nil
}

// draftName is the file that a restore fills before it gives the file its name.
const draftName = ".thole-restore"

// write replaces a file or link in one step. A file keeps its permissions, apart from whether it is executable.
func (f *folder) write(ctx context.Context, top, path string, e entry) error {
	data, err := f.joined(ctx, nil, "cat-file", "blob", e.id).Output()
	if err != nil {
		return fmt.Errorf("reading the recorded %s: %w", path, err)
	}
	full := filepath.Join(top, path)
	draft := filepath.Join(filepath.Dir(full), draftName)
	if err := os.MkdirAll(filepath.Dir(full), 0o777); err != nil {
		return err
	}
	_ = os.Remove(draft) // Only a restore that was killed leaves one.
	defer os.Remove(draft)
	executable := map[bool]fs.FileMode{true: 0o111}[e.mode == modeExecutable]
	if e.mode == modeLink {
		err = os.Symlink(string(data), draft)
	} else {
		err = os.WriteFile(draft, data, 0o666|executable)
		if old, missing := os.Lstat(full); err == nil && missing == nil && old.Mode().IsRegular() {
			mode := old.Mode().Perm() &^ 0o111
			err = os.Chmod(draft, mode|(mode>>2|0o100)&executable)
		}
	}
	if err != nil {
		return err
	}
	return os.Rename(draft, full)
}

func summary(to, undo api.Checkpoint, result api.CheckpointRestored) string {
	lines := []string{fmt.Sprintf("Restored %s from checkpoint %d. `thole checkpoint restore %d` undoes this.", text.Count(len(result.Files), "file"), to.ID, undo.ID)}
	if to.Head != undo.Head {
		lines = append(lines, fmt.Sprintf("HEAD has moved from %.7s to %.7s since then. The commits, the branch and the index stay as they are, "+
			"so the restored files show as uncommitted changes.", cmp.Or(to.Head, "nothing"), cmp.Or(undo.Head, "nothing")))
	}
	if len(result.Left) > 0 {
		lines = append(lines, "Left alone, because a submodule or an ignored, secret or skipped file is there: "+text.Line(strings.Join(result.Left, ", "))+".")
	}
	return strings.Join(lines, "\n")
}
