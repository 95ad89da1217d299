package keeper

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"sync"
	"syscall"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/internal/socket"
)

// ErrGone means that no keeper is running.
var ErrGone = errors.New("the keeper is not running")

// A Held is a pane's process as the keeper hands it over.
type Held struct {
	Tree proc.Tree
	// Master is non-blocking but unknown to Go's poller: use it through SyscallConn.
	Master *os.File
	// Exit yields the exit code, or is closed without one when the link ends.
	Exit <-chan int
}

// A Link is the daemon's connection to the keeper.
type Link struct {
	conn *net.UnixConn
	done chan struct{}

	mu      sync.Mutex
	waiting map[api.PaneID]chan started
}

type started struct {
	held Held
	err  error
}

// Dial connects to the running keeper and returns the panes that it holds. If this process dies, the
// keeper runs the daemon command.
func Dial(runtimeDir string, daemon Command) (*Link, map[api.PaneID]Held, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socketPath(runtimeDir)})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, nil, ErrGone
	} else if err != nil {
		return nil, nil, err
	}
	l := &Link{conn: conn, done: make(chan struct{}), waiting: map[api.PaneID]chan started{}}
	panes, exits := map[api.PaneID]Held{}, map[api.PaneID]chan int{}
	err = send(conn, message{Kind: hello, Version: version, Command: daemon}, noFile)
	for err == nil {
		var m message
		var fd int
		m, fd, err = receive(conn)
		switch {
		case err != nil:
		case m.Kind == held:
			panes[m.Pane], err = receivePane(m, fd, exits)
		case m.Kind == ready && m.Version == version:
			go l.listen(exits)
			return l, panes, nil
		case m.Kind == ready:
			conn.Close()
			return nil, nil, fmt.Errorf("the running keeper speaks version %d, not %d; end its panes with the Thole that started them", m.Version, version)
		}
	}
	conn.Close()
	if len(panes) == 0 { // the keeper had no panes and was exiting
		return nil, nil, ErrGone
	}
	return nil, nil, fmt.Errorf("taking over the panes: %w", err)
}

// Launch starts a new keeper from the daemon's program and connects to it. The keeper shares this
// process's standard error.
func Launch(runtimeDir string, daemon Command) (*Link, error) {
	socket, err := bind(runtimeDir)
	if err != nil {
		return nil, err
	}
	cmd := Command{Path: daemon.Path, Argv: []string{daemon.Path, "keeper"}, Dir: "/"}.cmd(os.Stderr)
	cmd.ExtraFiles = []*os.File{socket}
	err = cmd.Start()
	socket.Close()
	if err != nil {
		return nil, fmt.Errorf("starting the keeper: %w", err)
	}
	l, _, err := Dial(runtimeDir, daemon)
	go func() { _ = cmd.Wait() }() // it usually outlives this process
	return l, err
}

// RemoveSocket removes the keeper's socket. Call it when no pane is left, since the keeper then exits
// with the daemon.
func RemoveSocket(runtimeDir string) error { return os.RemoveAll(socketPath(runtimeDir)) }

// bind creates the keeper's socket, replacing any existing one.
func bind(runtimeDir string) (*os.File, error) {
	if err := RemoveSocket(runtimeDir); err != nil {
		return nil, err
	}
	listener, err := socket.Listen(socketPath(runtimeDir))
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	defer listener.Close()
	return listener.File()
}

// Republish creates the keeper's socket again and passes it to the keeper.
func (l *Link) Republish(runtimeDir string) error {
	socket, err := bind(runtimeDir)
	if err != nil {
		return err
	}
	defer socket.Close()
	return send(l.conn, message{Kind: listen}, int(socket.Fd()))
}

func receivePane(m message, fd int, exits map[api.PaneID]chan int) (Held, error) {
	err := syscall.SetNonblock(fd, false) // NewFile would add a non-blocking descriptor to Go's poller
	master := os.NewFile(uintptr(fd), "pty")
	if err := errors.Join(err, syscall.SetNonblock(fd, true)); err != nil {
		return Held{}, fmt.Errorf("receiving the pane's terminal (too many open files?): %w", err)
	}
	exits[m.Pane] = make(chan int, 1)
	return Held{Tree: m.Tree, Master: master, Exit: exits[m.Pane]}, nil
}

func (l *Link) listen(exits map[api.PaneID]chan int) {
	defer close(l.done)
	for {
		m, fd, err := receive(l.conn)
		if err != nil {
			break
		}
		var answer started
		switch m.Kind {
		case exited:
			if exit := exits[m.Pane]; exit != nil {
				exit <- m.Code
				delete(exits, m.Pane)
			}
			continue
		case held:
			answer.held, answer.err = receivePane(m, fd, exits)
		case failed:
			answer.err = errors.New(m.Error)
		}
		l.mu.Lock()
		if waiter := l.waiting[m.Pane]; waiter != nil {
			waiter <- answer
			delete(l.waiting, m.Pane)
		}
		l.mu.Unlock()
	}
	l.conn.Close()
	for _, exit := range exits {
		close(exit)
	}
}

// Start runs a command on a new PTY. If files has three entries, they become the command's standard
// streams and the PTY is only its controlling terminal. The keeper holds the files in keep open until
// [Link.Release].
func (l *Link) Start(id api.PaneID, command Command, size api.Size, files, keep []*os.File) (_ Held, err error) {
	defer func() {
		if err != nil {
			l.dropFiles(extraFilesID(id))
		}
	}()
	if err := errors.Join(l.sendFiles(extraFilesID(id), keep), l.sendFiles(id, files)); err != nil {
		l.dropFiles(id)
		return Held{}, err
	}
	answer := make(chan started, 1)
	l.mu.Lock()
	l.waiting[id] = answer
	l.mu.Unlock()
	if send(l.conn, message{Kind: start, Pane: id, Command: command, Size: size}, noFile) != nil {
		return Held{}, ErrGone
	}
	select {
	case a := <-answer:
		return a.held, a.err
	case <-l.done:
		return Held{}, ErrGone
	}
}

func (l *Link) sendFiles(id api.PaneID, files []*os.File) error {
	for _, f := range files {
		if err := send(l.conn, message{Kind: stdio, Pane: id}, int(f.Fd())); err != nil {
			return fmt.Errorf("handing over %s: %w", f.Name(), err)
		}
	}
	return nil
}

// extraFilesID returns the id under which the keeper holds a pane's extra files. They are sent as the
// standard streams of a pane that never starts, which also works with a keeper of the first release.
func extraFilesID(id api.PaneID) api.PaneID { return -id }

// dropFiles makes the keeper close the files that it holds under an id. It sends a start without a
// command, and the keeper closes the files when that start fails.
func (l *Link) dropFiles(id api.PaneID) {
	_ = send(l.conn, message{Kind: start, Pane: id}, noFile) // A keeper that is gone has closed them.
}

// Release makes the keeper close a pane's master and forget it. A keeper that is gone has done both.
func (l *Link) Release(id api.PaneID) {
	l.dropFiles(extraFilesID(id))
	_ = send(l.conn, message{Kind: release, Pane: id}, noFile)
}

// Gone reports whether the link has ended.
func (l *Link) Gone() bool {
	select {
	case <-l.done:
		return true
	default:
		return false
	}
}

// Close disconnects and leaves the panes with the keeper. The keeper then starts successor, unless it is zero.
func (l *Link) Close(successor Command) {
	_ = send(l.conn, message{Kind: goodbye, Command: successor}, noFile)
	l.conn.Close()
	<-l.done
}
