package secret

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/config"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/identity"
	"thole/internal/watch"
)

const (
	// maxRetired bounds the values of a project that are masked although no file has them any more.
	maxRetired = 20000
	// maxWatches bounds the folders that are watched for one checkout.
	maxWatches = 32
)

// Includes returns the secret files that the task files of dir name, and the files that it read to find them.
type Includes func(dir string, isSecret func(paths ...string) bool) (secretFiles, taskFiles []string)

// Options are what an [Index] needs of the daemon.
type Options struct {
	// Dir is a private folder that gets each project's fingerprints.
	Dir      string
	Settings func() config.Settings
	Includes Includes
	Watcher  *watch.Watcher
	Log      *slog.Logger
}

// An Index knows the secret values of each project. Output outlives the file that it quotes, so a value
// stays known after it has left its file: in memory, and for the next daemon as a fingerprint.
type Index struct {
	opts Options

	mu       sync.Mutex
	projects map[string]*project
}

// New returns an Index. It reads nothing until it is asked.
func New(opts Options) *Index { return &Index{opts: opts, projects: map[string]*project{}} }

// A project holds the values of all its checkouts.
type project struct {
	*Options
	// folder is the identity of the project's folder when it was last there. [Index.mu] guards it.
	folder identity.ID

	// mu makes a caller wait for a reading that is under way, and so is held while files are read.
	mu  sync.Mutex
	dir string
	// source is the file that the fingerprints were last read from or saved to.
	source    string
	saved     saved
	positions map[fingerprint]int
	masker    *Masker
	patterns  []string
	checkouts map[string]*checkout
	files     map[string]stamp
	// unwatch has, for each open session, the function that stops the watch on each of its folders.
	unwatch map[api.SessionID]map[string]func()
	// unsaved is set while the file lacks some of the fingerprints.
	unsaved bool
}

// saved is the content of a project's file. The values are in the order in which they were found.
type saved struct {
	// Folder finds the file again after the project's folder has been renamed.
	Folder identity.ID `json:"folder,omitempty"`
	Salt   string      `json:"salt"`
	Values []value     `json:"values"`
}

// project returns the project of a session, even if the project's folder has moved to a new path.
func (x *Index) project(s api.Session) *project {
	dir := s.Project.Dir
	folder := identity.Of(dir)
	x.mu.Lock()
	defer x.mu.Unlock()
	if folder != "" && (x.projects[dir] == nil || x.projects[dir].folder != folder) {
		for oldDir, p := range x.projects {
			if p.folder == folder {
				delete(x.projects, oldDir)
				x.projects[dir] = p
				break
			}
		}
	}
	if x.projects[dir] == nil {
		x.projects[dir] = &project{Options: &x.opts, unwatch: map[api.SessionID]map[string]func(){}}
	}
	x.projects[dir].folder = cmp.Or(folder, x.projects[dir].folder)
	return x.projects[dir]
}

// For returns the masker of a session, after a look at its secret files and those of its main checkout.
func (x *Index) For(s api.Session) *Masker { return x.since(s, time.Now()) }

// since is like [Index.For], but may reuse a search of a large tree that began after t. It then misses a secret file
// that is newer than the search, if that is the first one in its folder.
func (x *Index) since(s api.Session, t time.Time) *Masker {
	if s.Project.Dir == "" {
		return nil
	}
	p := x.project(s)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refreshLocked(s, t)
	return p.masker
}

// Watch reads a session's values now, and calls changed whenever they may have to be read again, until
// [Index.Forget]. Otherwise a program in the session could print a value that leaves its file before any agent's
// call has read it, and that value would never be masked.
func (x *Index) Watch(s api.Session, changed func()) {
	p := x.project(s)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refreshLocked(s, time.Now())
	if p.unwatch[s.ID] == nil {
		p.unwatch[s.ID] = map[string]func(){}
	}
	settings, watches := p.Settings(), p.unwatch[s.ID]
	for _, dir := range p.checkouts[s.Dir].withSecrets {
		if watches[dir] != nil || len(watches) >= maxWatches {
			continue
		}
		stop, err := p.Watcher.Dir(dir, func(path string) {
			if settings.NamesSecret(path) {
				changed()
			}
		})
		if err == nil { // Without a watch, the files are still read at each call.
			watches[dir] = stop
		}
	}
}

