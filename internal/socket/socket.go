// Package socket restricts unix sockets to the user who runs Thole.
package socket

import (
	"errors"
	"net"
	"os"
	"syscall"

	"thole/internal/api"
)

// Listen makes a socket at path that only this user may connect to, whatever the umask.
func Listen(path string) (*net.UnixListener, error) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// A Peer is the process at the other end of a socket, as the kernel knows it.
type Peer struct{ UID, PID int }

// CheckPeer returns the peer of a unix socket, or an error unless it is known to be this user's.
func CheckPeer(conn syscall.Conn) (Peer, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return Peer{}, err
	}
	var peer Peer
	controlErr := raw.Control(func(fd uintptr) { peer, err = credentials(int(fd)) })
	if err := errors.Join(controlErr, err); err != nil {
		return Peer{}, api.Errorf(api.CodeUnauthorized, "cannot tell who is on the socket: %v", err)
	}
	if peer.UID != os.Geteuid() {
		return Peer{}, api.Errorf(api.CodeUnauthorized, "the other end of the socket is user %d, not %d; each user runs their own daemon", peer.UID, os.Geteuid())
	}
	return peer, nil
}
