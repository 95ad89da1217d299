package git

import (
	"context"
	"path/filepath"
	"strings"
)

// Reftable reports whether the repository stores its references in the reftable format, which only git can read.
func (c Checkout) Reftable() bool { return ReadLine(c.GitDir, "HEAD") == "ref: "+Heads+".invalid" }

// Head returns "ref: " and the full name of the branch that is checked out, or else the commit's id.
// It starts git only for a [Checkout.Reftable].
func (c Checkout) Head() string {
	if !c.Reftable() {
		return ReadLine(c.GitDir, "HEAD")
	}
	// If git fails, the result is empty, as it is for a missing HEAD file.
	if ref, _ := Run(context.Background(), c.GitDir, "--git-dir=.", "symbolic-ref", "--quiet", "HEAD"); ref != "" {
		return "ref: " + ref
	}
	id, _ := Run(context.Background(), c.GitDir, "--git-dir=.", "rev-parse", "--quiet", "--verify", "HEAD")
	return id
}

// HeadFile returns the file that changes when [Checkout.Head] does.
func (c Checkout) HeadFile() string {
	if c.Reftable() {
		return filepath.Join(c.GitDir, "reftable", "tables.list")
	}
	return filepath.Join(c.GitDir, "HEAD")
}

// Branch returns the branch that is checked out, or the short id of a detached HEAD.
func (c Checkout) Branch() string {
	head := c.Head()
	if ref, ok := strings.CutPrefix(head, "ref: "); ok {
		return strings.TrimPrefix(ref, Heads)
	}
	return head[:min(len(head), 7)]
}

// Commit returns the id of the commit that is checked out, or "" before the first. It starts git only
// if the branch has no file of its own.
func (c Checkout) Commit(ctx context.Context) string {
	id := ReadLine(c.GitDir, "HEAD")
	if ref, ok := strings.CutPrefix(id, "ref: "); ok {
		id = ReadLine(c.CommonDir, ref)
	}
	if len(id) < 40 || strings.Trim(id, "0123456789abcdef") != "" {
		id, _ = Run(ctx, c.Top, "rev-parse", "--quiet", "--verify", "HEAD") // It fails only if there is no commit.
	}
	return id
}
