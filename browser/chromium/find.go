package chromium

import (
	"errors"
	"fmt"
	"strings"

	"thole/internal/shellenv"
)

// Find returns the path of the browser to run: program if it is given, else the first one installed.
// Names are looked up in the folders of path, which has the form of the PATH variable.
func Find(program, path string) (string, error) {
	env := []string{"PATH=" + path}
	if program != "" {
		if found, err := shellenv.LookPath(env, program); err == nil {
			return found, nil
		}
		return "", fmt.Errorf("the browser %q cannot be run; ask the user to correct program under [browser] in Thole's config.toml", program)
	}
	names := strings.Fields("google-chrome google-chrome-stable chromium chromium-browser microsoft-edge microsoft-edge-stable brave-browser brave")
	for _, app := range []string{"Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"} {
		names = append(names, "/Applications/"+app+".app/Contents/MacOS/"+app)
	}
	for _, name := range names {
		if found, err := shellenv.LookPath(env, name); err == nil {
			return found, nil
		}
	}
	return "", errors.New("no browser was found; ask the user to install Chrome, Chromium, Edge or Brave " +
		"(such as with `apt install chromium`), or to set program under [browser] in Thole's config.toml")
}
