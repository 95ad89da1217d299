package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/git"
	"thole/internal/paths"
)

// A savedBranch is all that git stores about a branch.
type savedBranch struct {
	Name   string `json:"name"`
	Tip    string `json:"tip"`
	Reflog []byte `json:"reflog,omitempty"`
	// Config holds the keys of the branch's section with their values, in order.
	Config [][2]string `json:"config,omitempty"`
}

func (r repo) reflogPath(branch string) string {
	return filepath.Join(r.CommonDir, "logs", git.Heads, branch)
}

func (r repo) saveBranch(ctx context.Context, name, tip string) (savedBranch, error) {
	b := savedBranch{Name: name, Tip: tip}
	var err error
	if r.Reftable() {
		b.Reflog, err = r.tableLog(ctx, git.Heads+name)
	} else {
		b.Reflog, err = os.ReadFile(r.reflogPath(name))
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return b, err
	}
	b.Config, err = r.section(ctx, "branch."+name)
	return b, err
}

// section returns the keys and values of a section of the repository's own config.
func (r repo) section(ctx context.Context, name string) ([][2]string, error) {
	out, err := r.run(ctx, "config", "--local", "--list", "-z")
	var settings [][2]string
	for key, value := range git.Settings(out) {
		if key, ok := strings.CutPrefix(key, name+"."); ok && !strings.Contains(key, ".") {
			settings = append(settings, [2]string{key, value})
		}
	}
	return settings, err
}

// removeBranch deletes a branch with its settings, unless it has moved from tip or is checked out.
//
// With keepCommits it also keeps a branch that holds the only copy of some commit. That happens when another close has
// removed the other branch that had the commit. The caller must hold the project's lock.
func (r repo) removeBranch(ctx context.Context, name, tip string, keepCommits bool) (removed bool, err error) {
	refs, err := r.refs(ctx)
	if err != nil {
		return false, err
	}
	if keepCommits {
		if last, err := r.hasLastCopy(ctx, refs, name, tip); last || err != nil {
			return false, err
		}
	}
	// Git lists branches under their exact names, but may delete one whose name differs in case.
	if refs[git.Heads+name].ID != tip || r.confusedWith(ctx, refs, name) != "" || r.checkedOutAs(ctx, name) {
		return false, nil
	}
	if _, failure := r.run(ctx, "update-ref", "--no-deref", "-d", git.Heads+name, tip); failure != nil {
		refs, err := r.refs(ctx)
		if err != nil || refs[git.Heads+name].ID == tip {
			return false, failure
		}
		return false, nil
	}
	settings, err := r.section(ctx, "branch."+name)
	if len(settings) > 0 {
		_, err = r.run(ctx, "config", "--local", "--remove-section", "branch."+name)
	}
	return true, err
}

// restoreBranch makes a branch at b's tip and returns its name. If b's name is now taken, the branch that has it stays
// as it is, and the restored branch gets another name.
func (r repo) restoreBranch(ctx context.Context, b savedBranch) (name string, made bool, err error) {
	refs, err := r.refs(ctx)
	if err != nil {
		return "", false, err
	}
	if refs[git.Heads+b.Name].ID == b.Tip && !r.checkedOutAs(ctx, b.Name) {
		return b.Name, false, nil
	}
	// A branch "fix" rules out "fix/login", and the other way round.
	clashes := func(name string) bool {
		for ref := range refs {
			if paths.Within(git.Heads+name, ref) || paths.Below(ref, git.Heads+name) {
				return true
			}
		}
		return r.confusedWith(ctx, refs, name) != ""
	}
	name = b.Name
	if clashes(name) {
		name = FreeName(strings.ReplaceAll(name, "/", "-"), clashes)
	}
	if r.Reftable() {
		err = r.replayLog(ctx, git.Heads+name, b.Reflog, b.Tip)
	} else {
		_, err = r.run(ctx, "update-ref", "--create-reflog", git.Heads+name, b.Tip, "")
		if err == nil {
			err = os.WriteFile(r.reflogPath(name), b.Reflog, 0o666)
		}
	}
	if err != nil {
		return "", false, err
	}
	present, err := r.section(ctx, "branch."+name)
	for _, setting := range b.Config {
		if err == nil && !slices.Contains(present, setting) {
			_, err = r.run(ctx, "config", "--local", "--add", "branch."+name+"."+setting[0], setting[1])
		}
	}
	return name, true, err
}
