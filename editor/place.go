package editor

import (
	"path/filepath"

	"go.lsp.dev/uri"

	"thole/internal/files"
	"thole/internal/git"
)

// A place is the file or folder that a URI names.
type place struct {
	// given is the path as the editor has it, and path the real one.
	given, path string
	checkout    git.Checkout
	// superprojects are the tops of the checkouts that the checkout is a submodule of, the nearest first.
	superprojects []string
	// bare is set if the checkout only holds a bare repository.
	bare bool
}

func newPlace(u uri.URI) *place {
	p := &place{given: filepath.Clean(u.FsPath())}
	p.path = realPath(p.given)
	if checkout, ok := git.Find(p.path); ok {
		p.checkout, p.superprojects, p.bare = checkout, checkout.Superprojects(), checkout.Bare()
	}
	return p
}

// realPath resolves as much of path as exists: a new buffer has no file yet.
func realPath(path string) string {
	if resolved, err := files.RealPath(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
