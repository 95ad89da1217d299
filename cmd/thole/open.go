package main

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"thole/internal/api"
)

// directoryArg accepts nothing, or one word that is a directory.
func directoryArg(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if info, err := os.Stat(args[0]); err != nil || !info.IsDir() {
		return unknownVerb(cmd, "verb or directory", args[0])
	}
	return cobra.MaximumNArgs(1)(cmd, args)
}

// runOpen is `thole [DIR]`.
func runOpen(cmd *cobra.Command, args []string) error {
	dir, err := filepath.Abs(filepath.Join(args...))
	if err != nil {
		return err
	}
	focused, err := call(cmd, starting, api.WindowFocus, api.Target{Session: dir})
	if err != nil {
		return err
	}
	if focused.Editor != "" {
		say("%s is open in %s.", focused.Session.Name, focused.Editor)
		return nil
	}
	editor := userEditor()
	if editor == "" {
		return errors.New("no editor was found; set VISUAL to its command, such as code or nvim")
	}
	if err := os.Chdir(focused.Session.Dir); err != nil {
		return err
	}
	// What carries a pane's mark ends with the pane, and a desktop editor should not.
	_ = os.Unsetenv("THOLE_TREE")
	// VISUAL is a command line of the user's, as it is to git.
	return syscall.Exec("/bin/sh", []string{"sh", "-c", "exec " + editor + " ."}, os.Environ())
}

// userEditor returns VISUAL or EDITOR, less the flag that is there for git's sake, or else an editor that has a plugin.
func userEditor() string {
	if editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")); editor != "" {
		return strings.TrimSuffix(strings.TrimSuffix(editor, " --wait"), " -w")
	}
	for _, program := range []string{"code", "cursor", "codium", "nvim"} {
		if _, err := exec.LookPath(program); err == nil {
			return program
		}
	}
	return ""
}
