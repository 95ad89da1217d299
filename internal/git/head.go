package git

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"thole/internal/files"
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

// HeadRef returns the full name of the branch that is checked out, or "" for a detached HEAD.
func (c Checkout) HeadRef() string {
	if ref, ok := strings.CutPrefix(c.Head(), "ref: "); ok {
		return ref
	}
	return ""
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
// if the branch has no file of its own, and is not found among the packed references either.
func (c Checkout) Commit(ctx context.Context) string {
	id := ReadLine(c.GitDir, "HEAD")
	if ref, ok := strings.CutPrefix(id, "ref: "); ok {
		id = ReadLine(c.CommonDir, ref)
		if id == "" && strings.HasPrefix(ref, Heads) && !files.Exists(c.CommonDir, ref) {
			id = c.packedBranch(ref)
		}
	}
	if len(id) < 40 || strings.Trim(id, "0123456789abcdef") != "" {
		id, _ = Run(ctx, c.Top, "rev-parse", "--quiet", "--verify", "HEAD") // It fails only if there is no commit.
	}
	return id
}

// packedBranch returns a branch's commit from the packed-refs file, or "". It reads only the start of the file. Git
// sorts the file, so local branches come before the remote branches and the tags, of which there may be very many.
func (c Checkout) packedBranch(ref string) string {
	const searched = 64 << 10
	file, err := files.Open(filepath.Join(c.CommonDir, "packed-refs"))
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, searched)) // Only a whole line counts.
	before, _, found := strings.Cut(string(start), " "+ref+"\n")
	if !found {
		return ""
	}
	return before[strings.LastIndexByte(before, '\n')+1:]
}
