package keeper

import (
	"encoding/binary"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"thole/internal/api"
	"thole/internal/proc"
)

// connectedPair returns the two ends of a Unix socket.
func connectedPair(t *testing.T) (a, b *net.UnixConn) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	must(t, err)
	open := func(fd int) *net.UnixConn {
		file := os.NewFile(uintptr(fd), "socket")
		defer file.Close()
		conn, err := net.FileConn(file)
		must(t, err)
		t.Cleanup(func() { conn.Close() })
		must(t, conn.SetDeadline(time.Now().Add(patience)))
		return conn.(*net.UnixConn)
	}
	return open(fds[0]), open(fds[1])
}

// newKeeper returns a keeper that the test drives itself, and the daemon's end of its connection.
func newKeeper(t *testing.T) (*keeper, *net.UnixConn) {
	k := &keeper{
		work: make(chan func()), panes: map[api.PaneID]*pane{}, stdio: map[api.PaneID][]*os.File{},
		retryDelay: firstRetry, timer: time.NewTimer(time.Hour),
	}
	k.timer.Stop()
	keeperEnd, daemonEnd := connectedPair(t)
	k.daemon = keeperEnd
	return k, daemonEnd
}

// expect reads the next message and checks its kind. Only a held message carries a descriptor.
func expect(t *testing.T, conn *net.UnixConn, want kind) message {
	t.Helper()
	m, fd, err := receive(conn)
	must(t, err)
	if m.Kind != want || (fd != noFile) != (want == held) {
		t.Fatalf("got %+v with descriptor %d, want kind %d", m, fd, want)
	}
	if fd != noFile {
		must(t, syscall.Close(fd))
	}
	return m
}

// A keeper of an earlier release keeps running after an upgrade, so these numbers must never change.
func TestProtocolNumbers(t *testing.T) {
	for i, k := range []kind{hello, stdio, start, release, goodbye, held, ready, failed, exited, listen, adopt} {
		if int(k) != i+1 {
			t.Errorf("the kind that was numbered %d is now %d", i+1, k)
		}
	}
}

func TestReceiveRejectsDamagedMessages(t *testing.T) {
	header := func(size uint32) string { return string(binary.BigEndian.AppendUint32(nil, size)) }
	for _, c := range []struct{ name, input, want string }{
		{"too large", header(api.MaxMessage + 1), "too large"},
		{"short header", "\x00\x00", "EOF"},
		{"short body", header(10) + "abc", "unexpected EOF"},
	} {
		t.Run(c.name, func(t *testing.T) {
			writer, reader := connectedPair(t)
			_, err := writer.Write([]byte(c.input))
			must(t, errors.Join(err, writer.Close()))
			if _, fd, err := receive(reader); err == nil || !strings.Contains(err.Error(), c.want) || fd != noFile {
				t.Errorf("got descriptor %d and %v, want an error with %q", fd, err, c.want)
			}
		})
	}
}

func TestExitCodesAreReportedAgainToTheNextDaemonUntilReleased(t *testing.T) {
	for script, want := range map[string]int{"exit 0": 0, "exit 7": 7, "kill -KILL $$": 137} {
		t.Run(script, func(t *testing.T) {
			k, daemon := newKeeper(t)
			command := Command{Path: "/bin/sh", Argv: []string{"sh", "-c", script}}
			k.handle(message{Kind: start, Pane: 4, Command: command, Size: api.Size{Cols: 80, Rows: 24}}, noFile)
			started := expect(t, daemon, held)
			(<-k.work)() // The process has exited.
			exit := expect(t, daemon, exited)
			if exit.Pane != 4 || exit.Code != want {
				t.Errorf("got %+v, want exit code %d for pane 4", exit, want)
			}

			k.handle(message{Kind: hello, Version: version}, noFile)
			got := []message{expect(t, daemon, held), expect(t, daemon, ready), expect(t, daemon, exited)}
			if diff := cmp.Diff([]message{started, {Kind: ready, Version: 1, PID: os.Getpid(), Inherited: &k.own}, exit}, got); diff != "" {
				t.Error(diff)
			}

			k.handle(message{Kind: release, Pane: 4}, noFile)
			k.handle(message{Kind: hello, Version: version}, noFile)
			expect(t, daemon, ready)
		})
	}
}

