package worktree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/paths"
	"thole/internal/remove"
)

// A worktree, its submodules and their repositories store paths to each other. This file breaks and repairs those
// links.

// closedHead is the HEAD of the unusable repository that stands in for a closed worktree's own.
const closedHead = "ref: refs/heads/closed-by-thole"

// disconnect breaks the link from a closed worktree to its admin folder. Otherwise git, run in the trash, could
// reach a later worktree that gets an admin folder of the same name.
func (e *Entry) disconnect() error {
	dotGit := filepath.Join(e.tree(), ".git")
	if !e.inCheckout() {
		return writeLine(dotGit, "gitdir: closed; use thole session restore")
	}
	// `git clean -fdx` skips a folder that holds a repository. The unknown extension keeps git from using this
	// one.
	return errors.Join(
		remove.All(dotGit),
		os.MkdirAll(filepath.Join(dotGit, "objects"), 0o700),
		os.MkdirAll(filepath.Join(dotGit, "refs"), 0o700),
		writeLine(filepath.Join(dotGit, "HEAD"), closedHead),
		writeLine(filepath.Join(dotGit, "config"), "[core]\nrepositoryformatversion = 1\n[extensions]\nclosed-by-thole = true"))
}

// reconnect joins a worktree and its submodules to the admin folder, wherever the two are now.
func (e *Entry) reconnect(ctx context.Context) error {
	dotGit := filepath.Join(e.Dir, ".git")
	if git.ReadLine(dotGit, "HEAD") == closedHead {
		if err := remove.All(dotGit); err != nil {
			return err
		}
	}
	errs := []error{writeLine(dotGit, "gitdir: "+e.GitDir)}
	if git.RecordedTop(e.GitDir) != e.Dir {
		errs = append(errs, writeLine(filepath.Join(e.GitDir, "gitdir"), dotGit))
	}
	for module, path := range e.Submodules {
		errs = append(errs, reconnectSubmodule(ctx, filepath.Join(e.GitDir, module), filepath.Join(e.Dir, path)))
	}
	return errors.Join(errs...)
}

// Relink repairs the links of an open worktree and of its submodules, after it or its project has moved.
func Relink(ctx context.Context, dir string, project api.Project) error {
	if err := git.Relink(dir, CommonDir(project)); err != nil {
		return err
	}
	return relinkSubmodules(ctx, dir)
}

func relinkSubmodules(ctx context.Context, top string) error {
	c, ok := git.At(top)
	if !ok {
		return nil
	}
	all, err := distrusted(c).submodules(ctx)
	for _, m := range all {
		gitDir, folder := filepath.Join(c.GitDir, "modules", m.name), filepath.Join(top, m.path)
		if resolved, _ := files.RealPath(folder); resolved == folder && m.hasOwnFolder(all) && isRepository(gitDir) {
			err = errors.Join(err, reconnectSubmodule(ctx, gitDir, folder), relinkSubmodules(ctx, folder))
		}
	}
	return err
}

func reconnectSubmodule(ctx context.Context, gitDir, top string) error {
	// A submodule that has been removed has no .git file, and one that has been replaced has a folder.
	if !strings.HasPrefix(git.ReadLine(top, ".git"), "gitdir: ") {
		return nil
	}
	file, recorded := worktreeSetting(ctx, gitDir)
	return linkSubmodule(ctx, gitDir, top, file, recorded)
}

// connectSubmodule is [linkSubmodule] for a repository that has just been copied.
func (r repo) connectSubmodule(ctx context.Context) error {
	var file string
	if files.Exists(r.GitDir, "config.worktree") {
		file, _ = worktreeSetting(ctx, r.GitDir)
	}
	return linkSubmodule(ctx, r.GitDir, r.Top, cmp.Or(file, filepath.Join(r.GitDir, "config")), "")
}

// linkSubmodule makes a submodule's repository and its folder name each other. It sets core.worktree in the config
// file, if one is given and its recorded value is not right already.
func linkSubmodule(ctx context.Context, gitDir, top, file, recorded string) error {
	toFiles, err := filepath.Rel(gitDir, top)
	if err != nil {
		return err
	}
	if file != "" && recorded != toFiles {
		if _, err := git.Run(ctx, "/", "config", "--file", file, "core.worktree", toFiles); err != nil {
			return err
		}
	}
	toRepository, err := filepath.Rel(top, gitDir)
	if err != nil {
		return err
	}
	return writeLine(filepath.Join(top, ".git"), "gitdir: "+toRepository)
}

// worktreeSetting returns where a submodule's repository says that its files are, and the file that says so.
func worktreeSetting(ctx context.Context, gitDir string) (file, path string) {
	for _, name := range []string{"config.worktree", "config"} {
		file := filepath.Join(gitDir, name)
		if !files.Exists(file) {
			continue
		}
		if path, _ := git.Run(ctx, "/", "config", "--file", file, "core.worktree"); path != "" { // It fails if the key is not set.
			return file, path
		}
	}
	return "", ""
}

// isRepository reports whether dir is a repository's own folder, as .git is.
func isRepository(dir string) bool { return files.Exists(dir, "HEAD") && files.Exists(dir, "objects") }

// saveSubmodules notes where the submodules are, and hard-links each submodule's borrowed objects (its alternates) into
// the submodule's own repository. Those repositories lie in the admin folder and move with it. admin is that folder's
// current path.
func (e *Entry) saveSubmodules(ctx context.Context, admin string) error {
	if !files.Exists(admin, "modules") {
		return nil
	}
	e.Submodules = map[string]string{}
	return filepath.WalkDir(filepath.Join(admin, "modules"), func(dir string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || !d.IsDir():
			return err
		case isRepository(filepath.Dir(dir)) && d.Name() != "modules":
			return fs.SkipDir
		case !isRepository(dir):
			return nil
		}
		objects := filepath.Join(dir, "objects")
		linkObjects(alternates(objects), objects)
		module := strings.TrimPrefix(dir, admin+"/")
		_, top := worktreeSetting(ctx, dir)
		if top != "" && !filepath.IsAbs(top) {
			top = filepath.Join(e.GitDir, module, top)
		}
		if paths.Below(e.Dir, top) {
			e.Submodules[module] = strings.TrimPrefix(top, e.Dir+"/")
		}
		return nil
	})
}
