package chromium

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"thole/internal/home"
)

// maxTempDir leaves room, within the length of a socket's path, for the one that the browser makes.
const maxTempDir = 30

// makeFolder makes the folder for all that the browser writes: its profile and its temporary files.
func makeFolder() (string, error) {
	parent := os.TempDir()
	if len(parent) > maxTempDir {
		parent = "/tmp"
	}
	return os.MkdirTemp(parent, "thole-browser-")
}

// sweep runs when its input closes. A dying child may still add a file, hence the further tries.
const sweep = `read -r _; kill -s KILL -- "-$1"; for _ in 1 2 3 4 5; do rm -rf -- "$2" && break; sleep 0.1; done`

// startJanitor starts a process that ends the browser's group and removes its folder: when clean is
// called, or when the daemon dies, however that comes about.
func startJanitor(group int, dir string) (clean func(), err error) {
	cmd := exec.Command("/bin/sh", "-c", sweep, "thole-browser-janitor", strconv.Itoa(group), dir)
	cmd.Env, cmd.Dir = []string{"PATH=" + home.SystemPath + ":" + os.Getenv("PATH")}, "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return func() {
		input.Close()
		_ = cmd.Wait() // It has nothing to report.
	}, cmd.Start()
}
