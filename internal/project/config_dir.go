package project

import (
	"thole/internal/files"
	"thole/internal/git"
)

// ConfigDir returns the folder whose thole.toml applies to dir. A worktree that has none uses the main checkout's, so
// that the file counts before it is committed.
func ConfigDir(dir string) string {
	if files.Exists(dir, ConfigFile) {
		return dir
	}
	checkout, ok := git.At(dir)
	if !ok || !checkout.Linked() {
		return dir
	}
	main, ok := git.MainCheckout(checkout.ProjectDir())
	if !ok || !files.Exists(main.Top, ConfigFile) {
		return dir
	}
	return main.Top
}
