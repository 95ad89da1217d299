package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/text"
)

// stopFile lies in the checkout's git folder, and names the two commits of a sync that has stopped in a conflict.
// It tells that sync from a rebase or a merge of the user's own, which Thole never continues.
const stopFile = "thole-sync"

var conflictMarker = regexp.MustCompile(`(?m)^(<{7,}|>{7,})(\s|$)`)

// A stop is a sync that waits in a conflict.
type stop struct {
	// head is the session's commit from before the sync, and onto the one that it is put on.
	head, onto string
	// operation is rebase or merge. It is empty if only the uncommitted work conflicts.
	operation string
}

// mergeHead returns the commit that a paused merge brings in, or "".
func (r repo) mergeHead(ctx context.Context) string {
	id, _ := r.run(ctx, "rev-parse", "--quiet", "--verify", "MERGE_HEAD") // It fails unless a merge is paused.
	return id
}

// stopped returns the sync that waits in the checkout, if there is one.
func (r repo) stopped(ctx context.Context) (s stop, found bool) {
	s.head, s.onto, found = strings.Cut(git.ReadLine(r.GitDir, stopFile), " ")
	if !found {
		return s, false
	}
	switch {
	case git.ReadLine(r.GitDir, "rebase-merge/onto") == s.onto && git.ReadLine(r.GitDir, "rebase-merge/orig-head") == s.head &&
		git.ReadLine(r.GitDir, "rebase-merge/amend") == "":
		s.operation = "rebase"
	case r.mergeHead(ctx) == s.onto:
		s.operation = "merge"
	default:
		// If git fails here, the caller's own commands report that.
		paused, _ := r.worktrees.PausedIn(ctx, r.Checkout)
		now, _ := r.status(ctx, false)
		found = len(paused) == 0 && len(now.Unmerged) > 0 && r.isAncestor(ctx, s.onto, "HEAD")
	}
	return s, found
}

// stopInConflict runs the rebase or merge again, and leaves it paused. Git stashes the uncommitted work itself, so its
// --continue and --abort bring that work back.
func (r repo) stopInConflict(ctx context.Context, call api.Call, merge bool, name, onto string) (api.Synced, error) {
	ctx = context.WithoutCancel(ctx)
	if err := files.Replace(filepath.Join(r.GitDir, stopFile), []byte(r.Commit(ctx)+" "+onto), 0o600); err != nil {
		return api.Synced{}, err
	}
	_, failure := r.run(ctx, integration(merge, name, onto, "--autostash")...)
	synced, err := r.reportStop(ctx, call, name)
	if synced.Conflicts == nil {
		return synced, cmp.Or(failure, err, errors.New("the conflict has gone; sync again"))
	}
	return synced, nil
}

// reportStop says how to go on. Its answer is empty if no file has a conflict.
func (r repo) reportStop(ctx context.Context, call api.Call, name string) (api.Synced, error) {
	now, err := r.status(ctx, false)
	if len(now.Unmerged) == 0 {
		return api.Synced{}, err
	}
	back := "The conflict is in the uncommitted work, which `git stash list` has as it was."
	if s, _ := r.stopped(ctx); s.operation != "" {
		back = "`git " + s.operation + " --abort` goes back."
	}
	lines := []string{fmt.Sprintf("Stopped in a conflict with %s, in %s.", name, text.Examples(now.Unmerged)),
		"Resolve and save the files, and then " + syncAgain(call) + ". " + back}
	unmarked := slices.DeleteFunc(slices.Clone(now.Unmerged), func(path string) bool { return r.getsMarkers(ctx, path) })
	if len(unmarked) > 0 {
		lines = append(lines, "Git puts no conflict markers in "+text.Examples(unmarked)+", so settle that with `git add` or `git rm`.")
	}
	return api.Synced{Outcome: api.OutcomeStopped, Conflicts: now.Unmerged, Message: strings.Join(lines, "\n")}, nil
}

// syncAgain says how the caller starts a sync.
func syncAgain(call api.Call) string {
	switch call.Via {
	case api.ViaMCP:
		return "call session_sync"
	case api.ViaCLI:
		return "run `thole session sync " + text.ShownWord(call.Session.Name) + "`"
	}
	return "sync the session again"
}

// getsMarkers reports whether git shows a file's conflict with the usual markers. It does not for a binary file, a link,
// a file that one side has deleted, or one with a merge driver. Such a file holds just one side, so a lack of
// markers does not show that it is resolved.
func (r repo) getsMarkers(ctx context.Context, path string) bool {
	if info, err := os.Lstat(filepath.Join(r.Top, path)); err != nil || !info.Mode().IsRegular() {
		return false
	}
	counts, err := r.run(ctx, "diff", "--numstat", "--no-ext-diff", "--no-textconv", ":2:"+path, ":3:"+path, "--")
	if err != nil || strings.HasPrefix(counts, "-") {
		return false
	}
	attributes, _ := r.run(ctx, "check-attr", "-z", "merge", "conflict-marker-size", "--", path) // A failure gives no fields.
	fields := git.Records(attributes)                                                            // PATH NAME VALUE, twice
	return len(fields) == 6 && slices.Contains([]string{"unspecified", "set", "text"}, fields[2]) && fields[5] == "unspecified"
}

func (r repo) resolved(ctx context.Context, path string) bool {
	if !r.getsMarkers(ctx, path) {
		return false
	}
	data, err := os.ReadFile(filepath.Join(r.Top, path))
	return err == nil && !conflictMarker.Match(data)
}

// resume continues a sync whose conflict has been resolved. Its outcome is stopped while a conflict remains.
func (l *Landings) resume(ctx context.Context, call api.Call, r repo, s stop, name string) (api.Synced, error) {
	ctx = context.WithoutCancel(ctx)
	now, err := r.status(ctx, false)
	if err := cmp.Or(err, l.checkAgents(call, r)); err != nil {
		return api.Synced{}, err
	}
	if slices.ContainsFunc(now.Unmerged, func(path string) bool { return !r.resolved(ctx, path) }) {
		return r.reportStop(ctx, call, name)
	}
	staging := now.Unmerged
	if s.operation != "" {
		// Git has stashed the earlier uncommitted work, so every edit is a part of the resolution.
		for _, path := range now.Unstaged {
			if l.opts.Secret(filepath.Join(r.Top, path)) {
				return api.Synced{}, secretChanged(path)
			}
			staging = append(staging, path)
		}
		changing, err := r.diff(ctx, "HEAD", s.head)
		if err := cmp.Or(err, checkBuffers(r.Top, l.opts.Buffers(ctx, r.Top), changing)); err != nil {
			return api.Synced{}, err
		}
	}
	if len(staging) > 0 {
		if _, err := r.run(ctx, append([]string{"update-index", "--remove", "--"}, staging...)...); err != nil {
			return api.Synced{}, err
		}
	}
	var failure error
	if s.operation != "" {
		_, failure = r.run(ctx, s.operation, "--continue")
	}
	next, err := r.reportStop(ctx, call, name)
	if next.Conflicts != nil {
		return next, nil
	}
	if err := cmp.Or(failure, err); err != nil {
		return api.Synced{}, err
	}
	synced := api.Synced{Outcome: api.OutcomeRebased, Message: fmt.Sprintf("The conflict is resolved, and %s is synced with %s.", call.Session.Name, name)}
	if s.operation == "merge" {
		synced.Outcome = api.OutcomeMerged
	}
	return synced, os.Remove(filepath.Join(r.GitDir, stopFile))
}
