package worktree

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/text"
)

// hasRepository reports whether a session is in a git repository. A bare repository's own folder counts.
func hasRepository(s api.Session) bool { return s.Kind != api.KindFolder || git.IsBare(s.Dir) }

// writeFiles checks a branch out into the new worktree, with its submodules. config has git's settings as KEY, VALUE pairs.
func (w *Worktrees) writeFiles(ctx context.Context, spec Spec, branch string, config []string, added *Added) error {
	cmd := git.Command(ctx, spec.Source.Dir, "worktree", "add", "--quiet", "--", added.Dir, branch)
	git.Configure(cmd, config...)
	git.Configure(cmd, cryptFilters(ctx, spec.Source.Project)...)
	failure := w.runRecorded(ctx, cmd, spec, *added)
	c, made := git.At(added.Dir)
	if failure != nil {
		// Git removes a worktree that it could not finish. It unlocks a finished one, runs the hook, and exits as the hook did.
		exit, ok := errors.AsType[*exec.ExitError](failure)
		if !ok || !exit.Exited() || !made || !files.Exists(c.GitDir, "index") || files.Exists(c.GitDir, "locked") {
			return failure
		}
		added.Notes = append(added.Notes, hookNote(exit))
	}
	if files.Exists(c.Top, ".gitmodules") {
		// Whether a submodule's filters run is decided by the trust of its superproject.
		added.Notes = append(added.Notes, fillSubmodules(git.WithTrust(ctx, c.Trusted(ctx)), c, "", donors(spec))...)
	}
	return nil
}

func hookNote(exit *exec.ExitError) string {
	note := fmt.Sprintf("Git's post-checkout hook failed with code %d, but the files are checked out.", exit.ExitCode())
	if output := strings.Join(strings.Fields(string(exit.Stderr)), " "); output != "" {
		note += " It printed: " + text.Shorten(text.Line(output), 400)
	}
	return note
}

// donors returns the checkouts whose submodules a new worktree gets: the main one, and the one that it is made from.
func donors(spec Spec) []git.Checkout {
	var found []git.Checkout
	if main, ok := git.MainCheckout(spec.Source.Project.Dir); ok {
		found = append(found, main)
	}
	if source, ok := git.At(spec.Source.Dir); ok {
		found = append(found, source)
	}
	return slices.Compact(found)
}
