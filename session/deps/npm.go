package deps

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"thole/internal/clone"
	"thole/internal/files"
)

// npmRecord lists what is installed. npm trusts the list as long as no package's folder is newer than it.
const npmRecord = ".package-lock.json"

// unpackTime is the longest time that a package manager is assumed to need for writing one package.
const unpackTime = 2 * time.Minute

// npmEntry is a package in a lockfile or in npm's record.
type npmEntry struct {
	Version, Resolved, Integrity string
	Link, HasInstallScript       bool
}

func (j *job) npm(ctx context.Context) error {
	data, err := os.ReadFile(filepath.Join(j.from, modules, npmRecord))
	if err != nil {
		return err
	}
	var locked, installed struct{ Packages map[string]npmEntry }
	var record struct {
		LockfileVersion int                        `json:"lockfileVersion"`
		Requires        bool                       `json:"requires"`
		Packages        map[string]json.RawMessage `json:"packages"`
	}
	if errors.Join(json.Unmarshal(j.lockfile, &locked), json.Unmarshal(data, &installed), json.Unmarshal(data, &record)) != nil {
		return errors.New("its lockfile or npm's record of the install cannot be read")
	}
	unfit := map[string]bool{}
	for name, entry := range installed.Packages {
		want, ok := locked.Packages[name]
		same := ok && entry.Version == want.Version && entry.Link == want.Link && entry.Integrity == want.Integrity &&
			(entry.Integrity != "" || entry.Resolved == want.Resolved)
		copyOfFolder := !entry.Link && entry.Integrity == "" && strings.HasPrefix(entry.Resolved, "file:")
		if !same || copyOfFolder || entry.HasInstallScript || want.HasInstallScript {
			unfit[outermost(name)] = true
		}
	}
	cloned, err := j.cloneEach(ctx, j.listAll(), func(name string) (clone.Options, bool) {
		entry, known := installed.Packages[name]
		target, _ := os.Readlink(filepath.Join(j.from, name)) // It is empty for a folder.
		asRecorded := target == "" && !entry.Link || entry.Link && filepath.Join(filepath.Dir(name), target) == entry.Resolved
		compiled := !entry.Link && files.Exists(j.from, name, "binding.gyp") // npm builds it even if the lockfile names no script.
		return unpackedTogether(j.untouched()), known && asRecorded && !unfit[name] && !compiled && !j.patched(name)
	})
	if err != nil {
		return err
	}
	for _, dir := range j.made {
		if err := j.cloneCommands(ctx, dir); err != nil {
			return err
		}
	}
	j.cloned = len(cloned)
	maps.DeleteFunc(record.Packages, func(name string, _ json.RawMessage) bool {
		return outermost(name) != "" && !cloned[outermost(name)]
	})
	data, err = json.Marshal(record)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(j.to, modules, npmRecord), data, 0o666)
}

// outermost returns the package whose folder holds the one at name, which may be that package itself. It returns "" for a
// workspace member.
func outermost(name string) string {
	before, after, ok := strings.Cut("/"+name, "/"+modules+"/")
	if !ok {
		return ""
	}
	after, _, _ = strings.Cut(after, "/"+modules+"/")
	return (before + "/" + modules + "/" + after)[1:]
}

// patched reports whether the original has a patch-package patch for the package. The session's patch may be different.
func (j *job) patched(name string) bool {
	_, name, _ = strings.Cut(name, modules+"/")
	patches, _ := os.ReadDir(filepath.Join(j.from, "patches")) // Most apps have none.
	for _, patch := range patches {
		if strings.HasPrefix(patch.Name(), strings.ReplaceAll(name, "/", "+")+"+") {
			return true
		}
	}
	return false
}

// unpackedTogether makes opts also refuse a package whose files were not written at about the same time. npm unpacks a
// package in one go, so this finds an edit even if a later install has left it in place.
func unpackedTogether(opts clone.Options) clone.Options {
	var mu sync.Mutex
	var first time.Time
	check := opts.Check
	opts.Check = func(modified time.Time, isDir bool) error {
		mu.Lock()
		defer mu.Unlock()
		if !isDir && first.IsZero() {
			first = modified
		}
		if !isDir && modified.Sub(first).Abs() > unpackTime {
			return errUnfit
		}
		return check(modified, isDir)
	}
	return opts
}
