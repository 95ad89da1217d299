package keeper

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"thole/internal/api"
	"thole/internal/proc"
)

const (
	// answerLimit is how long a keeper may take to answer.
	answerLimit = 10 * time.Second
	// flushLimit is how long a keeper may take to accept the last messages of a link.
	flushLimit = 2 * time.Second
	// Pings use pane ids that count down from firstPing. It is low enough that they cannot clash with the id
	// of a pane or with an [extraFilesID].
	firstPing api.PaneID = -1 << 48
)

// errGone means that the keeper is not running.
var errGone = errors.New("the keeper is not running")

// A Held is a pane's process as the keeper hands it over.
type Held struct {
	Tree proc.Tree
	// Master is non-blocking but unknown to Go's poller: use it through SyscallConn.
	Master *os.File
	// Exit yields the exit code. It is closed without a value if the keeper that started the process is gone.
	Exit <-chan int

	// adopted is set if this keeper only holds the terminal, and is not the process's parent.
	adopted bool
}

// A link is the daemon's connection to one keeper. Messages are queued, so only a call that needs an answer can be
// held up by the keeper.
type link struct {
	conn *net.UnixConn
	// pid is 0 if it is unknown.
	pid int
	// inherited is nil if it is unknown.
	inherited *api.ProcessSettings
	// adopts says that the keeper can take over other keepers' terminals. A keeper of an old release cannot.
	adopts bool
	queued chan struct{}
	done   chan struct{}

	mu      sync.Mutex
	outbox  []outgoing
	closing bool
	waiting map[api.PaneID]chan started
	pings   api.PaneID
}

type outgoing struct {
	message
	file *os.File
}

type started struct {
	held Held
	err  error
}

// wake sends SIGCONT to the keeper, in case a signal has stopped it.
func (l *link) wake() {
	if !l.gone() {
		_ = proc.Signal(l.pid, syscall.SIGCONT) // Its pid may be unknown. If it has just died, the link ends.
	}
}

// post queues a message. If file is closed before the message is sent, the message is dropped.
func (l *link) post(m message, file *os.File) {
	l.mu.Lock()
	l.outbox = append(l.outbox, outgoing{m, file})
	l.mu.Unlock()
	l.wake()
	l.notifyWriter()
}

func (l *link) notifyWriter() {
	select {
	case l.queued <- struct{}{}:
	default:
	}
}

// write sends the queued messages until the link ends.
func (l *link) write() {
	defer l.conn.Close()
	for closing := false; !closing; {
		select {
		case <-l.queued:
		case <-l.done:
			return
		}
		l.mu.Lock()
		batch := l.outbox
		l.outbox, closing = nil, l.closing
		l.mu.Unlock()
		for _, next := range batch {
			if next.sendTo(l.conn) != nil {
				return
			}
		}
	}
}

func (o outgoing) sendTo(conn *net.UnixConn) (err error) {
	if o.file == nil {
		return send(conn, o.message, noFile)
	}
	raw, _ := o.file.SyscallConn()                                             // It fails only for a nil file.
	_ = raw.Control(func(fd uintptr) { err = send(conn, o.message, int(fd)) }) // It fails only for a closed file.
	return err
}

func receivePane(m message, fd int, exits map[api.PaneID]chan int) (Held, error) {
	if fd == noFile { // The system drops a descriptor for which the receiver has no room.
		return Held{Tree: m.Tree}, fmt.Errorf("receiving the pane's terminal: %w", syscall.EMFILE)
	}
	err := syscall.SetNonblock(fd, false) // NewFile would add a non-blocking descriptor to Go's poller
	master := os.NewFile(uintptr(fd), "pty")
	if err := errors.Join(err, syscall.SetNonblock(fd, true)); err != nil {
		master.Close()
		return Held{Tree: m.Tree}, fmt.Errorf("receiving the pane's terminal: %w", err)
	}
	exit := make(chan int, 1)
	if m.Adopted {
		close(exit)
	} else {
		exits[m.Pane] = exit
	}
	return Held{Tree: m.Tree, Master: master, Exit: exit, adopted: m.Adopted}, nil
}

