package project

import (
	"thole/internal/files"
	"thole/internal/git"
)

// ConfigDir returns the folder whose thole.toml applies to dir. A worktree that has none uses the main checkout's, so
// that the file counts before it is committed.
func ConfigDir(dir string) string {
	if other := FallbackConfigDir(dir); other != "" && files.Exists(other, ConfigFile) {
		return other
	}
	return dir
}

// FallbackConfigDir returns the main checkout if dir is a worktree with no thole.toml of its own, and otherwise "".
func FallbackConfigDir(dir string) string {
	if files.Exists(dir, ConfigFile) {
		return ""
	}
	checkout, ok := git.At(dir)
	if !ok || !checkout.Linked() {
		return ""
	}
	main, ok := git.MainCheckout(checkout.ProjectDir())
	if !ok || main.Top == dir {
		return ""
	}
	return main.Top
}
