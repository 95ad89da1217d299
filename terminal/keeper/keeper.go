package keeper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/proc"
	"thole/internal/socket"
)

const (
	// listenerFD is where the keeper finds the socket that the daemon opened for it.
	listenerFD = 3
	// The delay before restarting a daemon starts at firstRetry and doubles each time. Once it reaches
	// lastRetry the keeper gives up, and the next client starts the daemon. A daemon that has run for
	// longer than lastRetry resets the delay.
	firstRetry = 10 * time.Millisecond
	lastRetry  = 30 * time.Second
)

type pane struct {
	master *os.File
	fd     int
	tree   proc.Tree
	exit   *message
	// adopted is set if another keeper started the process. This keeper is then not the parent, and never
	// learns of the exit.
	adopted bool
}

// close closes the master. An adopted pane's master is a bare descriptor, because os.NewFile would add it to
// Go's poller.
func (p *pane) close() {
	if p.adopted {
		syscall.Close(p.fd)
	} else {
		p.master.Close()
	}
}

// Only the loop in Run touches a keeper's state. Other goroutines send it functions to run.
type keeper struct {
	work  chan func()
	panes map[api.PaneID]*pane
	stdio map[api.PaneID][]*os.File // for panes that are about to start

	// own are the settings that the keeper started with.
	own api.ProcessSettings
	// inherited returns the settings that a child process gets.
	inherited func() api.ProcessSettings

	listener net.Listener
	// connections are served one at a time, so that the previous daemon's last messages are handled first.
	connections chan *net.UnixConn

	daemon      *net.UnixConn
	connectedAt time.Time
	restart     Command
	retryDelay  time.Duration
	timer       *time.Timer
}

// Run is the keeper's main function. It returns when it has neither a daemon nor a pane.
func Run() error {
	// Catch these signals instead of ignoring them, because every pane would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)

	k := &keeper{work: make(chan func()), panes: map[api.PaneID]*pane{}, stdio: map[api.PaneID][]*os.File{}, retryDelay: firstRetry}
	k.connections, k.timer = make(chan *net.UnixConn), time.NewTimer(time.Hour)
	k.timer.Stop()
	k.own = environ.Settings()
	own := environ.Settings() // A second copy, because WithChildFileLimit changes it in place.
	k.inherited = sync.OnceValue(func() api.ProcessSettings { return environ.WithChildFileLimit(context.Background(), own) })
	go k.inherited() // This spares the first pane the wait.
	go func() {
		for conn := range k.connections {
			k.serve(conn)
		}
	}()
	if err := k.listen(listenerFD); err != nil {
		return fmt.Errorf("the keeper is started by the daemon, not by hand: %w", err)
	}
	defer func() { k.listener.Close() }()
	for {
		select {
		case do := <-k.work:
			do()
		case <-k.timer.C:
			k.restartDaemon()
		}
		if k.daemon == nil && len(k.panes) == 0 {
			return nil
		}
	}
}

// listen accepts daemons on the given socket, and closes the previous socket.
func (k *keeper) listen(fd int) error {
	listening := os.NewFile(uintptr(fd), "listener")
	defer listening.Close()
	listener, err := net.FileListener(listening)
	if err != nil {
		return err
	}
	if k.listener != nil {
		k.listener.Close()
	}
	k.listener = listener
	go func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(firstRetry) // probably out of file descriptors, which is temporary
				continue
			}
			daemon := conn.(*net.UnixConn)
			if _, err := socket.CheckPeer(daemon); err != nil {
				daemon.Close()
				continue
			}
			k.connections <- daemon
		}
	}()
	return nil
}

// serve handles one daemon's messages until it disconnects.
func (k *keeper) serve(conn *net.UnixConn) {
	k.work <- func() {
		k.daemon, k.connectedAt = conn, time.Now()
		k.timer.Stop()
	}
	for {
		m, fd, err := receive(conn)
		if err != nil {
			break
		}
		k.work <- func() { k.handle(m, fd) }
	}
	k.work <- func() {
		conn.Close()
		k.daemon = nil
		if time.Since(k.connectedAt) > lastRetry {
			k.retryDelay = firstRetry
		}
		k.scheduleRestart()
	}
}

