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
		dir, err := os.MkdirTemp("", "thole-merge-")
		if err != nil {
			return nil, err
		}
		*s = scratch{dir: dir, commits: map[version]string{}, settings: map[string][]string{}}
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace // A path may have a colon.
	stores := []string{`"` + quote(filepath.Join(c.CommonDir, "objects")) + `"`}
	for _, v := range versions {
		if v.objects != "" {
			stores = append(stores, `"`+quote(v.objects)+`"`)
		}
	}
	return []string{"GIT_OBJECT_DIRECTORY=" + s.dir, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strings.Join(stores, ":"), "GIT_ALLOW_PROTOCOL=none"}, nil
}

func command(ctx context.Context, c git.Checkout, env []string, args ...string) *exec.Cmd {
	cmd := c.Command(ctx, args...)
	cmd.Env = append(cmd.Env, env...)
	return cmd
}

// changedFiles returns git's status letter for each file that differs between a commit and a version.
func (s *scratch) changedFiles(ctx context.Context, c git.Checkout, since string, v version) (map[string]byte, error) {
	env, err := s.env(c, v)
	if err != nil {
		return nil, err
	}
	out, err := git.Output(command(ctx, c, env, "diff-tree", "-r", "-z", "--no-renames", "--name-status", since, cmp.Or(v.tree, v.head), "--"))
	changed := map[string]byte{}
	for fields := strings.Split(out, "\x00"); len(fields) >= 2; fields = fields[2:] {
		changed[fields[1]] = fields[0][0]
	}
	return changed, err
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
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 || out == "" {
		return nil, err
	}
	conflicted := strings.Split(strings.TrimRight(out, "\x00"), "\x00")[1:] // The merged tree comes first.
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
		cmd.Stdin = strings.NewReader("tree " + v.tree + "\nparent " + v.head + "\nauthor " + person + "\ncommitter " + person + "\n\nUncommitted work\n")
		s.commits[v], err = git.Output(cmd)
	}
	return s.commits[v], err
}

// mergeSettings returns the settings that keep filters and merge drivers from running. That holds in a trusted
// project too, because a driver may install packages or ask questions, and nobody has asked for this merge.
// The usual driver for keeping one side, true, does nothing and so stays.
func (s *scratch) mergeSettings(ctx context.Context, c git.Checkout) ([]string, error) {
	if known := s.settings[c.GitDir]; known != nil {
		return known, nil
	}
	out, err := git.Output(c.Command(ctx, "config", "--list", "-z"))
	if err != nil {
		return nil, err
	}
	settings := []string{"merge.renormalize", "false"}
	for entry := range strings.SplitSeq(out, "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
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
