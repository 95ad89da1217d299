package editor

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"go.lsp.dev/uri"

	"thole/internal/config"
	"thole/internal/git"
)

// verdictLife bounds how long git's word on a file is used, for the rules that are kept outside the
// checkout and so are not stamped.
const verdictLife = 5 * time.Second

// A place is where a URI leads.
type place struct {
	// given is the path as the editor has it, and path the real one.
	given, path string
	checkout    git.Checkout

	mu      sync.Mutex
	verdict verdict
}

// A verdict is whether git ignored a file while the files that decide it were as stamped.
type verdict struct {
	ignored bool
	stamps  []config.Stamp
	until   time.Time
}

func newPlace(u uri.URI) *place {
	p := &place{given: filepath.Clean(u.FsPath())}
	p.path = realPath(p.given)
	p.checkout, _ = git.Find(p.path)
	return p
}

// realPath resolves as much of path as exists: a new buffer has no file yet.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// within returns path relative to dir, if it lies at or below it.
func within(dir, path string) (string, bool) {
	if path == dir {
		return ".", true
	}
	return strings.CutPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// ignored reports whether git ignores the file, which lies in the checkout at top.
func (p *place) ignored(ctx context.Context, top string) (bool, error) {
	stamps := []config.Stamp{config.StampOf(filepath.Join(p.checkout.CommonDir, "info", "exclude"))}
	for dir := p.path; len(dir) > len(top); {
		dir = filepath.Dir(dir)
		stamps = append(stamps, config.StampOf(filepath.Join(dir, ".gitignore")))
	}
	p.mu.Lock()
	v := p.verdict
	p.mu.Unlock()
	if time.Now().Before(v.until) && slices.Equal(stamps, v.stamps) {
		return v.ignored, nil
	}
	relative, _ := within(top, p.path)
	ignored, err := git.Holds(ctx, top, "check-ignore", "--quiet", "--", "./"+relative)
	if err == nil {
		p.mu.Lock()
		p.verdict = verdict{ignored: ignored, stamps: stamps, until: time.Now().Add(verdictLife)}
		p.mu.Unlock()
	}
	return ignored, err
}