// Forget stops looking at a session that has closed. Its values stay masked.
func (x *Index) Forget(s api.Session) {
	p := x.project(s)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, stop := range p.unwatch[s.ID] {
		stop()
	}
	delete(p.unwatch, s.ID)
	delete(p.checkouts, s.Dir)
}

func (p *project) refreshLocked(s api.Session, since time.Time) {
	settings, changed := p.Settings(), false
	p.dir = s.Project.Dir
	if p.positions == nil || !slices.Equal(p.patterns, settings.SecretFiles) {
		p.resetLocked(settings)
		changed = true
	}
	roots := []string{s.Dir, p.dir}
	// The folder of a bare repository has none of the main checkout's files.
	if main, ok := git.MainCheckout(p.dir); ok && main.Top != s.Dir {
		roots = append(roots, main.Top)
	}
	for _, root := range slices.Compact(roots) {
		if p.checkouts[root] == nil {
			p.checkouts[root] = &checkout{root: root}
		}
		for _, path := range p.checkouts[root].secretFiles(settings, p.Includes, since) {
			if now := stampOf(path); !p.files[path].same(now) {
				p.files[path] = now
				changed = p.learnLocked(path) || changed
			}
		}
	}
	if changed {
		p.masker = newMasker(p.saved.Salt, p.saved.Values)
	}
	if p.unsaved || len(p.saved.Values) > 0 && p.source != p.path() {
		err := p.saveLocked()
		if err != nil && changed {
			p.Log.Warn("saving the fingerprints of secret values", "project", p.dir, "error", err)
		}
		p.unsaved = err != nil
	}
}

// resetLocked forces every file to be read again, and drops the values of files that the user has exempted.
func (p *project) resetLocked(settings config.Settings) {
	if p.positions == nil {
		p.loadLocked()
	}
	p.saved.Values = slices.DeleteFunc(p.saved.Values, func(v value) bool { return settings.Exempts(v.File) })
	p.patterns, p.checkouts, p.files = settings.SecretFiles, map[string]*checkout{}, map[string]stamp{}
	p.positions = map[fingerprint]int{}
	for i, v := range p.saved.Values {
		p.positions[v.fingerprint] = i
	}
}

// learnLocked adds the values of a file, and reports whether any is new.
func (p *project) learnLocked(path string) (added bool) {
	for _, secret := range parse(path, readFile(path)) {
		for _, form := range formsOf(secret) {
			v, ok := newValue(p.saved.Salt, path, form)
			i, known := p.positions[v.fingerprint]
			switch {
			case ok && !known:
				p.positions[v.fingerprint], p.saved.Values = len(p.saved.Values), append(p.saved.Values, v)
				added, p.unsaved = true, true
			case ok && p.saved.Values[i].text == "":
				p.saved.Values[i], added = v, true
			}
		}
	}
	return added
}

func (p *project) path() string {
	return filepath.Join(p.Dir, fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(p.dir))))
}

func readSaved(path string) (s saved, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	return s, err
}

// findSaved returns the file with the project's fingerprints, which may be named after an earlier path.
func (p *project) findSaved() string {
	paths := []string{p.path()}
	entries, _ := os.ReadDir(p.Dir) // There is no folder until something is saved.
	for _, entry := range entries {
		paths = append(paths, filepath.Join(p.Dir, entry.Name()))
	}
	for _, path := range paths {
		if s, err := readSaved(path); err == nil && s.Folder.Is(p.dir) {
			return path
		}
	}
	return p.path()
}

func (p *project) loadLocked() {
	var err error
	p.source = p.findSaved()
	p.saved, err = readSaved(p.source)
	if err != nil {
		p.saved = saved{Salt: rand.Text()}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.Log.Warn("values that have left their secret files are no longer masked", "file", p.path(), "error", err)
	}
	p.saved.Values = p.saved.Values[max(len(p.saved.Values)-maxRetired, 0):]
}

func (p *project) saveLocked() error {
	p.saved.Folder = cmp.Or(identity.Of(p.dir), p.saved.Folder)
	data, err := json.Marshal(p.saved)
	if err != nil {
		return err
	}
	if err := files.Replace(p.path(), data, 0o600); err != nil {
		return err
	}
	earlier := p.source
	p.source = p.path()
	// Another project may have the earlier path by now.
	if s, err := readSaved(earlier); earlier != p.source && err == nil && s.Folder == p.saved.Folder {
		return os.Remove(earlier)
	}
	return nil
}
