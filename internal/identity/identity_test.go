package identity

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestAnIdentityStaysWithItsFolder(t *testing.T) {
	ways := map[string]struct {
		assign func(string) (ID, error)
		read   func(string) ID
	}{"the filesystem's": {Assign, Of}, "a marker's": {mark, marked}}
	// The loop waits for the filesystem's clock to move on, which takes a few milliseconds.
	const tick = "touch then; until touch now; [ -n \"$(find now -newer then)\" ]; do :; done; "
	for way, identity := range ways {
		for script, same := range map[string]bool{
			"touch app/new; chmod 700 app; mv app found":       true,
			"rm -rf app; mkdir app; mv app found":              false,
			"cp -pR app found":                                 false,
			"tar cf a app; rm -rf app; tar xf a; mv app found": false,
			"rm -rf app": false,
		} {
			root := t.TempDir()
			if err := os.Mkdir(filepath.Join(root, "app"), 0o755); err != nil {
				t.Fatal(err)
			}
			before, err := identity.assign(filepath.Join(root, "app"))
			again, _ := identity.assign(filepath.Join(root, "app"))
			if err != nil || before == "" || again != before {
				t.Fatalf("%s identity: got %q, then %q, and %v", way, before, again, err)
			}
			cmd := exec.Command("sh", "-ec", tick+script)
			cmd.Dir = root
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v: %s", script, err, out)
			}
			if after := identity.read(filepath.Join(root, "found")); (after == before) != same {
				t.Errorf("%s identity was %q, and after %q it is %q", way, before, script, after)
			}
		}
	}
}

func TestAMissingFolderHasNoIdentity(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "missing")
	if id, err := Assign(dir); err == nil || id.Is(dir) {
		t.Errorf("got %q, %v", id, err)
	}
}
