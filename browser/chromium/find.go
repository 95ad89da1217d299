package chromium

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"thole/internal/shellenv"
)

// SnapLimit says why a browser that is a snap is not chosen. snapd's home interface excludes the hidden folders of the
// home folder, and Thole keeps worktrees and downloads in a hidden folder.
const SnapLimit = "is a snap, which cannot reach the worktrees and downloads in ~/.local"

// ErrOnlySnap is the error when every installed browser is a snap.
var ErrOnlySnap = errors.New("the only browser " + SnapLimit)

// Find returns the path of the browser to run: program if it is given, else the first one installed that is
// not a snap. Names are looked up in the folders of path, which has the form of the PATH variable.
func Find(program, path string) (string, error) {
	if program == "" {
		return choose(installed(path))
	}
	found, err := shellenv.LookPath([]string{"PATH=" + path}, program)
	if err != nil {
		return "", fmt.Errorf("the browser %q cannot be run; ask the user to correct program under [browser] in Thole's config.toml", program)
	}
	return found, nil
}

// installed returns every copy of each browser, the preferred first.
func installed(path string) (programs []string) {
	add := func(path, name string) {
		found, err := shellenv.LookPath([]string{"PATH=" + path}, name)
		if err == nil {
			programs = append(programs, found)
		}
	}
	for name := range strings.FieldsSeq("google-chrome google-chrome-stable chromium chromium-browser microsoft-edge microsoft-edge-stable brave-browser brave") {
		for _, dir := range filepath.SplitList(path) {
			add(dir, name)
		}
	}
	for _, app := range []string{"Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"} {
		add("", "/Applications/"+app+".app/Contents/MacOS/"+app)
	}
	return programs
}

func choose(programs []string) (string, error) {
	for _, program := range programs {
		if !IsSnap(program) {
			return program, nil
		}
	}
	const setting = "or to set program under [browser] in Thole's config.toml"
	if len(programs) > 0 {
		return "", fmt.Errorf("%w; ask the user to install Chrome, Edge or Brave from its maker's own package, %s", ErrOnlySnap, setting)
	}
	return "", errors.New("no browser was found; ask the user to install Chrome, Chromium, Edge or Brave (not as a snap), " + setting)
}

// IsSnap reports whether a program starts a snap. The programs in /snap/bin are links to the snap command, and Ubuntu's
// chromium-browser is a script that runs such a link.
func IsSnap(program string) bool {
	target, _ := filepath.EvalSymlinks(program) // A program that has gone fails when it is run.
	if filepath.Base(target) == "snap" {
		return true
	}
	file, err := os.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	const scriptLimit = 16 << 10
	start, _ := io.ReadAll(io.LimitReader(file, scriptLimit))
	return regexp.MustCompile(`(?m)\A#!(?s:.*)^\s*(exec\s+)?"?(\S*/snap/bin/|(\S*/)?snap\s+run\s)`).Match(start)
}
