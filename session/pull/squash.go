package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"thole/internal/api"
	"thole/internal/git"
)

// requireUnpublished fails if a remote has one of the branch's own commits.
func requireUnpublished(ctx context.Context, s api.Session, b branch) error {
	own, err := git.Run(ctx, s.Dir, "rev-list", "--count", "HEAD", "--not", b.baseRef, "--")
	if err != nil {
		return err
	}
	unpublished, err := git.Run(ctx, s.Dir, "rev-list", "--count", "HEAD", "--not", b.baseRef, "--remotes", "--")
	if err == nil && unpublished != own {
		return fmt.Errorf("commits of %s have been pushed, and Thole never pushes by force; leave out --squash, and squash when you merge the pull request", s.Name)
	}
	return err
}

// squash replaces the branch's own commits by one. It touches neither the files nor the index.
func (g gh) squash(ctx context.Context, b branch, message string) error {
	messages, err := git.Run(ctx, g.dir, "rev-list", "--reverse", "--no-merges", "--no-commit-header", "--format=%B", "HEAD", "--not", b.baseRef, "--")
	if err != nil || messages == "" {
		return err
	}
	message = cmp.Or(message, messages)
	head, err := git.Run(ctx, g.dir, "rev-parse", "HEAD")
	if err != nil {
		return err
	}
	fork, err := git.Run(ctx, g.dir, "merge-base", head, b.baseRef)
	if err != nil {
		return err
	}
	draft := git.Command(ctx, g.dir, "commit-tree", "--no-gpg-sign", "-p", fork, head+"^{tree}")
	draft.Env = git.Sanitize(g.env)
	squashed, err := git.Feed(draft, message)
	if err != nil {
		return err
	}
	if _, err := g.git(ctx, "", "update-ref", "-m", "thole: squash", "HEAD", squashed, head); err != nil {
		return err
	}
	// The amend runs the user's hooks and signs. With --only it takes nothing from the index, where a secret file may be staged.
	if _, err := g.git(ctx, message, "commit", "--quiet", "--amend", "--only", "--file=-"); err != nil {
		_, failure := g.git(ctx, "", "update-ref", "-m", "thole: undo the squash", "HEAD", head, squashed)
		return errors.Join(err, failure)
	}
	return nil
}
