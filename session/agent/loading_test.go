package agent

import "testing"

func TestOpencodeIsLoadingUntilItsPromptNamesTheAgent(t *testing.T) {
	const top, bottom = "  ┃\n  ┃  Ask anything\n  ┃\n", "  ╹▀▀▀▀▀▀▀▀\n"
	loading := Loading([]string{"opencode"})
	for screen, want := range map[string]bool{
		"\n\n":                 true,
		top + "  ┃\n" + bottom: true,
		top + "  ┃                    Context\n" + bottom: true,
		top + "  ┃  Build · one\n" + bottom:               false,
		"  ┃  Permission required\n  ┃\n":                 false,
	} {
		if got := loading(screen); got != want {
			t.Errorf("loading is %v, want %v, for the screen:\n%s", got, want, screen)
		}
	}
	if Loading([]string{"nvim"}) != nil {
		t.Error("typing waits for a program other than opencode")
	}
}
