// Package clone copies trees of files in parallel. A copy shares its blocks with the original where the disk can do
// that. It is never a hard link, so a change to one does not reach the other.
package clone

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// Workers returns how many copies are worth running at once. Beyond that they only wait for the file system's locks.
func Workers() int { return min(runtime.GOMAXPROCS(0), 8) }

// Options adjust a [Tree]. The functions may be nil. They are called concurrently, and their paths are those
// of the original, not of the copy.
type Options struct {
	// KeepTimes gives each file the modification time of its original.
	KeepTimes bool
	// SkipVanished leaves out what is deleted during the copy, instead of failing.
	SkipVanished bool
	// Skip reports whether to leave out a folder that has these entries.
	Skip func(dir string, entries []fs.DirEntry) bool
	// Link returns the target that the copy of a symbolic link gets.
	Link func(path, target string) (string, error)
	// Check is given the modification time of each file and folder, once it has been read. An error ends the copy.
	Check func(modified time.Time, isDir bool) error
}

// Tree copies the file, link or folder at from to the path to, whose parent must exist. It overwrites nothing, follows
// no link, and leaves out sockets, pipes and devices. After an error, a part of the copy may remain.
func Tree(ctx context.Context, from, to string, opts Options) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Workers())
	c := copier{opts, group}
	group.Go(func() error {
		return c.entry(ctx, place{unix.AT_FDCWD, "", from}, place{unix.AT_FDCWD, "", to}, info.Mode().Type())
	})
	return group.Wait()
}

// A place is a name in an open folder. With the folder open, the kernel need not walk the whole path for each file.
type place struct {
	fd        int
	dir, name string
}

func (p place) path() string { return filepath.Join(p.dir, p.name) }

func (p place) open(flags int, mode uint32) (int, error) {
	for {
		fd, err := unix.Openat(p.fd, p.name, flags|unix.O_CLOEXEC|unix.O_NOFOLLOW, mode)
		if !errors.Is(err, unix.EINTR) {
			return fd, p.failure("open", err)
		}
	}
}

func (p place) failure(op string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: p.path(), Err: err}
}

type copier struct {
	Options
	group *errgroup.Group
}

func (c copier) entry(ctx context.Context, from, to place, kind fs.FileMode) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	switch kind {
	case 0:
		return c.tolerate(c.file(from, to))
	case fs.ModeSymlink:
		return c.tolerate(c.link(from, to))
	case fs.ModeDir:
		fromPath, toPath := from.path(), to.path()
		work := func() error { return c.tolerate(c.folder(ctx, fromPath, toPath)) }
		if !c.group.TryGo(work) {
			return work()
		}
	}
	return nil
}

func (c copier) tolerate(err error) error {
	if c.SkipVanished && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (c copier) folder(ctx context.Context, from, to string) error {
	in, err := place{unix.AT_FDCWD, "", from}.open(unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	dir := os.NewFile(uintptr(in), from)
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	if err != nil || c.Skip != nil && c.Skip(from, entries) {
		return err
	}
	info, err := dir.Stat()
	if err == nil && c.Check != nil {
		err = c.Check(info.ModTime(), true)
	}
	if err != nil {
		return err
	}
	if err := os.Mkdir(to, info.Mode().Perm()|0o700); err != nil {
		return err
	}
	out, err := place{unix.AT_FDCWD, "", to}.open(unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(out) }()
	// Folders go first, so that idle workers can take them while this one copies the files.
	for _, folders := range []bool{true, false} {
		for _, e := range entries {
			if e.IsDir() != folders {
				continue
			}
			if err := c.entry(ctx, place{in, from, e.Name()}, place{out, to, e.Name()}, e.Type()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c copier) link(from, to place) error {
	target, err := os.Readlink(from.path())
	if err == nil && c.Link != nil {
		target, err = c.Link(from.path(), target)
	}
	if err != nil {
		return err
	}
	return to.failure("symlink", unix.Symlinkat(target, to.fd, to.name))
}

func (c copier) file(from, to place) error {
	in, err := from.open(unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(in) }()
	var stat unix.Stat_t
	if err := unix.Fstat(in, &stat); err != nil {
		return from.failure("stat", err)
	}
	if c.Check != nil {
		if err := c.Check(time.Unix(stat.Mtim.Unix()), false); err != nil {
			return err
		}
	}
	if err := copyFile(in, &stat, to); err != nil || !c.KeepTimes {
		return err
	}
	return to.failure("utimes", unix.UtimesNanoAt(to.fd, to.name, []unix.Timespec{stat.Atim, stat.Mtim}, unix.AT_SYMLINK_NOFOLLOW))
}

// copyBytes copies the rest of in to out, on any file system.
func copyBytes(in, out int, size int64) error {
	buffer := make([]byte, min(size+1, 256<<10))
	for {
		n, err := unix.Read(in, buffer)
		if n == 0 || err != nil {
			return err
		}
		for rest := buffer[:n]; len(rest) > 0; rest = rest[n:] {
			n, err = unix.Write(out, rest)
			if err != nil {
				return err
			}
		}
	}
}