// link.dropExtraFiles relies on this to release a pane's extra files.
func TestAFailedStartClosesItsFiles(t *testing.T) {
	k, daemon := newKeeper(t)
	reader, writer, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	fd, err := syscall.Dup(int(writer.Fd()))
	must(t, errors.Join(err, writer.Close(), reader.SetDeadline(time.Now().Add(patience))))

	k.handle(message{Kind: stdio, Pane: extraFilesID(4)}, fd)
	k.handle(message{Kind: start, Pane: extraFilesID(4)}, noFile)
	if m := expect(t, daemon, failed); m.Error == "" || len(k.panes) > 0 {
		t.Errorf("got %+v, and %d panes", m, len(k.panes))
	}
	if _, err := reader.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the keeper still holds the pipe: %v", err)
	}
}

func TestWhenTheDaemonIsRestarted(t *testing.T) {
	command := Command{Path: "/bin/daemon"}
	for _, c := range []struct {
		name         string
		delay, lived time.Duration
		goodbye      *message
		restarts     bool
		nextDelay    time.Duration
	}{
		{name: "first crash", delay: firstRetry, restarts: true, nextDelay: 2 * firstRetry},
		{name: "repeated crash", delay: time.Second, restarts: true, nextDelay: 2 * time.Second},
		{name: "too many crashes", delay: lastRetry, nextDelay: lastRetry},
		{name: "crash after a long run", delay: lastRetry, lived: 2 * lastRetry, restarts: true, nextDelay: 2 * firstRetry},
		{name: "stop", delay: time.Second, goodbye: &message{Kind: goodbye}, nextDelay: firstRetry},
		{name: "upgrade", delay: lastRetry, goodbye: &message{Kind: goodbye, Command: command}, restarts: true, nextDelay: 2 * firstRetry},
	} {
		t.Run(c.name, func(t *testing.T) {
			k, daemon := newKeeper(t)
			k.restart, k.retryDelay = command, c.delay
			if c.goodbye != nil {
				must(t, send(daemon, *c.goodbye, noFile))
			}
			must(t, daemon.Close())
			go k.serve(k.daemon)
			(<-k.work)()
			k.connectedAt = k.connectedAt.Add(-c.lived)
			for k.daemon != nil {
				(<-k.work)()
			}
			// Stop also reports true for a timer that has fired and whose value nobody has received.
			if restarts := k.timer.Stop(); restarts != c.restarts || k.retryDelay != c.nextDelay {
				t.Errorf("restarts = %v with next delay %v, want %v with %v", restarts, k.retryDelay, c.restarts, c.nextDelay)
			}
		})
	}
}

