package secret

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"thole/internal/config"
	"thole/internal/files"
	"thole/internal/paths"
)

const (
	// maxFolders bounds a search. It goes level by level, so only the deepest folders are left out.
	maxFolders = 50000
	// maxFile is how many bytes of a secret file are read.
	maxFile = 4 << 20
	// A tree of up to smallTree folders is searched at each call. A larger tree is always searched before a program's
	// output is masked. For other calls it is searched again only after a pause, of pausePerFolder for each of its
	// folders.
	smallTree      = 100
	pausePerFolder = 50 * time.Microsecond
	// clockStep is more than the step of a filesystem's clock. A file modified less than clockStep ago may change again and keep its stamp.
	clockStep = 20 * time.Millisecond
)

// A stamp changes when its file or folder does. A missing file has the zero stamp.
type stamp struct {
	size, modified int64
	inode          uint64
	mode           fs.FileMode
	young          bool
}

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	s := stamp{size: info.Size(), modified: info.ModTime().UnixNano(), mode: info.Mode(), young: time.Since(info.ModTime()).Abs() < clockStep}
	if system, ok := info.Sys().(*syscall.Stat_t); ok {
		s.inode = system.Ino
	}
	return s
}

func (s stamp) same(now stamp) bool { return s == now && !s.young }

// A folder is what a directory held when it was last read.
type folder struct {
	stamp            stamp
	folders, secrets []string
}

// A checkout finds the secret files of one directory tree.
type checkout struct {
	root    string
	folders map[string]*folder
	// withSecrets are the root and the folders in which the last search found a secret file.
	withSecrets []string
	// searched is when the last search began.
	searched, nextSearch time.Time
	// included are the secret files that the task files name, as of the stamps in taskFiles.
	included  []string
	taskFiles map[string]stamp
}

// secretFiles returns the paths of the secret files. It misses none that was made before the time since.
func (c *checkout) secretFiles(settings config.Settings, includes Includes, since time.Time) []string {
	if len(c.folders) <= smallTree || c.searched.Before(since) || time.Now().After(c.nextSearch) {
		c.searched = time.Now()
		c.search(settings)
		c.nextSearch = time.Now().Add(time.Duration(len(c.folders)) * pausePerFolder)
	} else {
		for _, dir := range c.withSecrets {
			c.folders[dir] = c.read(dir, settings)
		}
	}
	changed := c.taskFiles == nil
	for path, old := range c.taskFiles {
		changed = changed || !old.same(stampOf(path))
	}
	if changed {
		var taskFiles []string
		c.taskFiles = map[string]stamp{c.root: stampOf(c.root)}
		c.included, taskFiles = includes(c.root, settings.IsSecret)
		for _, path := range taskFiles {
			c.taskFiles[path] = stampOf(path)
		}
	}
	found := slices.Clone(c.included)
	for _, dir := range c.withSecrets {
		found = append(found, c.folders[dir].secrets...)
	}
	return found
}

func (c *checkout) search(settings config.Settings) {
	// A home folder is not searched below its top: it is not a project, and macOS would ask the user about each of its private folders.
	home, _ := os.UserHomeDir()
	shallow := c.root == "/" || paths.Within(c.root, home)
	folders, queue := make(map[string]*folder, len(c.folders)), []string{c.root}
	c.withSecrets = nil
	for i := 0; i < min(len(queue), maxFolders); i++ {
		f := c.read(queue[i], settings)
		folders[queue[i]] = f
		if i == 0 || len(f.secrets) > 0 {
			c.withSecrets = append(c.withSecrets, queue[i])
		}
		if !shallow {
			queue = append(queue, f.folders...)
		}
	}
	c.folders = folders
}

// read lists a directory, unless it is unchanged.
func (c *checkout) read(dir string, settings config.Settings) *folder {
	now := stampOf(dir)
	if old := c.folders[dir]; old != nil && old.stamp.same(now) {
		return old
	}
	f := &folder{stamp: now}
	entries, _ := os.ReadDir(dir) // If the daemon cannot read it, the user's programs cannot either.
	for _, entry := range entries {
		name, path := entry.Name(), dir+"/"+entry.Name()
		switch {
		case dir != c.root && (name == "CACHEDIR.TAG" || name == "pyvenv.cfg" || name == ".git" && isWorktreeLink(path)):
			return &folder{stamp: now} // It is a cache, installed packages, or another session.
		case name == ".git":
			if settings.NamesSecret(path + "/config") {
				f.secrets = append(f.secrets, path+"/config")
			}
		case entry.IsDir():
			if name != "node_modules" && name != "site-packages" {
				f.folders = append(f.folders, path)
			}
		case settings.NamesSecret(path) || entry.Type() == fs.ModeSymlink && settings.IsSecret(path):
			f.secrets = append(f.secrets, path)
		}
	}
	return f
}

func isWorktreeLink(path string) bool {
	return filepath.Base(filepath.Dir(strings.TrimSpace(string(readFile(path))))) == "worktrees"
}

// readFile returns the start of a regular file. It leaves a named pipe alone: a password manager may
// serve .env through one, and would ask the user.
func readFile(path string) []byte {
	if !stampOf(path).mode.IsRegular() {
		return nil
	}
	file, err := files.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxFile)) // After an error, the part that was read is used.
	return data
}
