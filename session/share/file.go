package share

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"thole/internal/api"
	"thole/internal/paths"
)

var errTooLarge = fmt.Errorf("it is larger than %d MiB, the most that can be shared; give the user its path instead", api.MaxShare>>20)

// Open opens a file that can be shared, by its real path.
func Open(path string) (*os.File, fs.FileInfo, error) {
	resolved, err := filepath.EvalSymlinks(path)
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

// keep copies file into a new folder below dir, with the same name and modification time. The copy is read-only,
// so that nobody edits it in place of the original.
func keep(dir string, file *os.File, info fs.FileInfo) (path string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(dir, "")
	if err != nil {
		return "", err
	}
	path = filepath.Join(folder, info.Name())
	copied, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
	if err == nil {
		var size int64
		size, err = io.Copy(copied, io.LimitReader(file, api.MaxShare+1))
		if size > api.MaxShare {
			err = errTooLarge
		}
		err = errors.Join(err, copied.Close(), os.Chtimes(path, info.ModTime(), info.ModTime()))
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(folder))
	}
	return path, nil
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
