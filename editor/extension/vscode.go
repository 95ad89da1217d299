package extension

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/command"
	"thole/internal/health"
	"thole/internal/text"
)

const (
	extensionID = "thole.thole"
	// programRecord is the file in the extension's package from which the extension reads the path of thole.
	programRecord = "extension/program-path"
)

// A codeEditor is VS Code or an editor built on it, with the path of its command line.
type codeEditor struct{ name, program string }

func codeEditors() []codeEditor {
	var found []codeEditor
	for _, e := range []codeEditor{
		{"Visual Studio Code", "code"},
		{"Visual Studio Code - Insiders", "code-insiders"},
		{"Cursor", "cursor"},
		{"VSCodium", "codium"},
		{"code-server", "code-server"},
	} {
		// On macOS the command is on PATH only if the user has asked for that.
		bundled := filepath.Join("/Applications", e.name+".app", "Contents/Resources/app/bin", e.program)
		for _, candidate := range []string{e.program, bundled} {
			if path, err := exec.LookPath(candidate); err == nil {
				found = append(found, codeEditor{e.name, path})
				break
			}
		}
	}
	return found
}

func (e codeEditor) run(ctx context.Context, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, e.program, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", e.program, args[0], err, text.Lines(strings.TrimSpace(string(out))))
	}
	return string(out), nil
}

// inEachCodeEditor calls do for each editor that is found. It goes on after a failure, so that one broken editor does
// not cause the others to be skipped.
func inEachCodeEditor(do func(codeEditor) error) error {
	editors := codeEditors()
	if len(editors) == 0 {
		return errors.New("found none of code, code-insiders, cursor, codium and code-server; put your editor's command on PATH and run this again")
	}
	var errs []error
	for _, e := range editors {
		errs = append(errs, do(e))
	}
	return errors.Join(errs...)
}

// InstallVSCode installs the extension in VS Code and in each editor that is built on it, and tells the user on out.
func InstallVSCode(ctx context.Context, thole string, out io.Writer) error {
	content, err := extensionFor(thole)
	if err != nil {
		return fmt.Errorf("reading the extension, which `make install` puts beside thole: %w", err)
	}
	dir, err := os.MkdirTemp("", "thole-vsix-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	vsix := filepath.Join(dir, "thole.vsix")
	if err := os.WriteFile(vsix, content, 0o600); err != nil {
		return err
	}
	return inEachCodeEditor(func(e codeEditor) error {
		if _, err := e.run(ctx, "--install-extension", vsix, "--force"); err != nil {
			return err
		}
		fmt.Fprintf(out, "Installed the extension in %s. Reload its open windows.\n", e.name)
		return nil
	})
}

// extensionFor returns the thole.vsix that is beside the thole program, with the program's path added. The
// extension needs that path because an editor that was started from the desktop seldom has the user's PATH.
func extensionFor(thole string) ([]byte, error) {
	program, err := filepath.EvalSymlinks(thole)
	if err != nil {
		return nil, err
	}
	source, err := zip.OpenReader(filepath.Join(filepath.Dir(program), "thole.vsix"))
	if err != nil {
		return nil, err
	}
	defer source.Close()
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, file := range source.File {
		if err := archive.Copy(file); err != nil {
			return nil, err
		}
	}
	record, err := archive.Create(programRecord)
	if err != nil {
		return nil, err
	}
	_, err = io.WriteString(record, thole)
	err = errors.Join(err, archive.Close())
	return content.Bytes(), err
}

// UninstallVSCode undoes [InstallVSCode].
func UninstallVSCode(ctx context.Context, out io.Writer) error {
	return inEachCodeEditor(func(e codeEditor) error {
		installed, err := e.run(ctx, "--list-extensions")
		if err != nil {
			return err
		}
		if !slices.Contains(strings.Fields(installed), extensionID) {
			fmt.Fprintf(out, "The extension is not installed in %s.\n", e.name)
			return nil
		}
		if _, err := e.run(ctx, "--uninstall-extension", extensionID); err != nil {
			return err
		}
		fmt.Fprintf(out, "Removed the extension from %s.\n", e.name)
		return nil
	})
}

// DiagnoseVSCode checks the extension in each editor that is found.
func DiagnoseVSCode(ctx context.Context) health.Finding {
	var with, without []string
	for _, e := range codeEditors() {
		listed, err := command.Output(ctx, os.Environ(), e.program, "--list-extensions", "--show-versions")
		switch {
		case err != nil:
			return health.Fault.Because("%v; fix or remove %s", err, e.name)
		case slices.Contains(strings.Fields(listed), extensionID+"@"+api.Version):
			with = append(with, e.name)
		case strings.Contains(listed, extensionID+"@"):
			return health.Fault.Because("the extension in %s is not this version's; run `thole install vscode`", e.name)
		default:
			without = append(without, e.name)
		}
	}
	switch {
	case without != nil:
		return health.Note.Because("no extension in %s; run `thole install vscode`", strings.Join(without, ", "))
	case with == nil:
		return health.Note.Because("not found")
	}
	return health.OK.Because("the extension is in %s", strings.Join(with, ", "))
}
