package share

import (
	"bytes"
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
	"thole/internal/files"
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

// keep stores file below dir, with the same name and modification time. The copy is read-only, so that nobody edits it
// in place of the original. A session has one folder for each distinct content, and the folder's name begins with the
// file's size. If any session already has a file with this content, under any name, the copy is a hard link to that
// file.
func keep(dir string, file *os.File, info fs.FileInfo) (string, error) {
	prefix := fmt.Sprint(info.Size(), "-")
	twin := findCopy(dir, prefix+"*/*", file)
	if twin != "" {
		path := filepath.Join(filepath.Dir(twin), info.Name())
		if path == twin || os.Link(twin, path) == nil || sameContent(file, path) {
			return path, os.Chtimes(path, info.ModTime(), info.ModTime())
		}
	} else {
		twin = findCopy(filepath.Dir(dir), "*/"+prefix+"*/*", file)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(dir, prefix)
	if err != nil {
		return "", err
	}
	path := filepath.Join(folder, info.Name())
	if twin == "" || os.Link(twin, path) != nil {
		if err := copyTo(path, file); err != nil {
			return "", errors.Join(err, os.RemoveAll(folder))
		}
	}
	return path, os.Chtimes(path, info.ModTime(), info.ModTime())
}

func copyTo(path string, file *os.File) error {
	copied, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
	if err != nil {
		return err
	}
	size, err := io.Copy(copied, io.LimitReader(file, api.MaxShare+1))
	if size > api.MaxShare {
		err = errTooLarge
	}
	return errors.Join(err, copied.Close())
}

// findCopy returns a file below dir that matches the pattern and has the content of file, or "" if there is none.
func findCopy(dir, pattern string, file *os.File) string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // The pattern is valid.
	for _, name := range names {
		if path := filepath.Join(dir, name); sameContent(file, path) {
			return path
		}
	}
	return ""
}

// sameContent reports whether path has the same bytes as file. It stops reading at the first difference.
func sameContent(file *os.File, path string) bool {
	other, err := files.Open(path)
	if err != nil {
		return false
	}
	defer other.Close()
	ours, theirs := make([]byte, 64<<10), make([]byte, 64<<10)
	for offset := int64(0); ; offset += int64(len(ours)) {
		n, errOurs := file.ReadAt(ours, offset)
		m, errTheirs := other.ReadAt(theirs, offset)
		if !bytes.Equal(ours[:n], theirs[:m]) {
			return false
		}
		if errOurs != nil || errTheirs != nil {
			return errors.Is(errOurs, io.EOF) && errors.Is(errTheirs, io.EOF)
		}
	}
}

// KindOf returns a file's kind by its extension, as viewers do. If the share names a line, an HTML or SVG file counts
// as text.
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
