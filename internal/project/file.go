// Package project reads what a repository says about itself: thole.toml, package.json with
// its workspaces, a Procfile and lockfiles. It runs none of the repository's code.
package project

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"thole/internal/text"
)

// MaxFile is the size in bytes of the largest file that [ReadText] reads.
const MaxFile = 4 << 20

// A Mistake is something wrong in one of a project's files.
type Mistake struct {
	// File is relative to the session's directory.
	File string
	// Line counts from 1. It is 0 when the whole file is at fault.
	Line    int
	Message string
}

func (m *Mistake) Error() string {
	if m.Line == 0 {
		return text.Line(m.File + ": " + m.Message)
	}
	return text.Line(fmt.Sprintf("%s:%d: %s", m.File, m.Line, m.Message))
}

// ReadText returns the text of a file below dir, without a byte order mark and with \n line ends.
// The error is [fs.ErrNotExist] or a [*Mistake].
func ReadText(dir, name string) (string, error) { return readText(dir, name, encoding.UTF8Validator) }

// ReadLooseText is [ReadText] for a file that need not be UTF-8, such as a Makefile. Bytes that
// are not UTF-8 become U+FFFD.
func ReadLooseText(dir, name string) (string, error) {
	return readText(dir, name, unicode.UTF8.NewDecoder())
}

func readText(dir, name string, unmarked transform.Transformer) (string, error) {
	data, err := readRegular(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return "", fs.ErrNotExist
	}
	if err != nil {
		return "", &Mistake{File: name, Message: err.Error()}
	}
	if utf8.Valid(data) && !bytes.HasPrefix(data, []byte("\ufeff")) && !bytes.ContainsRune(data, '\r') {
		return string(data), nil // Nearly every file needs no conversion, and a listing of tasks may read hundreds.
	}
	decoded, _, err := transform.String(unicode.BOMOverride(unmarked), string(data))
	if err != nil {
		return "", &Mistake{name, lineAt(decoded, len(decoded)), "the text is not UTF-8; save the file as UTF-8"}
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(decoded), nil
}

func readRegular(path string) ([]byte, error) {
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	switch info, err := f.Stat(); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > MaxFile:
		return nil, fmt.Errorf("larger than %d MiB, the most that Thole reads", MaxFile>>20)
	}
	return io.ReadAll(io.LimitReader(f, MaxFile))
}

func lineAt(source string, offset int) int {
	return 1 + strings.Count(source[:min(offset, len(source))], "\n")
}
