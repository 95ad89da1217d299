package trust

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"thole/internal/api"
	"thole/internal/config"
	"thole/internal/git"
)

// Strangers decides whether language servers may run in a session. They may not while the session has a stranger's
// commit that the user has not approved. A stranger's commit is one that is not [Familiar] and was not made in this
// repository. An approval lasts until the session closes or the daemon stops.
type Strangers struct {
	Store *Store

	// cleared maps a session's id to the stamps that its HEAD and reflog had when it was last admitted.
	cleared sync.Map
	// approved maps a session's id to the newest stranger's commit that the user approved.
	approved sync.Map
}

// Admit returns nil if the session's project is trusted, and the session has no stranger's commit that the user has not
// approved. It asks the user only if mayAsk is set.
func (s *Strangers) Admit(ctx context.Context, call api.Call, mayAsk bool) error {
	session := call.Session
	if err := s.Store.Require(ctx, session.Project); err != nil {
		return err
	}
	checkout, ok := git.At(session.Dir)
	if !ok || !checkout.Linked() {
		return nil
	}
	var stamps [4]config.Stamp
	for i, name := range []string{"HEAD", "logs/HEAD", "ORIG_HEAD", "reftable/tables.list"} {
		stamps[i] = config.StampOf(filepath.Join(checkout.GitDir, name))
	}
	if last, _ := s.cleared.Load(session.ID); last == stamps {
		return nil
	}
	commit, err := strangersCommit(ctx, session.Dir)
	if err != nil {
		return fmt.Errorf("finding where the session's commit comes from: %w", err)
	}
	if approved, _ := s.approved.Load(session.ID); commit != "" && approved != commit {
		if !mayAsk {
			return errors.New("the session is on a commit from elsewhere, which the user has not approved")
		}
		err := s.Store.Confirm(ctx, call, "run language servers on a commit that neither the default branch nor the main checkout has", "commit "+commit)
		if err != nil {
			return err
		}
		s.approved.Store(session.ID, commit)
	}
	s.cleared.Store(session.ID, stamps)
	return nil
}

// Forget drops what is known of a closed session.
func (s *Strangers) Forget(session api.Session) {
	s.cleared.Delete(session.ID)
	s.approved.Delete(session.ID)
}

// Foreign reports whether a session is a worktree that has a stranger's commit, or whose commits cannot be read.
func Foreign(ctx context.Context, session api.Session) bool {
	if checkout, ok := git.At(session.Dir); !ok || !checkout.Linked() {
		return false
	}
	commit, err := strangersCommit(ctx, session.Dir)
	return commit != "" || err != nil
}

// strangersCommit returns the newest stranger's commit of the checkout at dir, or "". A commit's author can be forged,
// so the reflogs decide which commits were made in this repository.
func strangersCommit(ctx context.Context, dir string) (string, error) {
	refs, err := git.ReadRefs(ctx, dir)
	if err != nil {
		return "", err
	}
	unfamiliar, err := git.Run(ctx, dir, slices.Concat([]string{"rev-list", "--ignore-missing", "HEAD", "--not", mainHead(dir)}, refs.Default(), []string{"--"})...)
	if err != nil || unfamiliar == "" {
		return "", err
	}
	reflog, err := git.Run(ctx, dir, "log", "--walk-reflogs", "--no-show-signature", "--format=%H%x00%at %ae%x00%gs", "HEAD", "--branches", "--")
	if err != nil {
		return "", err
	}
	own := madeHere(reflog)
	for commit := range strings.FieldsSeq(unfamiliar) {
		if !own[commit] {
			return commit, nil
		}
	}
	return "", nil
}

// madeHere returns the commits that a reflog shows being created. It includes their copies, such as those of a rebase,
// which it recognises by the original's author and date.
func madeHere(reflog string) map[string]bool {
	own, authored, copies := map[string]bool{}, map[string]bool{}, map[string]string{}
	for line := range strings.SplitSeq(reflog, "\n") {
		commit, rest, _ := strings.Cut(line, "\x00")
		author, subject, _ := strings.Cut(rest, "\x00")
		action, detail, _ := strings.Cut(subject, ": ")
		_, step, _ := strings.Cut(action, " (")
		isMerge := (strings.HasPrefix(action, "merge ") || strings.HasPrefix(action, "pull")) && step == "" && strings.HasPrefix(detail, "Merge made by")
		switch {
		case isMerge || slices.Contains([]string{"commit", "commit (initial)", "commit (merge)", "revert"}, action):
			own[commit], authored[author] = true, true
		case action == "cherry-pick" || slices.Contains([]string{"amend)", "pick)", "reword)", "squash)", "fixup)", "continue)"}, step):
			copies[commit] = author
		}
	}
	for commit, author := range copies {
		own[commit] = own[commit] || authored[author]
	}
	return own
}

// Familiar reports whether commit is in the history of the main checkout or of the default branch. dir is a checkout of
// the repository.
func Familiar(ctx context.Context, dir, commit string) (bool, error) {
	reached := func(refs ...string) (bool, error) {
		args := slices.Concat([]string{"rev-list", "-1", commit, "--ignore-missing", "--not"}, refs, []string{"--"})
		unreached, err := git.Run(ctx, dir, args...)
		return err == nil && unreached == "", err
	}
	if ok, err := reached(mainHead(dir)); ok || err != nil {
		return ok, err
	}
	refs, err := git.ReadRefs(ctx, dir)
	if err != nil {
		return false, err
	}
	return reached(refs.Default()...)
}

// mainHead returns git's name for the HEAD of the main checkout. In a bare layout that checkout is a linked worktree.
func mainHead(dir string) string {
	if c, ok := git.At(dir); ok {
		dir = c.ProjectDir()
	}
	if main, ok := git.MainCheckout(dir); ok && main.Linked() {
		return "worktrees/" + filepath.Base(main.GitDir) + "/HEAD"
	}
	return "main-worktree/HEAD"
}
