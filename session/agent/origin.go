package agent

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/paths"
	"thole/internal/proc"
	"thole/session/agent/codex"
)

// origin returns where and when an agent began. The directory is empty if it is unknown. stated is the project's
// folder if a hook has named one.
func (a actor) origin(stated string) (dir string, began time.Time) {
	if a.process.PID == 0 {
		if dir, began, ok := a.codexOrigin(); ok {
			return dir, began
		}
		return stated, time.Now()
	}
	began = a.process.StartTime()
	if programDir := a.programDir(); programDir != "" {
		given := flagValue(proc.Command(a.worker), a.DirFlags)
		return paths.Abs(programDir, given), began
	}
	return cmp.Or(stated, startDirOf(a.process)), began
}

// programDir returns the working directory of the agent's own program, which a cd in one of its
// commands does not change. It is empty if there is no such program.
func (a actor) programDir() string {
	if a.worker == 0 || isShell(a.worker) {
		return ""
	}
	return proc.Dir(a.worker)
}

// startDirOf returns the directory in which a process was started, or else its current one. It trusts the PWD
// variable only if a shell has set it, since PWD may otherwise be stale.
func startDirOf(p proc.Process) string {
	pwd := environ.Get(proc.Environ(p.PID), "PWD")
	if filepath.IsAbs(pwd) && (isShell(p.Parent) || isShell(p.PID) && !isEditorHelper(p.Parent)) {
		return pwd
	}
	return proc.Dir(p.PID)
}

// flagValue returns the value that a command line gives to one of the flags.
func flagValue(argv, flags []string) string {
	for i, arg := range argv {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case arg == "--":
			return ""
		case !slices.Contains(flags, name):
		case joined:
			return value
		case i+1 < len(argv):
			return argv[i+1]
		}
	}
	return ""
}

// codexOrigin reads the first record of a Codex conversation's transcript. If the conversation runs in Codex's shared
// server and has no hooks, only that record says where it began.
func (a actor) codexOrigin() (dir string, began time.Time, ok bool) {
	if a.ID != "codex" || a.conversation == "" || strings.ContainsAny(a.conversation, `/\*?[`) {
		return "", began, false
	}
	found, _ := filepath.Glob(filepath.Join(codex.ConfigDir(a.env), "sessions/*/*/*/rollout-*-"+a.conversation+".jsonl")) // A bad pattern finds nothing.
	if len(found) == 0 {
		return "", began, false
	}
	file, err := os.Open(found[0])
	if err != nil {
		return "", began, false
	}
	defer file.Close()
	var first struct {
		Payload struct {
			Cwd       string
			Timestamp time.Time
		}
	}
	err = json.NewDecoder(io.LimitReader(file, api.MaxMessage)).Decode(&first)
	return first.Payload.Cwd, first.Payload.Timestamp, err == nil && first.Payload.Cwd != ""
}
