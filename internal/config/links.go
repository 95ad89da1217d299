package config

import (
	"os"
	"path/filepath"
	"strings"

	"thole/internal/files"
)

// maxLinks is how many symbolic links a path may lead through, as in Linux.
const maxLinks = 40

// namesOf returns every name of an absolute path: the path itself, and the path after each symbolic link in it is followed.
func namesOf(path string) []string {
	names := []string{path}
	if files.KnownReal(path) {
		return names
	}
	resolved, rest := "/", path
	for filepath.IsAbs(path) && rest != "" && len(names) <= maxLinks {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, part)
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = target + "/" + rest
		names = append(names, filepath.Join(resolved, rest))
	}
	return names
}
