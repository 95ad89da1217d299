package codex

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"thole/internal/api"
	"thole/internal/home"
	"thole/internal/proc"
)

// The names of [Launch] and [Serve] after [api.HelperVerb].
const (
	LaunchHelper = "codex"
	ServeHelper  = "codex-server"
)

const (
	// socketPrefix begins the name of the socket of a pane's own server.
	socketPrefix = "thole-codex-"
	startLimit   = 20 * time.Second
	dialPause    = 20 * time.Millisecond
	// stopGrace is how long a server may take to stop before it is killed. It would otherwise finish its turns first.
	stopGrace = time.Second
)

// Launch starts a server in this process's environment, and then replaces the process with a Codex that uses the server.
// argv is from [Command]. If the server does not start, Codex runs without one.
func Launch(ctx context.Context, h home.Home, argv []string) error {
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	socket := filepath.Join(h.Runtime, socketPrefix+strconv.Itoa(os.Getpid()))
	terminal, options := slices.Clone(argv), []string{}
	if len(terminal) > 1 && terminal[1] == awaitTools {
		terminal, options = slices.Delete(terminal, 1, 2), []string{awaitTools}
	}
	flag := slices.Index(terminal, noDaemon)
	if flag < 0 {
		return api.Errorf(api.CodeUsage, "the command has no %s to replace", noDaemon)
	}
	terminal[flag] = "--remote=unix://" + socket
	err = startServer(ctx, socket, append([]string{program}, options...))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "Codex's app server did not start (%v), so answer its prompts in this terminal.\n", err)
		terminal = argv
	}
	return syscall.Exec(program, terminal, os.Environ())
}

// startServer runs [Serve] in a child process, and waits until the socket takes connections.
func startServer(ctx context.Context, socket string, command []string) (err error) {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.Command(self, append([]string{api.HelperVerb, ServeHelper, strconv.Itoa(os.Getpid()), socket}, command...)...)
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // The terminal's signals are not for the server.
	if err := child.Start(); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = child.Process.Signal(syscall.SIGTERM) // It may have ended.
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	for {
		conn, err := net.Dial("unix", socket)
		if err == nil {
			return conn.Close()
		}
		if !errors.Is(err, syscall.ENOENT) && !errors.Is(err, syscall.ECONNREFUSED) {
			return err
		}
		select {
		case <-time.After(dialPause):
		case <-ended:
			return errors.New("it exited")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Serve runs an app server for as long as Codex's terminal lives. Its arguments are the terminal's pid, the socket,
// and Codex's program with the server's options. The daemon has no part in it, so Codex outlives the daemon.
func Serve(ctx context.Context, args []string) error {
	if len(args) < 3 {
		return api.Errorf(api.CodeUsage, "it needs a process id, a socket and a program")
	}
	pid, _ := strconv.Atoi(args[0]) // No process has the id 0.
	terminal, err := proc.Get(pid)
	if err != nil {
		return err
	}
	socket := args[1]
	defer os.Remove(socket)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		if terminal.AwaitExit(ctx) == nil {
			stop()
		}
	}()
	server := exec.CommandContext(ctx, args[2], append([]string{"app-server", "--listen", "unix://" + socket}, args[3:]...)...)
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) }
	server.WaitDelay = stopGrace
	if err := server.Start(); err != nil {
		return err
	}
	err = server.Wait()
	_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL) // If Codex came from npm, a wrapper script may leave the real server behind.
	return err
}

// IsPaneServer reports whether a command line of Codex's runs a server that [Serve] has started. Such a server is a
// part of the Codex above it.
func IsPaneServer(argv []string) bool {
	return strings.HasPrefix(filepath.Base(socketAfter(argv, "--listen")), socketPrefix)
}

// SocketOf returns the socket of the server that a process of Codex's uses or runs. It is empty if there is none.
func SocketOf(argv, env []string) string {
	for _, flag := range []string{"--remote", "--listen"} {
		if socket := socketAfter(argv, flag); filepath.IsAbs(socket) {
			return socket
		}
	}
	if slices.Contains(argv, noDaemon) {
		return ""
	}
	return filepath.Join(ConfigDir(env), "app-server-control", "app-server-control.sock")
}

// socketAfter returns the path in a flag's unix:// address.
func socketAfter(argv []string, flag string) string {
	for i, arg := range argv {
		if arg == "--" {
			break
		}
		if arg == flag && i+1 < len(argv) {
			arg += "=" + argv[i+1]
		}
		if path, ok := strings.CutPrefix(arg, flag+"=unix://"); ok {
			return path
		}
	}
	return ""
}
