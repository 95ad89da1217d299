package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"thole/internal/api"
	"thole/internal/text"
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
	if len(args) == 0 {
		dir = cmp.Or(sessionOf(cmd).Session, dir)
	}
	focused, err := call(cmd, starting, api.WindowFocus, api.Target{Session: dir})
	if err != nil {
		return err
	}
	if s := focused.Session; s.Host != "" {
		return fmt.Errorf("%s is on another machine; `thole attach %[1]s` shows its agent", text.ShownWord(api.OnHost(s.Host, s.Name)))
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
	// When a pane ends, Thole ends every process that has the pane's THOLE_TREE. A desktop editor should outlive the
	// pane.
	_ = os.Unsetenv("THOLE_TREE")
	// VISUAL may hold a whole command line, so run it through a shell, as git does.
	return syscall.Exec("/bin/sh", []string{"sh", "-c", "exec " + editor + " ."}, os.Environ())
}

// userEditor returns VISUAL or EDITOR, without the --wait flag that git needs. If neither is set, it looks for a supported editor.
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
