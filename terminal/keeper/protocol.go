// Package keeper owns the small process that lets panes outlive the daemon, and the daemon's link to
// it. The keeper starts each pane's process, holds its PTY master, collects its exit status and
// restarts a daemon that died. No output passes through it.
package keeper

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/internal/socket"
)

// version changes only when an old keeper could not serve a new daemon. Messages are encoded with gob,
// so adding a field needs no new version.
const version = 1

// A Command is a program to run.
type Command struct {
	Path string
	Argv []string
	Dir  string
	Env  []string
	// Settings, if set, are a pane's umask, nice value and limits. If they differ from the keeper's own, the
	// keeper runs Launcher instead, with Path and Argv as further arguments.
	Settings *api.ProcessSettings
	Launcher []string
}

type kind int

// The kinds of message, each with the fields that it uses. The daemon sends hello, stdio, start, release,
// goodbye, listen and adopt. The keeper answers hello with a held message for each pane, and then ready. It
// answers start with held or failed. It sends exited when a pane's process exits.
const (
	hello   kind = iota + 1 // Version, and the Command that restarts the daemon
	stdio                   // Pane, and the next of the three files that become its standard streams
	start                   // Pane, Command, Size
	release                 // Pane: close its master and forget it
	goodbye                 // restart the daemon only if there is a Command
	held                    // Pane, Tree, Adopted, and the master
	ready                   // Version, PID, Inherited
	failed                  // Pane, Error
	exited                  // Pane, Code
	listen                  // a new socket on which to accept the next daemon
	adopt                   // Pane, Tree, and the master of a pane that another keeper started
)

type message struct {
	Kind    kind
	Version int
	Pane    api.PaneID
	Command Command
	Size    api.Size
	Tree    proc.Tree
	Code    int
	Error   string
	Adopted bool
	// PID is the keeper's process id. A keeper that is too old to send PID does not understand adopt either.
	PID int
	// Inherited has the keeper's nice value and limits.
	Inherited *api.ProcessSettings
}

// noFile is the descriptor of a message that carries no file.
const noFile = -1

// send writes the message with a length prefix. Only one goroutine at a time may send on a connection.
func send(conn *net.UnixConn, m message, fd int) error {
	buf := bytes.NewBuffer(make([]byte, 4, 1024))
	if err := gob.NewEncoder(buf).Encode(m); err != nil {
		return err
	}
	frame := buf.Bytes()
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	if fd == noFile {
		_, err := conn.Write(frame)
		return err
	}
	return socket.SendFiles(conn, frame, fd)
}

func receive(conn *net.UnixConn) (m message, fd int, err error) {
	var header [4]byte
	control := make([]byte, syscall.CmsgSpace(4))
	n, controlLen, _, _, err := conn.ReadMsgUnix(header[:], control)
	if err != nil {
		return m, noFile, err
	}
	if _, err := io.ReadFull(conn, header[n:]); err != nil {
		return m, noFile, err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size > api.MaxMessage {
		return m, noFile, fmt.Errorf("a message of %d bytes is too large", size)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(conn, body); err != nil {
		return m, noFile, err
	}
	if err := gob.NewDecoder(bytes.NewReader(body)).Decode(&m); err != nil || controlLen == 0 {
		return m, noFile, err
	}
	controls, err := syscall.ParseSocketControlMessage(control[:controlLen])
	if err != nil || len(controls) != 1 {
		return m, noFile, errors.Join(errors.New("unreadable descriptor"), err)
	}
	fds, err := syscall.ParseUnixRights(&controls[0])
	if err != nil || len(fds) != 1 {
		return m, noFile, errors.Join(errors.New("unreadable descriptor"), err)
	}
	return m, fds[0], nil
}
