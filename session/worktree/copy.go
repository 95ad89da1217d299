package worktree

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"thole/internal/clone"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/paths"
)

// Ignored is what git ignores in a checkout.
type Ignored struct {
	top string
	// paths lists a wholly ignored folder with a slash at its end, and leaves out what is inside it.
	paths []string
	// submodules has the folder of each submodule that is checked out, each before those inside it.
	submodules []string
}

// ListIgnored asks git what it ignores in the checkout at top, and in its submodules.
func ListIgnored(ctx context.Context, top string) (Ignored, error) {
	out, err := git.Run(ctx, top, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	ignored := Ignored{top: top, paths: git.Records(out)}
	checkout, ok := git.At(top)
	if err != nil || !ok || !files.Exists(top, ".gitmodules") {
		return ignored, err
	}
	all, _ := repo{Checkout: checkout}.submodules(ctx) // A .gitmodules with a conflict in it must not stop the rest.
	for _, m := range all {
		if _, filled := git.At(filepath.Join(top, m.path)); !filled || files.Obstacle(top, m.path+"/") != "" {
			continue
		}
		inner, err := ListIgnored(ctx, filepath.Join(top, m.path))
		if err != nil {
			return ignored, err
		}
		for _, name := range inner.paths {
			ignored.paths = append(ignored.paths, m.path+"/"+name)
		}
		ignored.submodules = append(ignored.submodules, m.path+"/")
		for _, name := range inner.submodules {
			ignored.submodules = append(ignored.submodules, m.path+"/"+name)
		}
	}
	return ignored, nil
}

// ignoredIn returns those of the names that git would ignore in the checkout to. A submodule's own rules decide for its
// files, and nothing is ignored in one that is empty there.
func (from Ignored) ignoredIn(ctx context.Context, to string, names []string) (map[string]bool, error) {
	byHolder := map[string][]string{}
	for _, name := range names {
		holder := ""
		for _, dir := range from.submodules {
			if covers(dir, name) {
				holder = dir
			}
		}
		byHolder[holder] = append(byHolder[holder], name[len(holder):])
	}
	ignored := map[string]bool{}
	for holder, names := range byHolder {
		if !files.Exists(to, holder, ".git") {
			continue
		}
		found, err := git.CheckIgnore(git.Command(ctx, filepath.Join(to, holder), "check-ignore", "--no-index", "-z", "--stdin"), names)
		if err != nil {
			return nil, err
		}
		for _, name := range found {
			ignored[holder+name] = true
		}
	}
	return ignored, nil
}

// Copy copies the ignored files and folders that match patterns into the checkout to, and returns their paths.
// Patterns work as in .gitignore, except that only a pattern with a path, such as build/*.env, matches inside an
// ignored folder. Nothing is overwritten, or written outside that checkout. A file that git would not ignore there is
// left out, so that a secret cannot slip into a commit.
func (from Ignored) Copy(ctx context.Context, to string, patterns []string) (copied, notIgnored []string, err error) {
	wanted, err := from.match(patterns)
	if err != nil || len(wanted) == 0 {
		return nil, nil, err
	}
	target, err := os.OpenRoot(to)
	if err != nil {
		return nil, nil, err
	}
	defer target.Close()
	wanted = slices.DeleteFunc(wanted, func(name string) bool { return files.Exists(to, name) || files.Obstacle(to, name) != "" })

	ignored, err := from.ignoredIn(ctx, to, wanted)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range wanted {
		if !ignored[name] {
			notIgnored = append(notIgnored, name)
			continue
		}
		if err := copyTree(ctx, from.top, target, name); err != nil {
			return copied, notIgnored, fmt.Errorf("copying %s: %w", name, err)
		}
		copied = append(copied, name)
	}
	return copied, notIgnored, nil
}

// match returns the ignored paths that the patterns select.
func (from Ignored) match(patterns []string) ([]string, error) {
	top, ignored := from.top, from.paths
	candidates := slices.Clone(ignored)
	for _, pattern := range patterns {
		if strings.HasPrefix(pattern, "!") || !strings.Contains(strings.Trim(pattern, "/"), "/") || strings.HasPrefix(pattern, "**/") {
			continue
		}
		err := doublestar.GlobWalk(os.DirFS(top), strings.Trim(pattern, "/"), func(name string, d fs.DirEntry) error {
			if d.IsDir() {
				name += "/"
			}
			if slices.ContainsFunc(ignored, func(dir string) bool { return covers(dir, name) }) {
				candidates = append(candidates, name)
			}
			return nil
		}, doublestar.WithNoFollow())
		if err != nil {
			return nil, fmt.Errorf("the copy pattern %q: %w", pattern, err)
		}
	}
	slices.Sort(candidates)
	var wanted []string
	for _, name := range slices.Compact(candidates) {
		if selected(patterns, name) && (len(wanted) == 0 || !covers(wanted[len(wanted)-1], name)) && !isTiedToItsPath(top, name) {
			wanted = append(wanted, name)
		}
	}
	return wanted, nil
}

// isTiedToItsPath reports whether a folder works only where it is: a linked worktree, a Python environment, which is
// often called .env, or a CMake build folder, whose copy would go on compiling the original's sources.
func isTiedToItsPath(top, name string) bool {
	c, ok := git.At(filepath.Join(top, name))
	return ok && c.Linked() || files.Exists(top, name, "pyvenv.cfg") || files.Exists(top, name, "CMakeCache.txt")
}

func covers(dir, name string) bool {
	return strings.HasSuffix(dir, "/") && strings.HasPrefix(name, dir)
}

// selected reports whether the last pattern that matches name, or a folder above it, lacks a "!".
func selected(patterns []string, name string) bool {
	for _, pattern := range slices.Backward(patterns) {
		pattern, negated := strings.CutPrefix(pattern, "!")
		pattern, foldersOnly := strings.CutSuffix(pattern, "/")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		for at, folder := path.Clean(name), strings.HasSuffix(name, "/"); at != "."; at, folder = path.Dir(at), true {
			if (folder || !foldersOnly) && doublestar.MatchUnvalidated(strings.TrimPrefix(pattern, "/"), at) {
				return !negated
			}
		}
	}
	return false
}

// copyTree keeps the files' times. A build tool then sees that the new checkout's sources are newer than a copied cache,
// and does not take what was built from the original's sources for up to date.
func copyTree(ctx context.Context, from string, target *os.Root, name string) error {
	if err := target.MkdirAll(path.Dir(path.Clean(name)), 0o777); err != nil {
		return err
	}
	source, to := filepath.Join(from, name), target.Name()
	err := clone.Tree(ctx, source, filepath.Join(to, name), clone.Options{
		KeepTimes:    true,
		SkipVanished: true, // A build may be running.
		Skip: func(dir string, entries []fs.DirEntry) bool {
			return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
				return slices.Contains([]string{".git", "pyvenv.cfg", "CMakeCache.txt"}, e.Name()) && isTiedToItsPath(dir, ".")
			})
		},
		Link: func(at, link string) (string, error) {
			leadsTo := paths.Abs(filepath.Dir(at), link)
			inside, stays := paths.Relative(from, leadsTo)
			switch {
			case !stays: // A relative link that leaves the checkout would lead elsewhere from the new one.
				return leadsTo, nil
			case filepath.IsAbs(link) && at != source: // A copied folder must not lead back to the original's code.
				return filepath.Join(to, inside), nil
			}
			return link, nil
		},
	})
	if err != nil || path.Base(name) != "node_modules" {
		return err
	}
	return clone.RetargetShims(from, to, name)
}
