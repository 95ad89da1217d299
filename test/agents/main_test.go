//go:build linux

// Package agents runs the real coding agents against a scripted model. It uses fake agents where the
// agent itself does not matter.
package agents

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const isolated = "THOLE_TEST_ISOLATED"

// TestMain runs the suite in a network namespace that has only loopback.
func TestMain(m *testing.M) {
	var err error
	if os.Getenv(isolated) == "" {
		err = runIsolated()
	} else {
		err = errors.Join(raiseLoopback(), hideCodexSockets())
		if err == nil {
			m.Run()
			return
		}
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "these tests need a user and a network namespace of their own:", err)
		os.Exit(1)
	}
}

func runIsolated() error {
	runtime.LockOSThread() // The parent-death signal is tied to the thread that forks.
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdout, os.Stderr, append(os.Environ(), isolated+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET, Unshareflags: syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return cmd.Run()
}

// hideCodexSockets gives the suite a private copy of the only folder that Codex keeps outside HOME and
// TMPDIR. The folder's name has the user id, which is 0 in this namespace.
func hideCodexSockets() error {
	const dir = "/tmp/codex-daemon-0"
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return syscall.Mount("tmpfs", dir, "tmpfs", 0, "mode=0700")
}

func raiseLoopback() error {
	sock, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(sock)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(sock, unix.SIOCSIFFLAGS, request)
}
