package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// ErrNotSmall is the error of [ReadSmall] for a file that is too large, or is not a regular file.
var ErrNotSmall = errors.New("not a regular file within the size limit")

// ReadSmall returns the content of a regular file of at most limit bytes. It never waits for a named pipe or a device.
func ReadSmall(path string, limit int64) ([]byte, error) {
	notSmall := &fs.PathError{Op: "read", Path: path, Err: ErrNotSmall}
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > limit) {
		return nil, notSmall
	}
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(content)) > limit { // The file has grown in the meantime.
		return nil, notSmall
	}
	return content, err
}
