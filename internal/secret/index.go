package secret

import (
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

	"thole/internal/api"
	"thole/internal/config"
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
	dir string

	// mu makes a caller wait for a reading that is under way, and so is held while files are read.
	mu        sync.Mutex
	saved     saved
	positions map[fingerprint]int
	masker    *Masker
	patterns  []string
	checkouts map[string]*checkout
	files     map[string]stamp
	// unwatch has, for each open session, what stops the watch of each of its folders.
	unwatch map[api.SessionID]map[string]func()
	// unsaved is set while the file lacks some of the fingerprints.
	unsaved bool
}

// saved is the content of a project's file. The values are in the order in which they were found.
type saved struct {
	Salt   string  `json:"salt"`
	Values []value `json:"values"`
}

func (x *Index) project(s api.Session) *project {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.projects[s.Project.Dir] == nil {
		x.projects[s.Project.Dir] = &project{Options: &x.opts, dir: s.Project.Dir, unwatch: map[api.SessionID]map[string]func(){}}
	}
	return x.projects[s.Project.Dir]
}

// For returns the masker of a session, after a look at its secret files and those of its main checkout.
func (x *Index) For(s api.Session) *Masker {
	if s.Project.Dir == "" {
		return nil
	}
	p := x.project(s)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refreshLocked(s)
	return p.masker
}

// Watch reads a session's values now, and calls changed whenever they may have to be read again, until
// [Index.Forget]. A program that runs there could else print a value that is gone before an agent asks.
func (x *Index) Watch(s api.Session, changed func()) {
	p := x.project(s)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refreshLocked(s)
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

func (p *project) refreshLocked(s api.Session) {
	settings, changed := p.Settings(), false
	if p.positions == nil || !slices.Equal(p.patterns, settings.SecretFiles) {
		p.resetLocked(settings)
		changed = true
	}
	for _, root := range slices.Compact([]string{s.Dir, p.dir}) {
		if p.checkouts[root] == nil {
			p.checkouts[root] = &checkout{root: root}
		}
		for _, path := range p.checkouts[root].secretFiles(settings, p.Includes) {
			if now := stampOf(path); !p.files[path].same(now) {
				p.files[path] = now
				changed = p.learnLocked(path) || changed
			}
		}
	}
	if changed {
		p.masker = newMasker(p.saved.Salt, p.saved.Values)
	}
	if p.unsaved {
		err := p.saveLocked()
		if err != nil && changed {
			p.Log.Warn("saving the fingerprints of secret values", "project", p.dir, "error", err)
		}
		p.unsaved = err != nil
	}
}

// resetLocked makes every file be read again, and drops the values of files that the user has exempted.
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

func (p *project) loadLocked() {
	data, err := os.ReadFile(p.path())
	if err == nil {
		err = json.Unmarshal(data, &p.saved)
	}
	if err != nil {
		p.saved = saved{Salt: rand.Text()}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.Log.Warn("values that have left their secret files are no longer masked", "file", p.path(), "error", err)
	}
	p.saved.Values = p.saved.Values[max(len(p.saved.Values)-maxRetired, 0):]
}

func (p *project) saveLocked() error {
	data, err := json.Marshal(p.saved)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(p.Dir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(p.path()+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(p.path()+".new", p.path())
}
