package catalog

import "testing"

func TestRecipesOfEachSystem(t *testing.T) {
	for attribute, want := range map[string][2]bool{
		"private": {true, true}, "unix": {true, true}, "linux": {true, false}, "macos": {false, true}, "windows": {false, false},
	} {
		attributes := map[string]string{attribute: ""}
		if got := [2]bool{enabled(attributes, "linux"), enabled(attributes, "darwin")}; got != want {
			t.Errorf("[%s] is enabled on Linux and macOS: %v, want %v", attribute, got, want)
		}
	}
}

func TestVSCodeCommandsOfEachSystem(t *testing.T) {
	const entry = `{"command": "any", "linux": {"command": "xdg-open"}, "osx": {"command": "open"}, "windows": {"command": "start"}}`
	for goos, want := range map[string]string{"linux": "xdg-open", "darwin": "open"} {
		var task vscodeTask
		if err := task.apply([]byte(entry), goos); err != nil || task.Command != want {
			t.Errorf("%s: %v, %v; want %s", goos, task.Command, err, want)
		}
	}
}
