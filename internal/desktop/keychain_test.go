package desktop

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWhichSessionsAreOutsideTheLogin(t *testing.T) {
	for answer, want := range map[string]bool{"echo Aqua": false, "echo Background": true, "echo StandardIO": true, "exit 1": false} {
		launchctl := filepath.Join(t.TempDir(), "launchctl")
		if err := os.WriteFile(launchctl, []byte("#!/bin/sh\n[ \"$*\" = managername ] && "+answer+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		if got := outsideLogin(t.Context(), launchctl); got != want {
			t.Errorf("%s: %t, want %t", answer, got, want)
		}
	}
}
