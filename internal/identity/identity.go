// Package identity tells a folder apart from a later folder at the same path. An identity survives a
// rename and a reboot, and no clone, copy or archive has the same one.
//
// The identity is the folder's inode number and birth time, or else its file handle. An inode number alone
// would not do, because it is reused after a deletion. Nor would a device number, which can change at boot.
package identity

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"thole/internal/files"
)

// An ID is a folder's identity, as text that can be stored. No folder has the empty one.
type ID string

// marker is a file that stands in for the identity on a filesystem that offers no stable one.
const marker = ".thole-id"

// Of returns the identity of the folder at dir, and changes nothing. It returns "" if the folder is
// missing or cannot be read, or if it needs [Assign] first.
func Of(dir string) ID {
	id, err := native(dir)
	if errors.Is(err, errors.ErrUnsupported) {
		return marked(dir)
	}
	return id
}

// Is reports whether the folder at dir has this identity.
func (id ID) Is(dir string) bool { return id != "" && Of(dir) == id }

// Assign returns the identity of the folder at dir, for a caller that is going to store it. On a
// filesystem that keeps no identities, it writes a small file into the folder.
func Assign(dir string) (ID, error) {
	makeLasting(dir)
	id, err := native(dir)
	if errors.Is(err, errors.ErrUnsupported) {
		id, err = mark(dir)
	}
	if err != nil {
		return "", fmt.Errorf("identifying the folder %s: %w", dir, err)
	}
	return id, nil
}

func fromBirthTime(inode uint64, seconds, nanoseconds int64) ID {
	return ID(fmt.Sprintf("born:%d:%d.%09d", inode, seconds, nanoseconds))
}

// markerPath returns where a folder's marker is or belongs. In a checkout, a new marker goes into .git.
// In a linked worktree, the .git file itself serves as the marker.
func markerPath(dir string) string {
	plain, dotGit := filepath.Join(dir, marker), filepath.Join(dir, ".git")
	info, err := os.Stat(dotGit)
	switch {
	case files.Exists(plain) || err != nil:
		return plain
	case info.IsDir():
		return filepath.Join(dotGit, marker)
	default:
		return dotGit
	}
}

// marked returns the identity that the marker gives a folder, which is made of the marker's text and change time.
// Nobody else can guess the text. A copy of the marker has a later change time, and no program can set that time.
func marked(dir string) ID {
	path := markerPath(dir)
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Size > unix.PathMax {
		return ""
	}
	token, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	return ID(fmt.Sprintf("marked:%x:%d", sha256.Sum256(token), stat.Ctim.Nano()))
}

func mark(dir string) (ID, error) {
	file, err := os.OpenFile(markerPath(dir), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err == nil {
		_, err = file.WriteString(rand.Text())
		err = errors.Join(err, file.Sync(), file.Close())
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("its filesystem keeps no birth times, and a marker cannot be written: %w", err)
	}
	id := marked(dir)
	if id == "" {
		return "", fmt.Errorf("%s is not Thole's marker; remove that file", markerPath(dir))
	}
	return id, nil
}
