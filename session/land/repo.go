package land

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/proc"
	"thole/internal/text"
)

// maxGitOutput is how much of what a failed git command and its hooks printed goes into an error.
const maxGitOutput = 4000

// A repo runs git in one checkout as the user would: with their hooks, signing and identity.
type repo struct {
	git.Checkout
	worktrees Worktrees
	// byUser lets the repository's own commands run even in an untrusted project.
	byUser bool
	// env is the environment of the user's shell, if the call came from one.
	env []string
	// journal is set while an operation changes the checkout.
	journal *journal
}

func (l *Landings) repoOf(call api.Call) (repo, error) {
	c, ok := git.At(call.Session.Dir)
	if !ok || c.Bare() {
		return repo{}, fmt.Errorf("%s is not a git checkout", text.Line(call.Session.Dir))
	}
	r := repo{Checkout: c, worktrees: l.opts.Worktrees, byUser: call.IsUser()}
	if call.IsUser() && call.Via == api.ViaCLI {
		r.env = call.Env
	}
	return r, nil
}

// in returns the same caller's repo for another checkout.
func (r repo) in(c git.Checkout) repo {
	r.Checkout = c
	return r
}

func (r repo) command(ctx context.Context, args ...string) *exec.Cmd {
	if r.byUser {
		ctx = git.WithTrust(ctx, true)
	}
	cmd := git.Command(ctx, r.Top, args...)
	if len(r.env) > 0 {
		cmd.Env = git.Sanitize(r.env)
	}
	cmd.Env = append(cmd.Env, "GIT_EDITOR=:")
	git.Configure(cmd, "maintenance.auto", "false", "submodule.recurse", "false")
	return proc.Isolate(cmd)
}

// read runs a command that the journal need not undo.
func (r repo) read(ctx context.Context, args ...string) (string, error) {
	return git.Output(r.command(ctx, args...))
}

// change runs a command of the journal's operation to its end, even if the caller leaves or the daemon dies.
func (r repo) change(ctx context.Context, args ...string) error { return r.feed(ctx, "", args...) }

// feed is [repo.change] with standard input.
func (r repo) feed(ctx context.Context, input string, args ...string) error {
	cmd := r.command(context.WithoutCancel(ctx), args...)
	cmd.Env = append(cmd.Env, "GIT_REFLOG_ACTION="+r.journal.Mark)
	git.Configure(cmd, "core.logAllRefUpdates", "true")
	if input != "" {
		// A pipe would give git only a part if the daemon died.
		path := filepath.Join(r.journal.dir, "input")
		if err := os.WriteFile(path, []byte(input), 0o600); err != nil {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		cmd.Stdin = file
	}
	output := r.journal.output
	start, err := output.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Run(); err != nil {
		end, _ := output.Seek(0, io.SeekEnd) // Without the output, the error still has the exit status.
		start = max(start, end-maxGitOutput)
		printed, _ := io.ReadAll(io.NewSectionReader(output, start, end-start))
		return fmt.Errorf("git %s failed (%w): %s", args[0], err, text.Lines(strings.TrimSpace(string(printed))))
	}
	return nil
}

// branch returns the full name of the branch that is checked out, or "".
func (r repo) branch() string {
	if ref, ok := strings.CutPrefix(r.Head(), "ref: "); ok {
		return ref
	}
	return ""
}

func (r repo) isAncestor(ctx context.Context, ancestor, commit string) bool {
	return ancestor == commit || r.command(ctx, "merge-base", "--is-ancestor", ancestor, commit).Run() == nil
}

// snapshot makes a commit that no branch keeps, so it needs neither a signature nor the user's identity.
func (r repo) snapshot(ctx context.Context, tree, parent string) (string, error) {
	cmd := r.command(ctx, "commit-tree", "--no-gpg-sign", "-m", "Uncommitted work", "-p", parent, tree)
	cmd.Env = append(cmd.Env, "GIT_AUTHOR_NAME=Thole", "GIT_AUTHOR_EMAIL=thole@localhost", "GIT_COMMITTER_NAME=Thole", "GIT_COMMITTER_EMAIL=thole@localhost")
	return git.Output(cmd)
}

// updateSubmodules checks out the commits that the index names, in the submodules that are present.
func (r repo) updateSubmodules(ctx context.Context) error {
	if !files.Exists(r.Top, ".gitmodules") {
		return nil
	}
	out, err := r.read(ctx, "diff-files", "--raw", "-z", "--ignore-submodules=dirty", "--diff-filter=M")
	if err != nil {
		return err
	}
	var stale []string
	for _, d := range parseDiff(out) {
		if d.submodule {
			stale = append(stale, ":(literal)"+d.path)
		}
	}
	if stale == nil {
		return nil
	}
	return r.change(ctx, append([]string{"submodule", "--quiet", "update", "--checkout", "--recursive", "--"}, stale...)...)
}

// A difference is one path that differs between two trees.
type difference struct {
	path             string
	added, submodule bool
}

func (r repo) diff(ctx context.Context, from, to string) ([]difference, error) {
	out, err := r.read(ctx, "diff-tree", "-r", "--raw", "-z", "--no-renames", "--ignore-submodules=none", from, to)
	return parseDiff(out), err
}

func parseDiff(raw string) (found []difference) {
	for fields := git.Records(raw); len(fields) >= 2; fields = fields[2:] {
		// :MODE MODE ID ID STATUS
		found = append(found, difference{path: fields[1], added: strings.HasSuffix(fields[0], " A"), submodule: strings.Contains(fields[0], " 160000 ")})
	}
	return found
}

// A status lists a checkout's uncommitted work.
type status struct {
	// tracked has the changes to what the index knows. Intended are those of them that `git add -N` announced.
	tracked, intended []string
	// unstaged are the tracked files, other than submodules, that differ from the index.
	unstaged  []string
	untracked []string
	unmerged  []string
	// submodules have uncommitted changes inside them.
	submodules []string
}

func (r repo) status(ctx context.Context, untracked bool) (status, error) {
	mode := "--untracked-files=no"
	if untracked {
		mode = "--untracked-files=all"
	}
	out, err := r.read(ctx, "status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=untracked", mode)
	var s status
	for _, record := range git.Records(out) {
		switch record[0] {
		case '?':
			s.untracked = append(s.untracked, record[2:])
		case 'u':
			s.unmerged = append(s.unmerged, strings.SplitN(record, " ", 11)[10])
		case '1':
			// 1 XY SUBMODULE MODE MODE MODE ID ID PATH
			fields := strings.SplitN(record, " ", 9)
			s.tracked = append(s.tracked, fields[8])
			if fields[1][1] != '.' && fields[2][0] == 'N' {
				s.unstaged = append(s.unstaged, fields[8])
			}
			if fields[1] == ".A" {
				s.intended = append(s.intended, fields[8])
			}
			if fields[2][2] == 'M' {
				s.submodules = append(s.submodules, fields[8])
			}
		}
	}
	return s, err
}

// add runs `git add` on exactly these paths.
func (r repo) add(ctx context.Context, paths []string, flags ...string) error {
	if len(paths) == 0 {
		return nil
	}
	list := ":(literal)" + strings.Join(paths, "\x00:(literal)")
	return r.feed(ctx, list, append([]string{"add", "--pathspec-from-file=-", "--pathspec-file-nul"}, flags...)...)
}

func short(id string) string { return id[:min(len(id), 10)] }
