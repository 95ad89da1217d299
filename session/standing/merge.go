package standing

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/environ"
	"thole/internal/files"
	"thole/internal/git"
)

// maxAttributes is the most that is read of a .gitattributes file.
const maxAttributes = 1 << 20

// A version is a commit, with the uncommitted work on top of it if there is any.
type version struct {
	head string
	// tree has the files with the uncommitted work, and objects is the folder that stores it.
	tree, objects string
}

// A scratch is a temporary folder for the objects that merges write. It is made when it is first needed.
type scratch struct {
	dir     string
	commits map[version]string
	// settings has the merge settings for each repository.
	settings map[string][]string
}

func (s *scratch) remove() {
	if s.dir != "" {
		_ = os.RemoveAll(s.dir) // It is a temporary folder.
	}
}

// env returns the variables that let git read the repository and the versions, and write only to the scratch folder.
func (s *scratch) env(c git.Checkout, versions ...version) ([]string, error) {
	if s.dir == "" {
		dir, err := os.MkdirTemp(environ.TempDir(), "thole-merge-")
		if err != nil {
			return nil, err
		}
		*s = scratch{dir: dir, commits: map[version]string{}, settings: map[string][]string{}}
	}
	stores := []string{filepath.Join(c.CommonDir, "objects")}
	for _, v := range versions {
		if v.objects != "" {
			stores = append(stores, v.objects)
		}
	}
	return append(git.ObjectEnv(s.dir, stores...), "GIT_ALLOW_PROTOCOL=none"), nil
}

func command(ctx context.Context, c git.Checkout, env []string, args ...string) *exec.Cmd {
	cmd := c.Command(ctx, args...)
	cmd.Env = append(cmd.Env, env...)
	return cmd
}

// changedFiles returns the files that differ between a commit and a version.
func (s *scratch) changedFiles(ctx context.Context, c git.Checkout, since string, v version) (git.Diff, error) {
	env, err := s.env(c, v)
	if err != nil {
		return nil, err
	}
	out, err := git.Output(command(ctx, c, env, "diff-tree", "-r", "-z", "--no-renames", since, cmp.Or(v.tree, v.head), "--"))
	return git.ParseDiff(out), err
}

// merge returns the files that conflict between two versions. c's attributes apply to the given paths.
func (s *scratch) merge(ctx context.Context, c git.Checkout, a, b version, paths []string) ([]string, error) {
	env, err := s.env(c, a, b)
	if err != nil {
		return nil, err
	}
	var commits []string
	for _, v := range []version{a, b} {
		id, err := s.commit(ctx, c, env, v)
		if err != nil {
			return nil, err
		}
		commits = append(commits, id)
	}
	settings, err := s.mergeSettings(ctx, c)
	if err != nil {
		return nil, err
	}
	// Git puts a driver's temporary files in the working directory, which must not be the session's.
	top, err := s.copyAttributes(c, paths)
	if err != nil {
		return nil, err
	}
	cmd := command(ctx, c, append(env, "GIT_WORK_TREE="+top),
		"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", "--allow-unrelated-histories", commits[0], commits[1])
	cmd.Dir = top
	git.Configure(cmd, settings...)
	out, err := git.Output(cmd)
	if cmd.ProcessState.ExitCode() != 1 || out == "" { // Git exits with 1 after a merge with conflicts.
		return nil, err
	}
	conflicted := git.Records(out)[1:] // The merged tree comes first.
	for i, name := range conflicted {
		// Git moves a file that is in a folder's way to NAME~COMMIT.
		conflicted[i] = strings.TrimSuffix(strings.TrimSuffix(name, "~"+commits[0]), "~"+commits[1])
	}
	slices.Sort(conflicted)
	return slices.Compact(conflicted), nil
}

// commit returns a commit that has a version's files. Git merges only commits.
func (s *scratch) commit(ctx context.Context, c git.Checkout, env []string, v version) (id string, err error) {
	if v.tree == "" {
		return v.head, nil
	}
	if s.commits[v] == "" {
		const person = "Thole <> 0 +0000"
		cmd := command(ctx, c, env, "hash-object", "-t", "commit", "-w", "--stdin")
		s.commits[v], err = git.Feed(cmd, "tree "+v.tree+"\nparent "+v.head+"\nauthor "+person+"\ncommitter "+person+"\n\nUncommitted work\n")
	}
	return s.commits[v], err
}

// mergeSettings returns the settings that keep filters and merge drivers from running. That holds in a trusted
// project too, because a driver may install packages or ask questions, and nobody has asked for this merge.
// A driver whose command is `true` stays. It is the usual way to keep one side, and runs nothing.
func (s *scratch) mergeSettings(ctx context.Context, c git.Checkout) ([]string, error) {
	if known := s.settings[c.GitDir]; known != nil {
		return known, nil
	}
	out, err := git.Output(c.Command(ctx, "config", "--list", "-z"))
	if err != nil {
		return nil, err
	}
	settings := []string{"merge.renormalize", "false"}
	for key, value := range git.Settings(out) {
		if strings.HasPrefix(key, "merge.") && strings.HasSuffix(key, ".driver") {
			if value != "true" {
				value = "git merge-file --quiet %A %O %B || exit 1"
			}
			settings = append(settings, key, value)
		}
	}
	s.settings[c.GitDir] = settings
	return settings, nil
}

// copyAttributes returns a new folder with the checkout's .gitattributes files that apply to the paths.
func (s *scratch) copyAttributes(c git.Checkout, paths []string) (string, error) {
	top, err := os.MkdirTemp(s.dir, "top-")
	if err != nil {
		return "", err
	}
	folders := map[string]bool{".": true}
	for _, name := range paths {
		for dir := path.Dir(name); !folders[dir] && filepath.IsLocal(dir); dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	for dir := range folders {
		file, err := files.Open(filepath.Join(c.Top, dir, ".gitattributes"))
		if err != nil {
			continue // Most folders have none.
		}
		data, err := io.ReadAll(io.LimitReader(file, maxAttributes))
		err = errors.Join(err, file.Close(), os.MkdirAll(filepath.Join(top, dir), 0o700))
		if err := errors.Join(err, os.WriteFile(filepath.Join(top, dir, ".gitattributes"), data, 0o600)); err != nil {
			return "", err
		}
	}
	return top, nil
}
