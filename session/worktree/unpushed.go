package worktree

import (
	"context"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"thole/internal/git"
	"thole/internal/proc"
)

// remoteDeadline is how long a close waits for the remotes. Without an answer it uses what was last fetched.
const remoteDeadline = 5 * time.Second

// hasLastCopy reports whether a branch has commits that no other branch has, here or on a remote, and
// that have not reached the default branch in another form.
func (r repo) hasLastCopy(ctx context.Context, refs git.Refs, branch, tip string) (bool, error) {
	refs = maps.Clone(refs)
	var others []string
	for name, ref := range refs {
		switch {
		case !git.IsBranch(name):
			delete(refs, name)
		case name != git.Heads+branch && ref.Target == "":
			others = append(others, ref.ID)
		}
	}
	if slices.Contains(others, tip) {
		return false, nil
	}
	if alone, err := r.commits(ctx, []string{tip}, others); err != nil || len(alone) == 0 {
		return false, err
	}
	n, _, err := r.unpushed(ctx, refs, tip, "", branch)
	return n > 0, err
}

// unpushed counts the commits that no remote branch has, among those of head, the branches and the worktree's own
// references. It leaves out commits that the session started from and that another branch still has. It also
// leaves out commits that reached the default branch, even by a squash or a rebase.
func (r repo) unpushed(ctx context.Context, refs git.Refs, head, base string, branches ...string) (n int, advice string, err error) {
	defaults := refs.Default()
	branches = slices.DeleteFunc(branches, func(b string) bool { return b == "" || slices.Contains(defaults, git.Heads+b) })
	// tips are the commits at risk. others has the local branches that stay, and remote the remote branches.
	tips, others, remote := []string{head}, map[string]string{}, map[string]string{}
	for name, ref := range refs {
		branch, local := strings.CutPrefix(name, git.Heads)
		switch {
		case ref.Target != "":
			// A symbolic reference is only another name for a branch, and holds nothing once that is gone.
		case strings.HasPrefix(name, git.Remotes):
			remote[name] = ref.ID
		case local && !slices.Contains(branches, branch):
			others[name] = ref.ID
		default:
			tips = append(tips, ref.ID)
		}
	}
	// mainline has the tips of the default branch, and of the branch that the session has landed in.
	var mainline []string
	for _, name := range defaults {
		mainline = append(mainline, refs[name].ID)
	}
	if landed := others[git.ReadLine(r.GitDir, landedFile)]; landed != "" {
		mainline = append(mainline, landed)
	}
	slices.Sort(tips)
	tips = slices.DeleteFunc(slices.Compact(tips), func(id string) bool { return id == "" || slices.Contains(mainline, id) })
	if ahead, err := r.commits(ctx, tips, mainline); err != nil || len(ahead) == 0 {
		return 0, "", err
	}

	asking, cancel := context.WithTimeout(ctx, remoteDeadline)
	defer cancel()
	for _, branch := range branches {
		for _, name := range r.trackingRefs(ctx, refs, branch) {
			if gone, remoteHead := r.deletedOnRemote(asking, name); gone && !slices.Contains(defaults, name) {
				delete(remote, name)
				mainline = append(mainline, remoteHead...)
				advice = " (" + git.ShortRef(name) + " was deleted on the remote)"
			}
		}
	}
	safe := slices.AppendSeq(slices.Clone(mainline), maps.Values(remote))
	if len(remote) == 0 && advice == "" {
		// With nowhere to push, another branch is as safe as a commit can be.
		safe = slices.AppendSeq(safe, maps.Values(others))
	} else if base != "" {
		if alone, err := r.commits(ctx, []string{base}, slices.Collect(maps.Values(others))); err == nil && len(alone) == 0 {
			safe = append(safe, base)
		}
	}
	safe = append(safe, r.unfetchedTips(asking, branches)...)
	lost := map[string]bool{}
	for _, tip := range tips {
		commits, err := r.commits(ctx, []string{tip}, safe)
		if err != nil {
			return 0, "", err
		}
		if len(commits) > 0 && !slices.ContainsFunc(slices.Compact(slices.Clone(mainline)), func(target string) bool { return r.squashed(ctx, tip, target) }) {
			for _, id := range commits {
				lost[id] = true
			}
		}
	}
	return len(lost), advice, nil
}

// commits returns the commits that are reachable from tips but not from except.
func (r repo) commits(ctx context.Context, tips, except []string) ([]string, error) {
	if len(tips) == 0 {
		return nil, nil
	}
	revs := slices.Clone(tips)
	for _, id := range except {
		revs = append(revs, "^"+id)
	}
	out, err := r.feed(ctx, revs, "rev-list", "--stdin")
	return strings.Fields(out), err
}

// trackingRefs returns the remote branches that a branch was pushed to: its upstream, and those of its name.
func (r repo) trackingRefs(ctx context.Context, refs git.Refs, branch string) []string {
	names := remoteCopies(refs, branch)
	upstream, _ := r.run(ctx, "for-each-ref", "--format=%(upstream)", git.Heads+branch)
	if remote, _ := git.SplitBranch(upstream); remote != "" && refs[upstream].ID != "" && !slices.Contains(names, upstream) {
		names = append(names, upstream)
	}
	return names
}

