package keeper

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"thole/internal/api"
	"thole/internal/home"
	"thole/internal/proc"
	"thole/internal/pty"
)

const (
	// listenerFD is where the keeper finds the socket that the daemon opened for it.
	listenerFD = 3
	// A daemon that cannot start, or keeps dying, is retried ever more slowly and then left to the
	// next client. One that has lived for longer than lastRetry starts the count again.
	firstRetry = 10 * time.Millisecond
	lastRetry  = 30 * time.Second
)

type pane struct {
	master *os.File
	fd     int
	tree   proc.Tree
	exit   *message
}

// All of a keeper's state belongs to the loop in Run; other goroutines send it funcs.
type keeper struct {
	work  chan func()
	panes map[api.PaneID]*pane
	stdio map[api.PaneID][]*os.File // for panes that are about to start

	listener net.Listener
	// callers are the daemons that wait to be heard. Each waits its turn, so that nothing said by the last is lost.
	callers chan *net.UnixConn

	daemon  *net.UnixConn
	since   time.Time
	restart Command
	retry   time.Duration
	timer   *time.Timer
}

// Run is the keeper's main function. It returns when it has neither a daemon nor a pane.
func Run() error {
	// A signal that is ignored here would stay ignored in every pane; one that is caught does not.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)

	k := &keeper{work: make(chan func()), panes: map[api.PaneID]*pane{}, stdio: map[api.PaneID][]*os.File{}, retry: firstRetry}
	k.callers, k.timer = make(chan *net.UnixConn), time.NewTimer(time.Hour)
	k.timer.Stop()
	go func() {
		for conn := range k.callers {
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

// listen takes daemons from a socket, in place of the one that it had.
func (k *keeper) listen(fd int) error {
	socket := os.NewFile(uintptr(fd), "listener")
	defer socket.Close()
	listener, err := net.FileListener(socket)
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
				time.Sleep(firstRetry) // out of descriptors, which passes
				continue
			}
			daemon := conn.(*net.UnixConn)
			if _, err := home.CheckPeer(daemon); err != nil {
				daemon.Close()
				continue
			}
			k.callers <- daemon
		}
	}()
	return nil
}

// serve hears one daemon out.
func (k *keeper) serve(conn *net.UnixConn) {
	k.work <- func() {
		k.daemon, k.since = conn, time.Now()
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
		if time.Since(k.since) > lastRetry {
			k.retry = firstRetry
		}
		k.scheduleRestart()
	}
}

func (k *keeper) handle(m message, fd int) {
	switch m.Kind {
	case hello:
		k.restart = m.Command
		for id, p := range k.panes {
			k.tell(message{Kind: held, Pane: id, Tree: p.tree}, p.fd)
		}
		k.tell(message{Kind: ready, Version: version}, noFile)
		for _, p := range k.panes {
			if p.exit != nil {
				k.tell(*p.exit, noFile)
			}
		}
	case stdio:
		k.stdio[m.Pane] = append(k.stdio[m.Pane], os.NewFile(uintptr(fd), "stdio"))
	case start:
		if p, err := k.start(m); err != nil {
			k.tell(message{Kind: failed, Pane: m.Pane, Error: err.Error()}, noFile)
		} else {
			k.panes[m.Pane] = p
			k.tell(message{Kind: held, Pane: m.Pane, Tree: p.tree}, p.fd)
		}
	case release:
		if p := k.panes[m.Pane]; p != nil {
			p.master.Close()
			delete(k.panes, m.Pane)
		}
	case listen:
		if err := k.listen(fd); err != nil {
			fmt.Fprintln(os.Stderr, "keeper: taking a new socket:", err)
		}
	case goodbye:
		k.restart, k.retry = m.Command, firstRetry
	}
}

// tell hangs up on a daemon that cannot be written to. The next one learns everything from hello.
func (k *keeper) tell(m message, fd int) {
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
	master, slave, err := pty.Open(m.Size)
	if err != nil {
		return nil, err
	}
	defer slave.Close()
	p := &pane{master: master, fd: int(master.Fd())}
	mark := proc.NewMark()
	cmd := m.Command.cmd(slave)
	cmd.Env = append(cmd.Env, mark)
	cmd.Stdin, cmd.SysProcAttr.Setctty = slave, true
	if len(files) == 3 {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = files[0], files[1], files[2]
		cmd.ExtraFiles, cmd.SysProcAttr.Ctty = []*os.File{slave}, 3
	}
	if err = eraseWholeCharacters(int(slave.Fd())); err == nil {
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
			k.tell(*p.exit, noFile)
		}
	}()
	return p, nil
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

func eraseWholeCharacters(tty int) error {
	settings, err := unix.IoctlGetTermios(tty, GetTermios)
	if err != nil {
		return err
	}
	settings.Iflag |= unix.IUTF8
	return unix.IoctlSetTermios(tty, setTermios, settings)
}

func (k *keeper) scheduleRestart() {
	if k.restart.Path != "" && k.retry < lastRetry {
		k.timer.Reset(k.retry)
		k.retry *= 2
	}
}

func (k *keeper) restartDaemon() {
	cmd := k.restart.cmd(nil) // a client that starts it hears why it cannot run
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

// cmd prepares c to run in a session of its own.
func (c Command) cmd(output io.Writer) *exec.Cmd {
	return &exec.Cmd{
		Path: c.Path, Args: c.Argv, Dir: c.Dir, Env: append([]string{}, c.Env...),
		Stdout: output, Stderr: output, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
}
