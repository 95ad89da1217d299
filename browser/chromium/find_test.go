package chromium

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestASnapIsChosenOnlyByName(t *testing.T) {
	root := t.TempDir()
	for name, script := range map[string]string{
		"system/snap":             "",
		"ubuntu/chromium-browser": "if ! [ -x /snap/bin/chromium ]; then\n  exit 1\nfi\nexec /snap/bin/chromium \"$@\"",
		"own/chromium":            "snap run chromium \"$@\"",
		"debian/chromium":         "# Unlike /snap/bin/chromium, this one is not confined.\nexec /usr/lib/chromium/chromium \"$@\"",
		"brave/brave-browser":     "",
	} {
		path := filepath.Join(root, name)
		if err := errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(os.Mkdir(root+"/snaps", 0o700), os.Symlink(root+"/system/snap", root+"/snaps/chromium")); err != nil {
		t.Fatal(err)
	}
	for folders, want := range map[string]string{
		"snaps":              "",
		"ubuntu":             "",
		"own":                "",
		"snaps:debian":       "/debian/chromium",
		"ubuntu:snaps:brave": "/brave/brave-browser",
	} {
		programs := installed(root + "/" + strings.ReplaceAll(folders, ":", ":"+root+"/"))
		// A Mac's own browsers are found whatever the PATH.
		got, err := choose(slices.DeleteFunc(programs, func(program string) bool { return !strings.HasPrefix(program, root) }))
		if strings.TrimPrefix(got, root) != want || errors.Is(err, ErrOnlySnap) != (want == "") {
			t.Errorf("%s: %q, %v; want %q", folders, got, err, want)
		}
	}
	if got, err := Find("chromium", root+"/snaps"); got != root+"/snaps/chromium" {
		t.Errorf("the configured snap: %q, %v", got, err)
	}
}

func TestChromeMakesNoCloneOfItself(t *testing.T) {
	var disabled []string
	for _, arg := range arguments(Settings{}, "profile") {
		list, ok := strings.CutPrefix(arg, "--disable-features=")
		if ok {
			disabled = strings.Split(list, ",") // Chromium reads only the last.
		}
	}
	if !slices.Contains(disabled, "MacAppCodeSignClone") {
		t.Errorf("the disabled features are %q", disabled)
	}
}
