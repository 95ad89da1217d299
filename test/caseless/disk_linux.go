package caseless

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/hanwen/go-fuse/v2/fuse/nodefs"
	"github.com/hanwen/go-fuse/v2/fuse/pathfs"
	"golang.org/x/text/unicode/norm"
)

// A disk shows the files in store as APFS would: a name keeps the spelling that it was made with, and is
// found in any case and either Unicode form.
type disk struct {
	pathfs.FileSystem
	store string
}

// stored returns a path with each part that exists spelled as in the store.
func (d disk) stored(path string) string {
	if _, err := os.Lstat(filepath.Join(d.store, path)); err == nil || filepath.Dir(path) == path {
		return path
	}
	dir, name := d.stored(filepath.Dir(path)), filepath.Base(path)
	entries, _ := os.ReadDir(filepath.Join(d.store, dir)) // The operation itself reports a missing folder.
	for _, entry := range entries {
		if strings.EqualFold(norm.NFC.String(entry.Name()), norm.NFC.String(name)) {
			name = entry.Name()
			break
		}
	}
	return filepath.Join(dir, name)
}

func (d disk) Rename(from, to string, c *fuse.Context) fuse.Status {
	from, target := d.stored(from), d.stored(to)
	if target == from { // Only the spelling changes.
		target = filepath.Join(filepath.Dir(target), filepath.Base(to))
	}
	return d.FileSystem.Rename(from, target, c)
}

func (d disk) Link(from, to string, c *fuse.Context) fuse.Status {
	return d.FileSystem.Link(d.stored(from), d.stored(to), c)
}

func (d disk) Symlink(target, name string, c *fuse.Context) fuse.Status {
	return d.FileSystem.Symlink(target, d.stored(name), c)
}

func (d disk) GetAttr(name string, c *fuse.Context) (*fuse.Attr, fuse.Status) {
	return d.FileSystem.GetAttr(d.stored(name), c)
}

func (d disk) Chmod(name string, mode uint32, c *fuse.Context) fuse.Status {
	return d.FileSystem.Chmod(d.stored(name), mode, c)
}

func (d disk) Utimens(name string, accessed, changed *time.Time, c *fuse.Context) fuse.Status {
	return d.FileSystem.Utimens(d.stored(name), accessed, changed, c)
}

func (d disk) Truncate(name string, size uint64, c *fuse.Context) fuse.Status {
	return d.FileSystem.Truncate(d.stored(name), size, c)
}

func (d disk) Access(name string, mode uint32, c *fuse.Context) fuse.Status {
	return d.FileSystem.Access(d.stored(name), mode, c)
}

func (d disk) Mkdir(name string, mode uint32, c *fuse.Context) fuse.Status {
	return d.FileSystem.Mkdir(d.stored(name), mode, c)
}

func (d disk) Rmdir(name string, c *fuse.Context) fuse.Status {
	return d.FileSystem.Rmdir(d.stored(name), c)
}

func (d disk) Unlink(name string, c *fuse.Context) fuse.Status {
	return d.FileSystem.Unlink(d.stored(name), c)
}

func (d disk) Open(name string, flags uint32, c *fuse.Context) (nodefs.File, fuse.Status) {
	return d.FileSystem.Open(d.stored(name), flags, c)
}

func (d disk) Create(name string, flags, mode uint32, c *fuse.Context) (nodefs.File, fuse.Status) {
	return d.FileSystem.Create(d.stored(name), flags, mode, c)
}

func (d disk) OpenDir(name string, c *fuse.Context) ([]fuse.DirEntry, fuse.Status) {
	return d.FileSystem.OpenDir(d.stored(name), c)
}

func (d disk) Readlink(name string, c *fuse.Context) (string, fuse.Status) {
	return d.FileSystem.Readlink(d.stored(name), c)
}

func (d disk) StatFs(name string) *fuse.StatfsOut { return d.FileSystem.StatFs(d.stored(name)) }