func (k *keeper) handle(m message, fd int) {
	switch m.Kind {
	case hello:
		k.restart = m.Command
		for id, p := range k.panes {
			k.sendToDaemon(message{Kind: held, Pane: id, Tree: p.tree, Adopted: p.adopted}, p.fd)
		}
		k.sendToDaemon(message{Kind: ready, Version: version, PID: os.Getpid(), Inherited: &k.own}, noFile)
		for _, p := range k.panes {
			if p.exit != nil {
				k.sendToDaemon(*p.exit, noFile)
			}
		}
	case stdio:
		k.stdio[m.Pane] = append(k.stdio[m.Pane], os.NewFile(uintptr(fd), "stdio"))
	case start:
		if p, err := k.start(m); err != nil {
			k.sendToDaemon(message{Kind: failed, Pane: m.Pane, Error: err.Error()}, noFile)
		} else {
			k.panes[m.Pane] = p
			k.sendToDaemon(message{Kind: held, Pane: m.Pane, Tree: p.tree}, p.fd)
		}
	case adopt:
		if fd != noFile {
			k.panes[m.Pane] = &pane{fd: fd, tree: m.Tree, adopted: true}
		}
	case release:
		if p := k.panes[m.Pane]; p != nil {
			p.close()
			delete(k.panes, m.Pane)
		}
	case listen:
		if err := k.listen(fd); err != nil {
			fmt.Fprintln(os.Stderr, "keeper: taking a new socket:", err)
		}
	case goodbye:
		k.restart, k.retryDelay = m.Command, firstRetry
	}
}

// sendToDaemon sends a message, and hangs up if that fails. The next daemon gets the whole state in
// reply to hello.
func (k *keeper) sendToDaemon(m message, fd int) {
	if k.daemon != nil && send(k.daemon, m, fd) != nil {
		_ = k.daemon.CloseWrite()
	}
}

func (k *keeper) start(m message) (*pane, error) {
	files := k.stdio[m.Pane]
	delete(k.stdio, m.Pane)
	for _, f := range files {
		defer f.Close()
	}
	if m.Command.Path == "" {
		return nil, errors.New("there is no command")
	}
	if slices.Contains(files, nil) { // The system drops a descriptor for which the receiver has no room.
		return nil, syscall.EMFILE
	}
	master, slave, err := OpenPTY(m.Size)
	if err != nil {
		return nil, err
	}
	defer slave.Close()
	p := &pane{master: master, fd: int(master.Fd())}
	mark := proc.NewMark()
	cmd := k.withSettings(m.Command).cmd(slave)
	cmd.Env = append(cmd.Env, mark)
	cmd.Stdin, cmd.SysProcAttr.Setctty = slave, true
	if len(files) == 3 {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = files[0], files[1], files[2]
		cmd.ExtraFiles, cmd.SysProcAttr.Ctty = []*os.File{slave}, 3
	}
	err = enableUTF8Erase(int(slave.Fd()))
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		master.Close()
		return nil, err
	}
	p.tree = proc.TreeOf(cmd.Process.Pid, mark)
	go func() {
		code := reap(cmd.Process)
		k.work <- func() {
			p.exit = &message{Kind: exited, Pane: m.Pane, Code: code}
			k.sendToDaemon(*p.exit, noFile)
		}
	}()
	return p, nil
}

// withSettings wraps c in its launcher, which applies c.Settings. Most panes inherit the right settings from
// the keeper, and need no launcher.
func (k *keeper) withSettings(c Command) Command {
	if c.Settings == nil || c.Settings.Equal(k.inherited()) {
		return c
	}
	path := c.Path
	if !filepath.IsAbs(path) {
		path = c.Dir + "/" + path
	}
	// If the program cannot be run, starting it directly reports why. If the launcher, thole, has been
	// removed, the program runs without its settings.
	if unix.Access(path, unix.X_OK) != nil || unix.Access(c.Launcher[0], unix.X_OK) != nil {
		return c
	}
	c.Path, c.Argv = c.Launcher[0], slices.Concat(c.Launcher, []string{c.Path}, c.Argv)
	return c
}

// reap waits for a child and returns its exit code as a shell would.
func reap(child *os.Process) int {
	state, err := child.Wait()
	if err != nil {
		return api.ExitUnknown
	}
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

func enableUTF8Erase(tty int) error {
	settings, err := unix.IoctlGetTermios(tty, GetTermios)
	if err != nil {
		return err
	}
	settings.Iflag |= unix.IUTF8
	return unix.IoctlSetTermios(tty, setTermios, settings)
}

func (k *keeper) scheduleRestart() {
	if k.restart.Path != "" && k.retryDelay < lastRetry {
		k.timer.Reset(k.retryDelay)
		k.retryDelay *= 2
	}
}

func (k *keeper) restartDaemon() {
	cmd := k.restart.cmd(nil) // its output is dropped; a client that starts the daemon reports why it fails
	go func() {
		if err := cmd.Run(); cmd.Process == nil {
			fmt.Fprintln(os.Stderr, "keeper: restarting the daemon:", err)
		}
		k.work <- func() {
			if k.daemon == nil {
				k.scheduleRestart()
			}
		}
	}()
}

// cmd prepares c to run in a new Unix session.
func (c Command) cmd(output io.Writer) *exec.Cmd {
	return &exec.Cmd{
		Path: c.Path, Args: c.Argv, Dir: c.Dir, Env: append([]string{}, c.Env...),
		Stdout: output, Stderr: output, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
}
