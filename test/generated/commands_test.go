package generated

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"thole/editor/view"
	"thole/internal/api"
	"thole/test/harness"
)

// VS Code reads the palette's titles from package.json, so that file has to repeat them.
func TestVSCodeCommandsHaveTheActionsTitles(t *testing.T) {
	data, err := os.ReadFile(harness.Root() + "/extensions/vscode/package.json")
	harness.Must(t, err)
	type command struct {
		Command string       `json:"command"`
		Action  api.ActionID `json:"action"`
		Title   string       `json:"title"`
	}
	var manifest struct {
		Contributes struct {
			Commands []command `json:"commands"`
		} `json:"contributes"`
	}
	harness.Must(t, json.Unmarshal(data, &manifest))

	types, titles := typeScript(loadSchema(t)), view.Titles()
	commands := map[api.ActionID]command{}
	for _, c := range manifest.Contributes.Commands {
		commands[c.Action] = c
		if c.Action != "" && !strings.Contains(types, `"`+string(c.Action)+`"`) {
			t.Errorf("the command %s runs the action %q, which does not exist", c.Command, c.Action)
		}
	}
	for action, title := range titles {
		if got := commands[action].Title; got != title {
			t.Errorf("package.json needs a command with the action %q and the title %q; its title is %q", action, title, got)
		}
	}
}
