package worktree

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"thole/internal/api"
	"thole/internal/git"
)

const (
	// baseFile names the branch that a worktree started from. It lies in the admin folder, so a restore brings it back.
	baseFile = "thole-base"
	// maxBases is the most choices that [Bases] returns.
	maxBases = 500
)

// BaseBranch returns the full name of the branch that the worktree at dir started from, such as refs/heads/main or
// refs/remotes/origin/develop. That branch may have been deleted since. The name is empty if the worktree started
// from a tag or a commit, if it continues a branch that was there before, or if another tool made it.
func BaseBranch(dir string) string {
	c, ok := git.At(dir)
	if !ok {
		return ""
	}
	return git.ReadLine(c.GitDir, baseFile)
}

// SetBaseBranch sets what [BaseBranch] returns for the worktree at dir.
func SetBaseBranch(dir, ref string) error {
	c, ok := git.At(dir)
	if !ok {
		return fmt.Errorf("%s is not a git checkout", dir)
	}
	return writeLine(filepath.Join(c.GitDir, baseFile), ref)
}

// A base is the commit that a worktree starts at.
type base struct {
	commit string
	// ref is the full name of the branch whose tip that is, if there is one.
	ref string
}

func tipOf(refs git.Refs, ref string) base {
	ref = cmp.Or(refs[ref].Target, ref) // origin/HEAD stands for a branch.
	return base{commit: refs[ref].ID, ref: ref}
}

// findBase returns what --from names, or else the main checkout's HEAD.
func findBase(ctx context.Context, spec Spec, refs git.Refs) (base, error) {
	if spec.From == "" {
		return mainBase(ctx, spec.Source.Project, refs)
	}
	// Both commands print nothing for a name that git does not know.
	verify := func(args ...string) string {
		out, _ := git.Run(ctx, spec.Source.Dir, append([]string{"rev-parse", "--verify", "--quiet"}, args...)...)
		return out
	}
	commit := verify("--end-of-options", spec.From+"^{commit}")
	if commit != "" && !strings.Contains(commit, "^") {
		// Git gives no full name for a word that is both a tag and a branch.
		ref := cmp.Or(verify("--symbolic-full-name", "--end-of-options", spec.From), git.Heads+spec.From)
		if refs[ref].ID == commit {
			return tipOf(refs, ref), nil
		}
		return base{commit: commit}, nil
	}
	if remote := remoteBranch(refs, spec.From); remote != "" {
		return tipOf(refs, remote), nil
	}
	return base{}, fmt.Errorf("--from %q names no commit; check the spelling, or fetch it first", spec.From)
}

// mainBase returns the main checkout's HEAD. During a rebase or a bisect it returns the branch that HEAD will go back to.
func mainBase(ctx context.Context, project api.Project, refs git.Refs) (base, error) {
	main := shared(CommonDir(project))
	if c, ok := git.MainCheckout(project.Dir); ok && c.Linked() {
		main.Checkout = c
	}
	if b := tipOf(refs, git.Heads+workingBranch(main.Checkout)); b.commit != "" {
		return b, nil
	}
	if commit := main.head(refs); commit != "" {
		return base{commit: commit}, nil
	}
	// The HEAD of a bare repository may name a branch that was never made.
	if bare, _ := main.run(ctx, "config", "--bool", "core.bare"); bare == "true" {
		if names := refs.Default(); names != nil {
			return tipOf(refs, names[len(names)-1]), nil
		}
	}
	return base{}, fmt.Errorf("%s has no commit to start from; make the first one, or name one with --from", project.Dir)
}

// describe names a base, and counts the fetched commits of its upstream that it lacks.
func (b base) describe(ctx context.Context, spec Spec, refs git.Refs) api.Base {
	described := api.Base{Name: cmp.Or(git.ShortRef(b.ref), spec.From), Commit: b.commit}
	branch, local := strings.CutPrefix(b.ref, git.Heads)
	if !local || !slices.ContainsFunc(slices.Collect(maps.Keys(refs)), isRemote) {
		return described
	}
	// The count only informs, so a failure of git leaves it out.
	upstream, _ := git.Run(ctx, spec.Source.Dir, "for-each-ref", "--format=%(upstream)", b.ref)
	upstream = cmp.Or(upstream, remoteBranch(refs, branch))
	if tip := refs[upstream].ID; tip != "" && tip != b.commit {
		count, _ := git.Run(ctx, spec.Source.Dir, "rev-list", "--count", b.commit+".."+tip, "--")
		described.Behind, _ = strconv.Atoi(count)
	}
	if described.Behind > 0 {
		described.Upstream = git.ShortRef(upstream)
	}
	return described
}

func isRemote(ref string) bool { return strings.HasPrefix(ref, git.Remotes) }

// Bases returns the choices of [api.SessionBases]: the default, the remote branch of the session's name, the
// default's upstream if that is ahead, the source's own branch, and then the other branches.
func Bases(ctx context.Context, source api.Session, name string) ([]api.BaseChoice, error) {
	if err := checkRepository(source); err != nil {
		return nil, err
	}
	s, err := chooseStart(ctx, Spec{NewSessionParams: api.NewSessionParams{Name: name}, Source: source})
	if err != nil && s.refs == nil {
		return nil, err
	}
	if err != nil {
		_, noBase := mainBase(ctx, source.Project, s.refs)
		// A dialog has no --branch flag, so the user must choose another name to get another branch.
		return nil, cmp.Or(noBase, api.Errorf(api.CodeUsage, "%s", strings.Replace(err.Error(), "another with --branch", "another name", 1)))
	}
	if s.exists {
		return []api.BaseChoice{{Base: s.described, Branch: s.branch}}, nil
	}
	choices := []api.BaseChoice{{Base: s.described}}
	if s.shadowed != "" {
		choices = append(choices, api.BaseChoice{Base: api.Base{Name: git.ShortRef(s.shadowed), Commit: s.refs[s.shadowed].ID}, Branch: s.branch})
	}
	listed := map[string]bool{s.ref: true, s.shadowed: true}
	for _, ref := range append([]string{git.Remotes + s.described.Upstream, git.Heads + source.Branch}, slices.Sorted(maps.Keys(s.refs))...) {
		tip := s.refs[ref]
		remote, branch := git.SplitBranch(ref)
		sameAsLocal := remote != "" && s.refs[git.Heads+branch].ID == tip.ID
		if tip.ID != "" && tip.Target == "" && git.IsBranch(ref) && !sameAsLocal && !listed[ref] && len(choices) < maxBases {
			listed[ref] = true
			choices = append(choices, api.BaseChoice{Base: api.Base{Name: git.ShortRef(ref), Commit: tip.ID}, From: ref})
		}
	}
	return choices, nil
}
