package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"
)

// RealPath returns the one name by which Thole knows a file. It resolves symbolic links, and on a disk that
// ignores case it spells each part as the disk does.
func RealPath(path string) (string, error) {
	if filepath.IsAbs(path) && filepath.Clean(path) == path && KnownReal(path) {
		return path, nil
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	return respell(resolved), nil
}

// respell returns a clean path without symbolic links as the disk spells it.
func respell(path string) string {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if dir == path || name == ".." || KnownReal(path) {
		return path
	}
	if mayIgnoreCase(dir) {
		name = storedName(dir, name)
	}
	return filepath.Join(respell(dir), name)
}

// storedName returns the name under which dir lists one of its files, or name itself if dir cannot be listed.
func storedName(dir, name string) string {
	folder, err := os.Open(dir)
	if err != nil {
		return name
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(-1) // Part of the list may be enough.
	if slices.Contains(names, name) {
		return name
	}
	wanted, _ := os.Lstat(filepath.Join(dir, name))
	for _, listed := range names {
		if strings.EqualFold(listed, name) {
			return listed
		}
		// A Mac also treats an accented letter as equal to the plain letter followed by a combining accent.
		if !isASCII(name) && !isASCII(listed) {
			info, err := os.Lstat(filepath.Join(dir, listed))
			if err == nil && os.SameFile(info, wanted) {
				return listed
			}
		}
	}
	return name
}

func isASCII(s string) bool { return utf8.RuneCountInString(s) == len(s) }

// Open is [os.Open] for a regular file. It saves the four system calls with which Go tries out non-blocking reads.
func Open(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}
