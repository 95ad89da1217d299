package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/files"
	"thole/internal/remove"
)

// maxSettings is the size in bytes of the largest settings file that is edited.
const maxSettings = 4 << 20

// A rewrite returns a file's content with Thole's entries added if on is true, and removed otherwise.
// Nil content means that there is no file.
type rewrite func(content []byte, on bool) ([]byte, error)

// An edit is how Thole changes one file.
type edit struct {
	path    string
	rewrite rewrite
}

// whole returns the rewrite for a file that holds nothing but what Thole writes.
func whole(content string) rewrite {
	return func(_ []byte, on bool) ([]byte, error) {
		if !on {
			return nil, nil
		}
		return []byte(content), nil
	}
}

func newlineOf(content []byte) string {
	if bytes.Contains(content, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// A change is a file before and after its edits.
type change struct {
	path          string
	before, after []byte
}

// plan works out what edits would change, and writes nothing.
func plan(edits []edit, on bool) ([]change, error) {
	var changes []change
	for _, e := range edits {
		i := slices.IndexFunc(changes, func(c change) bool { return c.path == e.path })
		if i < 0 {
			content, err := readSettings(e.path)
			if err != nil {
				return nil, err
			}
			i, changes = len(changes), append(changes, change{e.path, content, content})
		}
		const bom = "\ufeff"
		content, marked := bytes.CutPrefix(changes[i].after, []byte(bom))
		content, err := e.rewrite(content, on)
		if err != nil {
			return nil, fmt.Errorf("%s cannot be edited, so nothing was changed: %w; fix it and run this again", e.path, err)
		}
		changes[i].after = content
		if marked && content != nil {
			changes[i].after = append([]byte(bom), content...)
		}
	}
	return slices.DeleteFunc(changes, func(c change) bool { return bytes.Equal(c.before, c.after) }), nil
}

func readSettings(path string) ([]byte, error) {
	content, err := files.ReadSmall(path, maxSettings)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.Is(err, files.ErrNotSmall):
		return nil, fmt.Errorf("%s is not a file of at most %d MiB, so nothing was changed", path, maxSettings>>20)
	}
	return content, err
}

// commit writes the changes and then calls register. If anything fails, it puts the files back.
func commit(changes []change, register func() error) error {
	undo := func(written []change, err error) error {
		for _, c := range written {
			err = errors.Join(err, writeSettings(c.path, c.before))
		}
		return err
	}
	for i, c := range changes {
		if err := writeSettings(c.path, c.after); err != nil {
			return undo(changes[:i], err)
		}
	}
	if err := register(); err != nil {
		return undo(changes, err)
	}
	return nil
}

// writeSettings replaces a file in one step, keeping its mode. If path is a symbolic link, it replaces the link's target.
func writeSettings(path string, content []byte) error {
	if _, err := os.Readlink(path); err == nil {
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			return fmt.Errorf("%s is a link that leads nowhere: %w", path, err)
		}
		if content == nil && strings.HasPrefix(filepath.Ext(path), ".json") {
			content = []byte("{}\n")
		}
		path = target
	} else if content == nil {
		return remove.All(path)
	}
	mode := os.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := files.Replace(path, content, mode); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}
