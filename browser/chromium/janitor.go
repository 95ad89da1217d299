package chromium

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"thole/internal/environ"
)

// maxTempDir limits the length of the temporary folder's path. The browser creates a socket in it, and
// a socket's path must be short.
const maxTempDir = 30

// makeFolder makes the folder for all that the browser writes: its profile and its temporary files.
func makeFolder() (string, error) {
	parent := environ.TempDir()
	if len(parent) > maxTempDir {
		parent = "/tmp"
	}
	return os.MkdirTemp(parent, "thole-browser-")
}

// sweep is the janitor's script. It waits for its input to close. It retries the removal, because a
// dying child may still create a file.
const sweep = `read -r _; kill -s KILL -- "-$1"; for _ in 1 2 3 4 5; do rm -rf -- "$2" && break; sleep 0.1; done`

// startJanitor starts a process that kills the browser's process group and removes its folder. It does
// so when clean is called, or when the daemon dies for any reason.
func startJanitor(group int, dir string) (clean func(), err error) {
	cmd := exec.Command("/bin/sh", "-c", sweep, "thole-browser-janitor", strconv.Itoa(group), dir)
	cmd.Env, cmd.Dir = []string{"PATH=" + environ.SystemPath + ":" + os.Getenv("PATH")}, "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return func() {
		input.Close()
		_ = cmd.Wait() // The script's exit status does not matter.
	}, cmd.Start()
}
