package nvim_test

import (
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestTheAgentIsToldWhatIsInFrontOfTheFile(t *testing.T) {
	d := openScene(t, project(t), "login.lua")
	d.awaitLine("login.lua", 1)
	d.Command("new")
	d.Type("ia draft\x1b")
	d.agent.AwaitScreen("the draft", func(s api.Screen) bool { return strings.HasPrefix(s.InFront, "an untitled buffer") })
	screen := d.goToNewPane()
	equal(t, "what is in front, from the terminal", screen.InFront, "an untitled buffer; file is where the user was before")
	d.Type("\x1c\x0e")
	d.Command("drop login.lua")
	d.agent.AwaitScreen("the file", func(s api.Screen) bool { return s.InFront == "" })
}

func TestAnOpenFileThatIsNotLoadedCanBeRead(t *testing.T) {
	home := project(t)
	home.Write("later.txt", "not loaded yet\n")
	d := openScene(t, home, "login.lua", "later.txt")
	d.agent.AwaitScreen("both files", func(s api.Screen) bool { return len(s.OpenFiles) == 2 })
	harness.Contains(t, d.agent.Call("editor_read", harness.Args{"path": "later.txt"}), "not loaded yet")
}
