package worktree

import (
	"context"
	"fmt"
	"os/exec"

	"thole/internal/api"
	"thole/internal/content"
	"thole/internal/git"
)

// BaseCommit returns the commit that a session's changes are compared with. It is empty if there is none.
func BaseCommit(ctx context.Context, dir string) (string, error) {
	c, ok := git.At(dir)
	if !ok || c.Bare() {
		return "", nil
	}
	return repo{Checkout: c}.base(ctx)
}

// ContentAt returns a file of a commit as a checkout would write it. The file may be in a submodule.
func ContentAt(ctx context.Context, dir, commit, name string, trusted bool) (content.File, error) {
	c, ok := git.At(dir)
	if !ok || commit == "" {
		return content.File{}, nil
	}
	r, commit, inner := repoFor(c, trusted).holderOf(ctx, commit, name)
	if commit == "" {
		return content.File{}, nil
	}
	out, err := r.run(ctx, "ls-tree", "-z", "--long", commit, "--", inner)
	listed := git.ParseTree(out)
	// For the path ".", git lists the files in the folder.
	if err != nil || len(listed) == 0 || inner == "." || listed[0].Mode == git.ModeFolder {
		return content.File{}, err
	}
	if listed[0].Size > content.MaxSize {
		return content.File{}, fmt.Errorf("%q: %w", name, content.ErrUnfit)
	}
	return content.FromGit(inner, listed[0].Entry, func(args ...string) *exec.Cmd { return r.command(ctx, args...) })
}

// BaseText is [api.SessionBaseText].
func BaseText(ctx context.Context, call api.Call, p api.BaseTextParams) (api.BaseText, error) {
	name, err := content.PathIn(call.Session, p.Path)
	if err != nil {
		return api.BaseText{}, err
	}
	base, err := BaseCommit(ctx, call.Session.Dir)
	if err != nil {
		return api.BaseText{}, err
	}
	file, err := ContentAt(ctx, call.Session.Dir, base, name, true) // Package git still turns off an untrusted project's filters.
	text := file.Text()
	text.Base = base
	return text, err
}
