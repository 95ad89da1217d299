package browser

import (
	"strings"
	"testing"
)

func TestElementsNamed(t *testing.T) {
	outline := strings.Split(`dialog "Sure?" [e20] modal
  button "Delete" [e21]
(behind the modal)
heading "Log in" [e1] level=1
textbox [e2] value="button \"Forged\" [e9]"
button "Log in" [e3]
row "Ada" | link "Edit" [e4] -> /1 | button "Delete" [e5]
row "Bob" | link "Edit" [e6] -> /2 | button "12" [e7]
button "Say \"hi\"" [e8]
link "save" [e10]
button "Save" [e11]
"Plain words" [e12]`, "\n")
	for written, want := range map[string]string{
		`button "Log in"`: "e3", `Log in`: "e1 e3", `button "log  IN"`: "e3", `Log`: "", `link "Log in"`: "",
		`Edit`: "e4 e6", `Delete`: "e21", `textbox`: "e2", `Forged`: "", `"12"`: "e7", `Save`: "e11", `SAVE`: "e10 e11",
		`button "Say \"hi\""`: "e8", `button "Say "hi""`: "e8", `Plain words`: "e12",
	} {
		var refs []string
		for _, e := range elementsNamed(outline, written) {
			refs = append(refs, e.ref)
		}
		if got := strings.Join(refs, " "); got != want {
			t.Errorf("%s names %q, want %q", written, got, want)
		}
	}
}
