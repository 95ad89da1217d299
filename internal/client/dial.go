// Package client owns reaching the daemon: finding it, starting it, and calling it.
package client

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"time"

	"thole/internal/api"
	"thole/internal/discovery"
	"thole/internal/environ"
	"thole/internal/frame"
	"thole/internal/home"
	"thole/internal/socket"
)

// MaxReply is the size of the largest message that a client reads.
const MaxReply = 256 << 20

// welcomeLimit is how long a daemon may take to answer a new connection.
const welcomeLimit = 30 * time.Second

// ErrNoDaemon is the error when no daemon runs.
var ErrNoDaemon = api.Errorf(api.CodeUnavailable, "no daemon is running; `thole new` or an editor starts one")

// A Dialer says whose daemon to reach, and as whom.
type Dialer struct {
	Home home.Home
	Dir  string
	Env  []string
	// Host, Settings and Urgent are as in [api.Hello].
	Host     string
	Settings *api.ProcessSettings
	Urgent   bool
}

// Here returns the dialer for this process.
func Here() (Dialer, error) {
	h, err := home.Find()
	dir, _ := os.Getwd() // Many verbs work from a folder that has been removed.
	return Dialer{Home: h, Dir: dir, Env: os.Environ(), Settings: new(environ.CallerSettings())}, err
}

// A Conn is a connection that the daemon has accepted. Read from In, never from the socket.
type Conn struct {
	*net.UnixConn
	In *bufio.Reader
	// DaemonPID is the process that answered.
	DaemonPID int
	// passing is a file to send along with the next line.
	passing *os.File
}

// Pass hands the daemon a file together with the next call.
func (c *Conn) Pass(file *os.File) { c.passing = file }

// Dial connects to the running daemon. Its error is [ErrNoDaemon] if there is none.
func (d Dialer) Dial(ctx context.Context, kind api.ConnKind) (*Conn, error) {
	conn, err := d.dial(ctx, kind)
	if old, ok := errors.AsType[oldDaemon](err); ok {
		if err := old.end(); err != nil {
			return nil, fmt.Errorf("ending the older daemon: %w", err)
		}
		return d.start(ctx, kind)
	}
	return conn, err
}

// DialOrStart is [Dialer.Dial], but starts a daemon if there is none.
func (d Dialer) DialOrStart(ctx context.Context, kind api.ConnKind) (*Conn, error) {
	conn, err := d.Dial(ctx, kind)
	if errors.Is(err, ErrNoDaemon) {
		return d.start(ctx, kind)
	}
	return conn, err
}

type oldDaemon struct{ pid int }

func (oldDaemon) Error() string {
	return "the tholed beside this thole is older than it; install both from one release"
}

func (old oldDaemon) end() error {
	// Linux reports 0 for a process outside this PID namespace, and a signal to 0 would reach the caller's own process group.
	if old.pid <= 1 {
		return errors.New("it cannot be ended from here; run `thole daemon restart` where it was started")
	}
	return syscall.Kill(old.pid, syscall.SIGTERM)
}

func (d Dialer) dial(ctx context.Context, kind api.ConnKind) (*Conn, error) {
	record, err := discovery.ReadRecord(d.Home)
	if errors.Is(err, os.ErrPermission) {
		return nil, api.Errorf(api.CodeUnauthorized, "%v; each user runs their own daemon", err)
	} else if err != nil {
		return nil, ErrNoDaemon
	}
	sock, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: record.Endpoint})
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOENT) {
		return nil, ErrNoDaemon
	} else if err != nil {
		return nil, api.Errorf(api.CodeUnavailable, "connecting to the daemon at %s: %v", record.Endpoint, err)
	}
	conn := &Conn{UnixConn: sock, In: bufio.NewReaderSize(sock, 64<<10)}
	if err := d.greet(ctx, conn, record, kind); err != nil {
		conn.Close()
		// The record may be from a daemon that has died, while the socket already belongs to the next one.
		if now, _ := discovery.ReadRecord(d.Home); now.Token != record.Token {
			err = ErrNoDaemon
		}
		return nil, err
	}
	return conn, nil
}

func (d Dialer) greet(ctx context.Context, conn *Conn, record discovery.Record, kind api.ConnKind) error {
	peer, err := socket.CheckPeer(conn)
	if err != nil {
		return err
	}
	conn.DaemonPID = peer.PID
	if record.Protocol < api.Protocol {
		return oldDaemon{pid: peer.PID}
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := conn.SetDeadline(time.Now().Add(welcomeLimit)); err != nil {
		return err
	}
	var welcome api.Welcome
	err = conn.WriteLine(api.Hello{Token: record.Token, Protocol: api.Protocol, Kind: kind, Dir: d.Dir, Host: d.Host,
		Environ: []byte(strings.Join(d.Env, "\x00")), Settings: d.Settings, Urgent: d.Urgent})
	if err == nil {
		err = conn.ReadLine(&welcome)
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded) || ctx.Err() != nil:
		return api.Errorf(api.CodeUnavailable, "the daemon (process %d) does not answer; end it and try again", peer.PID)
	case err != nil:
		return ErrNoDaemon // The daemon was stopping.
	case welcome.Error != nil:
		return welcome.Error
	}
	return conn.SetDeadline(time.Time{})
}

// WriteLine sends v as one line of JSON.
func (c *Conn) WriteLine(v any) error {
	data, err := api.Marshal(v)
	if err != nil {
		return err
	}
	if len(data) > api.MaxMessage {
		return frame.TooLarge(api.MaxMessage)
	}
	line := frame.Lines{}.Wrap(data)
	if c.passing != nil {
		defer func() { c.passing = nil }()
		return socket.SendFiles(c, line, int(c.passing.Fd()))
	}
	_, err = c.Write(line)
	return err
}

// ReadLine decodes the next line into v.
func (c *Conn) ReadLine(v any) error {
	data, err := frame.Lines{}.Read(c.In, MaxReply)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, v)
}

// Block makes reads wait in the kernel instead of in Go's poller, so that the echo of a key does not wait
// for the scheduler. Deadlines no longer work afterwards.
func (c *Conn) Block() error {
	raw, err := c.SyscallConn()
	if err != nil {
		return err
	}
	controlErr := raw.Control(func(fd uintptr) { err = syscall.SetNonblock(int(fd), false) })
	return errors.Join(controlErr, err)
}

// Close also ends a read or a write that blocks.
func (c *Conn) Close() error {
	_, _ = c.CloseRead(), c.CloseWrite() // They fail if the daemon has hung up.
	return c.UnixConn.Close()
}