// read handles the keeper's messages until the link ends.
func (l *link) read(exits map[api.PaneID]chan int) {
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
		waiter := l.waiting[m.Pane]
		delete(l.waiting, m.Pane)
		l.mu.Unlock()
		if m.Kind == held && (waiter == nil || answer.err != nil) {
			l.discard(m.Pane, answer.held)
		}
		if waiter != nil {
			waiter <- answer
		}
	}
	l.conn.Close()
	close(l.done)
	for _, exit := range exits {
		close(exit)
	}
}

// discard ends a process that has started but will not become a pane.
func (l *link) discard(id api.PaneID, process Held) {
	_ = proc.Signal(-process.Tree.Root, syscall.SIGKILL) // Unlike the next step, this needs no descriptor.
	_ = process.Tree.End(context.Background(), 0)        // The start is reported as failed in any case.
	process.Master.Close()
	l.release(id)
}

// ask sends a start message, and waits for the answer.
func (l *link) ask(m message, limit time.Duration) (started, error) {
	answer := make(chan started, 1)
	l.mu.Lock()
	l.waiting[m.Pane] = answer
	l.mu.Unlock()
	l.post(m, nil)
	select {
	case a := <-answer:
		return a, nil
	case <-l.done:
		return started{}, errGone
	case <-time.After(limit):
	}
	l.mu.Lock()
	_, unanswered := l.waiting[m.Pane]
	delete(l.waiting, m.Pane)
	l.mu.Unlock()
	if !unanswered {
		return <-answer, nil
	}
	return started{}, fmt.Errorf("the keeper (process %d) does not answer; let it run, or kill it and a new one takes over the panes", l.pid)
}

// ping returns once the keeper has handled all earlier messages. It sends a start without a command, which the
// keeper of every release refuses.
func (l *link) ping(limit time.Duration) error {
	l.mu.Lock()
	l.pings++
	id := firstPing - l.pings
	l.mu.Unlock()
	_, err := l.ask(message{Kind: start, Pane: id}, limit)
	return err
}

// start does the work of [Keepers.Start].
func (l *link) start(id api.PaneID, command Command, size api.Size, files, keep []*os.File, limit time.Duration) (Held, error) {
	l.postFiles(extraFilesID(id), keep)
	l.postFiles(id, files)
	answer, err := l.ask(message{Kind: start, Pane: id, Command: command, Size: size}, limit)
	if err = errors.Join(err, answer.err); err != nil {
		l.dropExtraFiles(id)
		return Held{}, err
	}
	return answer.held, nil
}

// adopt gives the keeper the terminal of a process that another keeper started.
func (l *link) adopt(id api.PaneID, t *terminal) {
	l.post(message{Kind: adopt, Pane: id, Tree: t.tree}, t.master)
	l.postFiles(extraFilesID(id), t.keep)
}

func (l *link) postFiles(id api.PaneID, files []*os.File) {
	for _, f := range files {
		l.post(message{Kind: stdio, Pane: id}, f)
	}
}

// extraFilesID returns the id under which the keeper holds a pane's extra files. They are sent as the
// standard streams of a pane that never starts, which also works with a keeper of the first release.
func extraFilesID(id api.PaneID) api.PaneID { return -id }

// dropExtraFiles sends a start without a command. The keeper closes the files when that start fails.
func (l *link) dropExtraFiles(id api.PaneID) {
	l.post(message{Kind: start, Pane: extraFilesID(id)}, nil)
}

// release makes the keeper close a pane's files and forget it. A keeper that is gone has done both.
func (l *link) release(id api.PaneID) {
	l.dropExtraFiles(id)
	l.post(message{Kind: release, Pane: id}, nil)
}

func (l *link) gone() bool {
	select {
	case <-l.done:
		return true
	default:
		return false
	}
}

// hangUp ends the link once the queued messages are sent. The keeper then starts successor, unless it is zero.
func (l *link) hangUp(successor Command) {
	l.post(message{Kind: goodbye, Command: successor}, nil)
	l.mu.Lock()
	l.closing = true
	l.mu.Unlock()
	l.notifyWriter()
	_ = l.conn.SetWriteDeadline(time.Now().Add(flushLimit)) // It fails only if the link has ended.
}