func TestDial(t *testing.T) {
	onePane := message{Kind: held, Pane: 4, Tree: proc.Tree{Root: 42}}
	for _, c := range []struct {
		name      string
		answers   []message // nil if no keeper is listening
		wantPanes int
		wantError string
	}{
		{name: "no keeper", wantError: errGone.Error()},
		{name: "exiting keeper", answers: []message{}, wantError: errGone.Error()},
		{name: "no panes", answers: []message{{Kind: ready, Version: version}}},
		{name: "one pane", answers: []message{onePane, {Kind: ready, Version: version}}, wantPanes: 1},
		{name: "other version", answers: []message{{Kind: ready, Version: 99}}, wantError: "version 99"},
		{name: "disconnects halfway", answers: []message{onePane}, wantError: "taking over the panes"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir, err := os.MkdirTemp("/tmp", "th") // A socket's path has to be short.
			must(t, err)
			defer os.RemoveAll(dir)
			if c.answers != nil {
				scriptedKeeper(t, dir, c.answers)
			}
			link, panes, err := dial(filepath.Join(dir, currentSocket), Command{})
			if c.wantError != "" {
				if err == nil || !strings.Contains(err.Error(), c.wantError) {
					t.Fatalf("got %v, want an error with %q", err, c.wantError)
				}
				return
			}
			must(t, err)
			link.hangUp(Command{})
			<-link.done
			if len(panes) != c.wantPanes || !link.gone() {
				t.Errorf("got %d panes, want %d; the closed link is gone: %v", len(panes), c.wantPanes, link.gone())
			}
			for _, p := range panes {
				if _, reported := <-p.Exit; reported || p.Tree.Root != 42 {
					t.Errorf("got %+v; it reported an exit code: %v", p, reported)
				}
				p.Master.Close()
			}
		})
	}
}

// Such a keeper does not send its pid.
func TestAKeeperOfAnEarlierReleaseIsRetired(t *testing.T) {
	dir, err := os.MkdirTemp("/tmp", "th")
	must(t, err)
	defer os.RemoveAll(dir)
	scriptedKeeper(t, dir, []message{{Kind: held, Pane: 4}, {Kind: ready, Version: version}})
	ks, panes, err := Open(dir, Command{}, slog.New(slog.DiscardHandler), nil)
	must(t, err)
	defer panes[4].Master.Close()
	if _, err := os.Stat(filepath.Join(dir, "keeper-1")); err != nil || ks.current != nil || ks.terminals[4].parent == nil {
		t.Errorf("the current keeper is %+v, and the retired one's socket gives %v", ks.current, err)
	}
	must(t, ks.Close(""))
}

// A frozen keeper, or one under a debugger, takes no notice of SIGCONT.
func TestASilentKeeperHoldsUpNothingAndItsLateProcessIsEnded(t *testing.T) {
	k, daemon := newKeeper(t)
	l := &link{conn: daemon, queued: make(chan struct{}, 1), done: make(chan struct{}), waiting: map[api.PaneID]chan started{}}
	go l.read(map[api.PaneID]chan int{})
	go l.write()
	command := Command{Path: "/bin/sh", Argv: []string{"sh", "-c", "exec sleep 600"}}
	_, err := l.start(4, command, api.Size{Cols: 80, Rows: 24}, nil, nil, time.Millisecond)
	if err == nil || !strings.Contains(err.Error(), "does not answer") {
		t.Fatalf("got %v", err)
	}
	for range 3000 { // This is more than the socket holds.
		l.release(5)
	}

	m, fd, err := receive(k.daemon)
	must(t, err)
	k.handle(m, fd)
	(<-k.work)() // The process has exited.
	if code := k.panes[4].exit.Code; code != 137 {
		t.Errorf("the late process ended with %d", code)
	}
	k.panes[4].close()
	l.hangUp(Command{})
	<-l.done
}

// scriptedKeeper answers one daemon's hello with the given messages and then disconnects.
func scriptedKeeper(t *testing.T, dir string, answers []message) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, currentSocket)})
	must(t, err)
	master, err := os.Open(os.DevNull)
	must(t, err)
	done := make(chan error, 1)
	t.Cleanup(func() { must(t, errors.Join(listener.Close(), <-done, master.Close())) })
	go func() {
		conn, err := listener.AcceptUnix()
		if err != nil {
			done <- err
			return
		}
		defer conn.Close()
		_, _, err = receive(conn)
		for _, m := range answers {
			fd := noFile
			if m.Kind == held {
				fd = int(master.Fd())
			}
			err = errors.Join(err, send(conn, m, fd))
		}
		done <- err
	}()
}

// The harness imports this package, so these tests cannot use its Patience and Must.
const patience = 60 * time.Second

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
