package share

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/paths"
)

var errTooLarge = fmt.Errorf("it is larger than %d MiB, the most that can be shared; give the user its path instead", api.MaxShare>>20)

// Open opens a file that can be shared, by its real path.
func Open(path string) (*os.File, fs.FileInfo, error) {
	resolved, err := files.RealPath(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, errors.New("there is no such file; give an absolute path, or one relative to the session's directory")
	}
	if err != nil {
		return nil, nil, err
	}
	info, err := os.Stat(resolved)
	switch {
	case err != nil:
		return nil, nil, err
	case !info.Mode().IsRegular():
		return nil, nil, errors.New("it is not a regular file; share one file at a time")
	case info.Size() > api.MaxShare:
		return nil, nil, errTooLarge
	}
	// The flags guard against a link or a pipe that has replaced the file since the check.
	file, err := os.OpenFile(resolved, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	return file, info, err
}

// keep copies file below dir, with the same name and modification time. The copy is read-only, so that nobody edits
// it in place of the original. Its folder is named after its content. If a session has that content already, under
// any name, the copy is a hard link to it.
func keep(dir string, file *os.File, info fs.FileInfo) (path string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	copied, err := os.CreateTemp(dir, "copying-")
	if err != nil {
		return "", err
	}
	defer os.Remove(copied.Name())
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(copied, hash), io.LimitReader(file, api.MaxShare+1))
	if size > api.MaxShare {
		err = errTooLarge
	}
	if err := errors.Join(err, copied.Chmod(0o400), copied.Close()); err != nil {
		return "", err
	}
	content := fmt.Sprintf("%.16x", hash.Sum(nil))
	root := filepath.Dir(dir)
	twins, _ := fs.Glob(os.DirFS(root), "*/"+content+"/*") // The pattern is valid.
	path = filepath.Join(dir, content, info.Name())
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// The digest is checked, because the user may have overridden a copy's mode and edited it.
	stored := hasDigest(path, hash.Sum(nil)) || slices.ContainsFunc(twins, func(twin string) bool {
		twin = filepath.Join(root, twin)
		return hasDigest(twin, hash.Sum(nil)) && os.Link(twin, path) == nil
	})
	if !stored {
		err = os.Rename(copied.Name(), path)
	}
	return path, errors.Join(err, os.Chtimes(path, info.ModTime(), info.ModTime()))
}

func hasDigest(path string, digest []byte) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return err == nil && bytes.Equal(hash.Sum(nil), digest)
}

// KindOf returns a file's kind by its extension, as viewers do. With a line, an HTML or SVG file counts as text.
func KindOf(file *os.File, line int) api.ShareKind {
	switch strings.ToLower(filepath.Ext(file.Name())) {
	case ".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".ico":
		return api.ShareImage
	case ".mp4", ".m4v", ".webm", ".mov", ".mkv":
		return api.ShareVideo
	case ".mp3", ".wav", ".ogg", ".flac", ".m4a":
		return api.ShareAudio
	case ".pdf":
		return api.SharePDF
	case ".html", ".htm":
		if line == 0 {
			return api.ShareHTML
		}
	case ".svg":
		if line == 0 {
			return api.ShareImage
		}
	}
	start := make([]byte, 512)
	n, _ := file.ReadAt(start, 0) // A shorter file is judged by what it has.
	if strings.HasPrefix(http.DetectContentType(start[:n]), "text/") {
		return api.ShareText
	}
	return api.ShareOther
}

// viewPath returns the file to put on screen. An unchanged text or HTML file of the session opens as the original,
// because the user can edit it there and its links work. Any other file opens as the copy.
func viewPath(share api.Share, session api.Session) string {
	if (share.Kind == api.ShareText || share.Kind == api.ShareHTML) && paths.Below(session.Dir, share.Source) {
		source, errSource := os.Lstat(share.Source)
		copied, errCopy := os.Stat(share.Path)
		if errSource == nil && errCopy == nil && source.Size() == copied.Size() && source.ModTime().Equal(copied.ModTime()) {
			return share.Source
		}
	}
	return share.Path
}
