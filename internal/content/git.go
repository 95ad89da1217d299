package content

import (
	"fmt"
	"os/exec"

	"thole/internal/git"
)

// FromGit returns an entry of a git tree as a checkout would write it at the path name. command prepares git to run.
func FromGit(name string, e git.Entry, command func(args ...string) *exec.Cmd) (File, error) {
	args := []string{"cat-file", "--filters", "--path=" + name, e.ID}
	switch {
	case e.Mode == git.ModeAbsent:
		return File{}, nil
	case e.Mode == ModeLink:
		args = []string{"cat-file", "blob", e.ID}
	case !e.IsRegular():
		return File{}, fmt.Errorf("%q: %w", name, ErrUnfit)
	}
	data, err := command(args...).Output()
	if err != nil {
		return File{}, fmt.Errorf("reading %q from git: %w", name, err)
	}
	return File{Mode: e.Mode, Data: data}, nil
}
