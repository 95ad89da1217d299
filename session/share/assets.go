package share

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/paths"
	"thole/internal/text"
)

const (
	// MaxAssets is how many files may be copied with a shared page. The page and those files may total [api.MaxShare]
	// bytes.
	MaxAssets = 5000
	// maxLookups is how many paths are tried for one page, whether or not they exist.
	maxLookups = 10 * MaxAssets
)

var (
	errOutside = errors.New("outside the session")
	errSecret  = errors.New("secret")
	errNoRoom  = fmt.Errorf("past the limit of %d files and %d MiB", MaxAssets, api.MaxShare>>20)
)

// A Source is a folder from which a shared page's assets may be copied.
type Source struct {
	// Root is the folder's real path.
	Root   string
	Secret func(paths ...string) bool
}

// Open opens a file by its path from the root, unless it is secret or a link leads out of the root.
func (s Source) Open(name string) (*os.File, fs.FileInfo, error) {
	if !filepath.IsLocal(name) {
		return nil, nil, errOutside
	}
	path := filepath.Join(s.Root, name)
	file, info, err := Open(path)
	if err != nil {
		return nil, nil, err
	}
	switch inside, ok := paths.Relative(s.Root, file.Name()); {
	case !ok:
		err = errOutside
	case s.Secret(path, file.Name()) || slices.Contains(strings.Split(strings.ToLower(inside), "/"), ".git"):
		err = errSecret
	default:
		return file, info, nil
	}
	file.Close()
	return nil, nil, err
}

// Assets are the files that an HTML or Markdown page needs, directly or through each other.
type Assets struct {
	// Names are their paths from the source's root, as the pages spell them.
	Names []string
	// leftOut has the paths of the assets that cannot be copied, grouped by the reason.
	leftOut map[error][]string
}

// A search follows the references of a page.
type search struct {
	Source
	Assets
	// page is the shared file, and base the address in its base element.
	page, base string
	room       int64
	seen       map[string]bool
	pending    [linked + 1][]string
	// scripted says that some file has a script.
	scripted bool
}

// AssetsOf finds the assets of an open file. For a page outside the root no assets are copied, but the files that it
// refers to are reported as left out.
func (s Source) AssetsOf(page *os.File, size int64) Assets {
	name, err := filepath.Rel(s.Root, page.Name())
	if err != nil || !isHTML(name) && !isMarkdown(name) {
		return Assets{}
	}
	f := &search{Source: s, Assets: Assets{leftOut: map[error][]string{}}, page: name, room: api.MaxShare - size, seen: map[string]bool{name: true}}
	f.read(name, page, size)
	f.takePending()
	// A script can compute file names, which this search cannot find. So for an index.html in a folder of its own, such
	// as a generated report, also take the folder's other web files.
	if f.scripted && filepath.Base(name) == "index.html" && filepath.Dir(name) != "." && filepath.IsLocal(name) {
		f.queueFolder(filepath.Dir(name))
		f.takePending()
	}
	return f.Assets
}

func (f *search) read(name string, file *os.File, size int64) {
	references := referencesReader(name)
	if references == nil || name != f.page && isMarkdown(name) {
		return
	}
	data := make([]byte, size)
	n, _ := io.ReadFull(io.NewSectionReader(file, 0, size), data) // A file that has shrunk is judged by what it has.
	f.scripted = f.scripted || hasExtension(name, ".js", ".mjs") || isHTML(name) && strings.Contains(string(data[:n]), "<script")
	var base string
	if isHTML(name) {
		base = baseOf(data[:n])
	}
	if name == f.page {
		f.base = base
	}
	for _, r := range references(data[:n]) {
		f.queue(f.target(name, pathOf(r.address, base)), r.role)
		if r.role == guessed { // An address in a script is relative to the page, unless it is an import.
			f.queue(f.target(f.page, pathOf(r.address, f.base)), guessed)
		}
	}
}

// target resolves a path that appears in the file from, and returns it relative to the root. It returns "" if there is
// nothing to look up.
func (f *search) target(from, path string) string {
	switch {
	case path == "" || len(f.seen) >= maxLookups:
		return ""
	case !strings.HasPrefix(path, "/"):
		return filepath.Join(filepath.Dir(from), path)
	case isMarkdown(from): // Previews take such a path from the top of the project.
		return filepath.Clean(path)[1:]
	}
	return f.locate(f.page, path)
}

// locate resolves a site-absolute path, such as /assets/app.js, and returns it relative to the root. A page does not
// say which folder is the top of its site, so locate uses the nearest folder above the page that has the file.
func (s Source) locate(page, path string) string {
	for dir := filepath.Dir(page); ; dir = filepath.Dir(dir) {
		name := filepath.Join(dir, filepath.Clean(path))
		if dir == "." || files.Exists(filepath.Join(s.Root, name)) {
			return name
		}
	}
}

func (f *search) queue(name string, r role) {
	if name != "" && !f.seen[name] && len(f.seen) < maxLookups {
		f.seen[name] = true
		f.pending[r] = append(f.pending[r], name)
	}
}

// queueFolder queues the files that a page could load from a folder, without hidden files and installed packages.
func (f *search) queueFolder(dir string) {
	visited := 0
	_ = fs.WalkDir(os.DirFS(f.Root), dir, func(name string, entry fs.DirEntry, err error) error {
		visited++
		switch {
		case visited > maxLookups:
			return fs.SkipAll
		case err != nil: // What cannot be read is left out.
		case name != dir && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case isWebFile(name):
			f.queue(name, guessed)
		}
		return nil //nolint:nilerr // One unreadable entry does not end the walk.
	})
}

func (f *search) takePending() {
	for {
		r := slices.IndexFunc(f.pending[:], func(names []string) bool { return len(names) > 0 })
		if r < 0 {
			return
		}
		name := f.pending[r][0]
		f.pending[r] = f.pending[r][1:]
		err := f.take(name)
		if errors.Is(err, errNoRoom) || role(r) != guessed && (errors.Is(err, errOutside) || errors.Is(err, errSecret)) {
			f.leftOut[err] = append(f.leftOut[err], name)
		}
	}
}

func (f *search) take(name string) error {
	if !filepath.IsLocal(f.page) {
		return errOutside
	}
	file, info, err := f.Open(name)
	if errors.Is(err, errTooLarge) {
		return errNoRoom
	} else if err != nil {
		return err
	}
	defer file.Close()
	if len(f.Names) == MaxAssets || info.Size() > f.room {
		return errNoRoom
	}
	f.Names, f.room = append(f.Names, name), f.room-info.Size()
	f.read(name, file, info.Size())
	return nil
}

// message tells whoever shared the page what its copy lacks.
func (a Assets) message() string {
	var parts []string
	for _, why := range []error{errOutside, errSecret, errNoRoom} {
		if names := a.leftOut[why]; len(names) > 0 {
			example := text.Line(text.Shorten(filepath.Base(names[0]), 80))
			parts = append(parts, fmt.Sprintf("%s (%v), such as %s", text.Count(len(names), "file"), why, example))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "The copy lacks what the page refers to: " + strings.Join(parts, "; ") + "."
}
