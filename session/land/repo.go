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

// run runs a command that the journal need not undo.
func (r repo) run(ctx context.Context, args ...string) (string, error) {
	return git.Output(r.command(ctx, args...))
}

// change runs a command that belongs to the journal's operation. The command runs to its end,
// even if the caller leaves or the daemon dies.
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
	out, err := r.run(ctx, "diff-files", "--raw", "-z", "--ignore-submodules=dirty", "--diff-filter=M")
	stale := git.ParseDiff(out).Where(git.Difference.ToSubmodule)
	if err != nil || len(stale) == 0 {
		return err
	}
	for i, path := range stale {
		stale[i] = ":(literal)" + path
	}
	return r.change(ctx, append([]string{"submodule", "--quiet", "update", "--checkout", "--recursive", "--"}, stale...)...)
}

func (r repo) diff(ctx context.Context, from, to string) (git.Diff, error) {
	out, err := r.run(ctx, "diff-tree", "-r", "--raw", "-z", "--no-renames", "--ignore-submodules=none", from, to)
	return git.ParseDiff(out), err
}

func (r repo) status(ctx context.Context, untracked bool) (git.Status, error) {
	mode := "--untracked-files=no"
	if untracked {
		mode = "--untracked-files=all"
	}
	out, err := r.run(ctx, "status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=untracked", mode)
	return git.ParseStatus(out), err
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
