package environ

import (
	"context"
	"errors"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"thole/internal/api"
)

// LaunchVerb is the hidden first argument with which thole applies [api.ProcessSettings] and becomes another program.
// The arguments after it are the settings as JSON, the program's path, and the program's whole command line.
const LaunchVerb = "launch-with"

// A Resource is something that the system can limit for each process.
type Resource struct {
	// Option is the letter by which ulimit names it.
	Option string
	Name   string
	id     int
	// usuallyUnlimited says that the resource normally has no limit. An inherited limit was then meant for another program.
	usuallyUnlimited bool
}

// The options of the resources that need special care.
const (
	CoreSize  = "c"
	openFiles = "n"
)

// Resources lists those that both Linux and macOS can limit.
func Resources() []Resource {
	return []Resource{
		{CoreSize, "core file size", unix.RLIMIT_CORE, false},
		{"d", "data size", unix.RLIMIT_DATA, true},
		{"f", "file size", unix.RLIMIT_FSIZE, true},
		{"l", "locked memory", unix.RLIMIT_MEMLOCK, false},
		{openFiles, "open files", unix.RLIMIT_NOFILE, false},
		{"s", "stack size", unix.RLIMIT_STACK, false},
		{"t", "CPU time", unix.RLIMIT_CPU, true},
		{"u", "processes", unix.RLIMIT_NPROC, false},
		{"v", "virtual memory", unix.RLIMIT_AS, true},
	}
}

// Settings returns this process's settings. Reading the umask changes it for an instant, so call this before
// other goroutines create files.
//
// Go raises its own soft limit on open files, and gives only child processes the original one. [CallerSettings]
// and [WithChildFileLimit] find that original.
func Settings() api.ProcessSettings {
	s := api.ProcessSettings{Umask: syscall.Umask(0o077), Limits: map[string]api.ResourceLimit{}}
	syscall.Umask(s.Umask)
	s.Nice, _ = syscall.Getpriority(syscall.PRIO_PROCESS, 0) // A process can always read its own.
	if runtime.GOOS == "linux" {
		s.Nice = 20 - s.Nice // See "C library/kernel differences" in getpriority(2).
	}
	for _, r := range Resources() {
		var limit syscall.Rlimit
		if syscall.Getrlimit(r.id, &limit) == nil {
			s.Limits[r.Option] = api.ResourceLimit{Soft: limit.Cur, Hard: limit.Max}
		}
	}
	return s
}

// CallerSettings returns the settings that this process was started with. It puts the original limit on open
// files back in force, so it suits only a process that opens few.
func CallerSettings() api.ProcessSettings {
	_ = syscall.Exec("", nil, nil) // It restores the limit and then fails. Go offers no other way without a child process.
	return Settings()
}

// WithChildFileLimit sets the soft limit on open files in s to the limit that a child process would inherit. It learns
// that limit by running a shell. It changes s.Limits in place.
func WithChildFileLimit(ctx context.Context, s api.ProcessSettings) api.ProcessSettings {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", "ulimit -Sn")
	cmd.Env = []string{}
	out, _ := cmd.Output() // Without a number, the limit stays as it was read.
	soft, err := strconv.ParseUint(strings.TrimSpace(string(out)), 10, 64)
	if err == nil {
		s.Limits[openFiles] = api.ResourceLimit{Soft: soft, Hard: s.Limits[openFiles].Hard}
	}
	return s
}

// LiftSoftLimits raises this process's soft limits on memory, CPU time and file size as far as it may.
func LiftSoftLimits() (err error) {
	for _, r := range Resources() {
		var limit syscall.Rlimit
		if r.usuallyUnlimited && syscall.Getrlimit(r.id, &limit) == nil && limit.Cur < limit.Max {
			err = errors.Join(err, syscall.Setrlimit(r.id, &syscall.Rlimit{Cur: limit.Max, Max: limit.Max}))
		}
	}
	return err
}

// ExecWith replaces this process with a program that has the settings, as far as the system allows: only a
// privileged process can lower its nice value or raise a hard limit.
func ExecWith(s api.ProcessSettings, path string, argv, env []string) error {
	runtime.LockOSThread() // On Linux each thread has its own nice value.
	syscall.Umask(s.Umask)
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, 0, s.Nice) // The doctor reports a value that is stuck.
	for _, r := range Resources() {
		want, ok := s.Limits[r.Option]
		if !ok || syscall.Setrlimit(r.id, &syscall.Rlimit{Cur: want.Soft, Max: want.Hard}) == nil {
			continue
		}
		var have syscall.Rlimit
		if syscall.Getrlimit(r.id, &have) == nil {
			_ = syscall.Setrlimit(r.id, &syscall.Rlimit{Cur: min(want.Soft, have.Max), Max: have.Max}) // The doctor reports this too.
		}
	}
	return syscall.Exec(path, argv, env)
}
