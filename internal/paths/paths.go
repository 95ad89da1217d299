// Package paths compares file paths. It goes by their text, so resolve symbolic links first where they matter.
package paths

import "path/filepath"

// Relative returns path relative to dir, and whether path is dir itself or lies below it.
func Relative(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// Within reports whether path is dir itself or lies below it.
func Within(dir, path string) bool {
	_, ok := Relative(dir, path)
	return ok
}

// Below is like [Within], but dir itself does not count.
func Below(dir, path string) bool {
	relative, ok := Relative(dir, path)
	return ok && relative != "."
}

// Abs returns path itself if it is absolute, and otherwise joins it to dir.
func Abs(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
