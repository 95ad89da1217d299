package editor

import (
	"path/filepath"

	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
)

// A place is the file or folder that a URI names.
type place struct {
	// given is the path as the editor has it, and path the real one.
	given, path string
	checkout    git.Checkout
	// If the checkout is a submodule, superprojects lists the top folders of the checkouts around it, the nearest first.
	superprojects []string
	// bare is set if the checkout only holds a bare repository.
	bare bool
	// If this file is the copy of a shared file, original is the file that was shared, and sharedIn is the session that
	// keeps the copy.
	original *place
	sharedIn api.SessionID
}

// placeOf is [newPlace] for a file that may be the copy of a shared file.
func (ws *Windows) placeOf(u uri.URI) *place {
	p := newPlace(u)
	if id, source := ws.Original(p.path); id != 0 {
		p.sharedIn, p.original = id, newPlace(uri.File(source))
	}
	return p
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
