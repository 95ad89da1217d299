package editor

import (
	"os"
	"path/filepath"
	"slices"

	"thole/internal/environ"
	"thole/internal/paths"
	"thole/internal/proc"
)

// runningBridges returns the `thole lsp` processes that use the same home as this daemon.
func (ws *Windows) runningBridges() []proc.Process {
	named, _ := proc.Named("thole") // Without a list of processes there is nobody to wait for.
	return slices.DeleteFunc(named, func(p proc.Process) bool {
		argv := proc.Command(p.PID)
		return len(argv) < 2 || argv[1] != "lsp" || !ws.sharesHome(p)
	})
}

func (ws *Windows) sharesHome(p proc.Process) bool {
	env := proc.Environ(p.PID)
	root := environ.Get(env, "THOLE_HOME")
	if root == "" {
		return ws.Root == "" && environ.Get(env, "HOME") == os.Getenv("HOME")
	}
	root = paths.Abs(proc.Dir(p.PID), root)
	return filepath.Clean(root) == ws.Root
}