// unfetchedTips returns the tips of remote branches that git does not track, if this repository has those commits.
// A push to such a branch leaves no local record, so the remote is asked. That applies to shallow, single-branch
// and bare clones, and to a branch that is pushed to a URL.
func (r repo) unfetchedTips(ctx context.Context, branches []string) []string {
	named, _ := r.run(ctx, "remote") // What cannot be found out counts as not pushed.
	remotes := strings.Fields(named)
	for _, branch := range branches {
		settings, _ := r.section(ctx, "branch."+branch)
		for _, s := range settings {
			if (s[0] == "remote" || s[0] == "pushremote") && s[1] != "." && !slices.Contains(remotes, s[1]) {
				remotes = append(remotes, s[1])
			}
		}
	}
	var tips []string
	for _, remote := range remotes {
		if fetched, _ := r.run(ctx, "config", "--get-all", "remote."+remote+".fetch"); strings.Contains(fetched, "refs/heads/*:refs/remotes/") {
			continue
		}
		heads, _ := git.Output(unattended(r.command(ctx, "ls-remote", "--heads", "--", remote)))
		for line := range strings.Lines(heads) {
			id, _, _ := strings.Cut(line, "\t")
			tips = append(tips, id)
		}
	}
	if tips == nil {
		return nil
	}
	present, _ := r.feed(ctx, tips, "rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin")
	return strings.Fields(present)
}

// deletedOnRemote reports whether the remote says that it no longer has a branch. Hosting services delete a branch
// when they merge it, so if the branch is gone, deletedOnRemote also fetches the remote's HEAD. The fetch moves no
// reference.
func (r repo) deletedOnRemote(ctx context.Context, trackingRef string) (gone bool, remoteHead []string) {
	remote, branch := git.SplitBranch(trackingRef)
	out, err := git.Output(unattended(r.command(ctx, "ls-remote", "--", remote, "HEAD", git.Heads+branch)))
	words := strings.Fields(out)
	if err != nil || slices.Contains(words, git.Heads+branch) {
		return false, nil
	}
	if i := slices.Index(words, "HEAD"); i > 0 {
		fetch := r.command(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-gc",
			"--no-recurse-submodules", "--refmap=", "--", remote, words[i-1])
		if unattended(fetch).Run() == nil {
			remoteHead = words[i-1 : i]
		}
	}
	return true, remoteHead
}

// unattended keeps a command that talks to a remote from asking for a password, and makes its child processes end with
// it.
func unattended(cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = append(cmd.Env, "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never")
	return proc.Isolate(cmd)
}

// squashed reports whether target has all the changes of tip, in other commits. That is so if merging tip into
// target would change nothing. Later commits of target may have edited the same lines. So squashed also tries merging
// into each commit of target that has the same patch as tip or as the whole branch. If git fails, the answer is no.
func (r repo) squashed(ctx context.Context, tip, target string) bool {
	fork, err := r.run(ctx, "merge-base", tip, target)
	if err != nil || fork == target {
		return false
	}
	// A branch that undid its own commits changes nothing in any merge, although no other branch has those commits.
	changed, err := r.run(ctx, "diff-tree", "-r", "--name-only", "-z", fork, tip)
	if err != nil || changed == "" {
		return false
	}
	if r.absorbs(ctx, target, tip) {
		return true
	}
	later, err := r.feed(ctx, append([]string{fork + ".." + target, "--"}, git.Records(changed)...),
		"rev-list", "--stdin", "--no-merges", "--max-count=500")
	if err != nil || later == "" {
		return false
	}
	// Given "COMMIT PARENT", diff-tree prints the patch between them under COMMIT's name.
	patches, err := r.feed(ctx, []string{tip, tip + " " + fork, later}, "diff-tree", "--stdin", "-p", "-U0")
	if err != nil {
		return false
	}
	ids, _ := r.feed(ctx, []string{patches}, "patch-id", "--stable")
	ours := map[string]bool{}
	for line := range strings.Lines(ids) {
		patch, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		if commit == tip {
			ours[patch] = true
		} else if ours[patch] && r.absorbs(ctx, commit, tip) {
			return true
		}
	}
	return false
}

// absorbs reports whether merging tip into commit would leave its files as they are.
func (r repo) absorbs(ctx context.Context, commit, tip string) bool {
	plain, err := r.withPlainMerges(ctx)
	if err != nil {
		return false
	}
	merged, err := plain.run(ctx, "merge-tree", "--write-tree", commit, tip)
	if err != nil {
		return false
	}
	tree, err := r.run(ctx, "rev-parse", commit+"^{tree}")
	return err == nil && merged == tree
}

// withPlainMerges returns a repo that merges every file line by line, whatever its attributes say. A
// merge driver such as "ours" or "union" can drop one side's change without a conflict, and that
// would pass for a change that the other side already has.
func (r repo) withPlainMerges(ctx context.Context) (repo, error) {
	const lineByLine = "git merge-file --quiet %A %O %B"
	// Git puts a driver's temporary files in the working directory, which must not be the worktree.
	plain := shared(r.CommonDir)
	plain.env = r.env
	plain.config = []string{"merge.renormalize", "false", "merge.union.driver", lineByLine}
	keys, err := plain.run(ctx, "config", "--list", "--name-only", "-z")
	for _, key := range git.Records(keys) {
		if strings.HasPrefix(key, "merge.") && strings.HasSuffix(key, ".driver") {
			plain.config = append(plain.config, key, lineByLine)
		}
	}
	return plain, err
}
