package home

import (
	"errors"
	"os"
	"syscall"

	"thole/internal/api"
)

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
