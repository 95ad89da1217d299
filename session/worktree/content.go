package worktree

import (
	"context"
	"fmt"
	"strconv"
	"strings"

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
	r := repo{Checkout: c}
	if !trusted {
		r = distrusted(c)
	}
	r, commit, inner := r.holderOf(ctx, commit, name)
	if commit == "" {
		return content.File{}, nil
	}
	entry, err := r.run(ctx, "ls-tree", "--long", commit, "--", inner)
	fields := strings.Fields(entry) // MODE TYPE ID SIZE PATH
	if err != nil || len(fields) < 4 || fields[1] == "tree" {
		return content.File{}, err
	}
	if size, err := strconv.Atoi(fields[3]); err != nil || size > content.MaxSize {
		return content.File{}, fmt.Errorf("%q: %w", name, content.ErrUnfit)
	}
	args := []string{"cat-file", "--filters", "--path=" + inner, fields[2]}
	if fields[0] == content.ModeLink {
		args = []string{"cat-file", "blob", fields[2]}
	}
	data, err := r.command(ctx, args...).Output()
	if err != nil {
		return content.File{}, fmt.Errorf("reading %q from commit %.10s: %w", name, commit, err)
	}
	return content.File{Mode: fields[0], Data: data}, nil
}
