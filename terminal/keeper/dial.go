package keeper

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/proc"
	"thole/internal/socket"
)

// wakeAfter is how long the daemon waits for the keepers to answer its hello. Then it sends them SIGCONT, in
// case a signal has stopped them.
const wakeAfter = 200 * time.Millisecond

// homeMark returns the entry that marks a keeper's environment. A stopped keeper cannot report its pid, so
// the daemon finds it by this entry.
func homeMark(runtimeDir string) string { return "THOLE_KEEPER=" + runtimeDir }

// wakeAll sends SIGCONT to the keepers of the daemon that has this runtime folder and environment.
func wakeAll(runtimeDir string, env []string) {
	candidates, _ := proc.Named("tholed") // After a failure, the daemon reports that the keeper does not answer.
	for _, p := range candidates {
		if slices.Contains(proc.Environ(p.PID), homeMark(runtimeDir)) || startedPaneFor(p.PID, env) {
			_ = proc.Signal(p.PID, syscall.SIGCONT) // It may have exited.
		}
	}
}

// startedPaneFor reports whether a process is the parent of a pane whose THOLE_HOME and HOME are the same
// as in env. This finds a keeper of the first release, which has no [homeMark].
func startedPaneFor(pid int, env []string) bool {
	children, _ := proc.Children(pid) // After a failure there are none.
	return slices.ContainsFunc(children, func(child proc.Process) bool {
		theirs := proc.Environ(child.PID)
		same := func(name string) bool { return environ.Get(theirs, name) == environ.Get(env, name) }
		return environ.Get(theirs, "THOLE_PANE") != "" && same("THOLE_HOME") && same("HOME")
	})
}

// dial connects to a running keeper and returns the panes that it holds. If this process dies, the
// keeper runs the daemon command. A zero command means no restart.
func dial(path string, daemon Command) (*link, map[api.PaneID]Held, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, nil, errGone
	} else if err != nil {
		return nil, nil, err
	}
	l := &link{conn: conn, queued: make(chan struct{}, 1), done: make(chan struct{}), waiting: map[api.PaneID]chan started{}}
	panes, exits := map[api.PaneID]Held{}, map[api.PaneID]chan int{}
	err = errors.Join(conn.SetDeadline(time.Now().Add(answerLimit)),
		send(conn, message{Kind: hello, Version: version, Command: daemon}, noFile))
	for err == nil {
		var m message
		var fd int
		m, fd, err = receive(conn)
		switch {
		case err != nil:
		case m.Kind == held:
			panes[m.Pane], err = receivePane(m, fd, exits)
		case m.Kind == ready && m.Version == version:
			l.pid, l.adopts, l.inherited = m.PID, m.PID != 0, m.Inherited
			if !l.adopts {
				l.pid = parentOf(panes)
			}
			_ = conn.SetDeadline(time.Time{}) // It fails only for a closed connection.
			go l.read(exits)
			go l.write()
			return l, panes, nil
		case m.Kind == ready:
			conn.Close()
			return nil, nil, fmt.Errorf("the running keeper speaks version %d, not %d; end its panes with the Thole that started them", m.Version, version)
		}
	}
	conn.Close()
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, nil, errors.New("the keeper does not answer; find `tholed keeper` with ps, and continue it with `kill -CONT`")
	case len(panes) == 0: // the keeper had no panes and was exiting
		return nil, nil, errGone
	}
	return nil, nil, fmt.Errorf("taking over the panes: %w", err)
}

// parentOf returns the pid of the keeper that started the panes, or 0 if all have exited.
func parentOf(panes map[api.PaneID]Held) int {
	for _, p := range panes {
		if root, err := proc.Get(p.Tree.Root); err == nil && root.Started == p.Tree.Started {
			return root.Parent
		}
	}
	return 0
}

// launch starts a new keeper from the daemon's program and connects to it.
func launch(path string, daemon Command, crashes io.Writer) (*link, error) {
	socket, err := bind(path)
	if err != nil {
		return nil, err
	}
	cmd := Command{Path: daemon.Path, Argv: []string{daemon.Path, "keeper"}, Dir: "/", Env: []string{homeMark(filepath.Dir(path))}}.cmd(crashes)
	cmd.ExtraFiles = []*os.File{socket}
	err = cmd.Start()
	socket.Close()
	if err != nil {
		return nil, fmt.Errorf("starting the keeper: %w", err)
	}
	l, _, err := dial(path, daemon)
	go func() { _ = cmd.Wait() }() // it usually outlives this process
	return l, err
}

// bind creates a keeper's socket, replacing any existing one.
func bind(path string) (*os.File, error) {
	if err := os.RemoveAll(path); err != nil {
		return nil, err
	}
	listener, err := socket.Listen(path)
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	defer listener.Close()
	return listener.File()
}
