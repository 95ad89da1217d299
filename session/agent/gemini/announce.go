// Package gemini is Thole's end of Gemini CLI's editor link, through which an edit can be answered while its prompt
// is also in the terminal.
package gemini

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/files"
)

// noticeName is the name of the file that announces the link. Its first number stands for a process id. That is 0, so
// that Gemini prefers any real editor that has announced itself for the same folder.
const noticeName = "gemini-ide-server-0-0.json"

// ConfigDir returns the folder of Gemini's settings in an environment.
func ConfigDir(env []string) string {
	return filepath.Join(cmp.Or(environ.Get(env, "GEMINI_CLI_HOME"), environ.Get(env, "HOME")), ".gemini")
}

// NoticeFile returns where `thole install` keeps the [Notice]. Gemini reads only the copy that [Announce] makes.
func NoticeFile(env []string) string { return filepath.Join(ConfigDir(env), "thole-editor.json") }

// Notice returns the text that tells Gemini how to start the link.
func Notice(thole string) string {
	data, _ := api.Marshal(map[string]any{ // It is made of strings.
		"workspacePath": "/", "ideInfo": map[string]string{"name": "thole", "displayName": "Thole"},
		"stdio": map[string]any{"command": thole, "args": []string{api.HelperVerb, LinkHelper}},
	})
	return string(data) + "\n"
}

// Announce copies the installed notice, if there is one, to the temporary folder in which a starting Gemini looks for
// editors. A reboot empties that folder, so the copy must be renewed.
func Announce(env []string) error {
	notice, err := os.ReadFile(NoticeFile(env))
	if os.IsNotExist(err) {
		return nil
	} else if err != nil {
		return err
	}
	dir := noticeDir(env)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := checkOwner(dir); err != nil {
		return err
	}
	return files.Replace(filepath.Join(dir, noticeName), notice, 0o600)
}

// Retract removes the copy that [Announce] made.
func Retract(env []string) {
	if dir := noticeDir(env); checkOwner(dir) == nil {
		_ = os.Remove(filepath.Join(dir, noticeName)) // There may be none.
	}
}

// noticeDir finds the temporary folder as Node.js does.
func noticeDir(env []string) string {
	temporary := cmp.Or(environ.Get(env, "TMPDIR"), environ.Get(env, "TMP"), environ.Get(env, "TEMP"), "/tmp")
	return filepath.Join(temporary, fmt.Sprintf("gemini-ide-%d", os.Getuid()))
}

func checkOwner(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(stat.Uid) != os.Getuid() {
		return fmt.Errorf("%s is not a folder of your own", dir)
	}
	return nil
}
