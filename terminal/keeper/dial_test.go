package keeper

import (
	"errors"
	"os"
	"os/exec"
	"testing"
)

func TestAKeeperWithoutAMarkIsKnownByItsPanes(t *testing.T) {
	home := "THOLE_HOME=" + t.TempDir()
	pane := exec.Command("/bin/sh", "-c", "echo; read line")
	pane.Env = []string{"THOLE_PANE=1", home, "HOME=/home/ada"}
	_, errIn := pane.StdinPipe()
	out, errOut := pane.StdoutPipe()
	if err := errors.Join(errIn, errOut, pane.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = pane.Process.Kill()
		_ = pane.Wait() // It was killed.
	})
	if _, err := out.Read(make([]byte, 1)); err != nil { // Its environment can be read once it runs.
		t.Fatal(err)
	}
	if !startedPaneFor(os.Getpid(), []string{home, "HOME=/home/ada"}) {
		t.Error("the pane is not found")
	}
	for _, env := range [][]string{{"HOME=/home/ada"}, {home, "HOME=/home/bob"}} {
		if startedPaneFor(os.Getpid(), env) {
			t.Errorf("the pane is taken for one of the daemon with %q", env)
		}
	}
}
