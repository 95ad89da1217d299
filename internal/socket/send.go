package socket

import (
	"errors"
	"net"
	"syscall"
	"time"
)

// A Sender is the writing half of a [net.UnixConn].
type Sender interface {
	Write([]byte) (int, error)
	WriteMsgUnix(data, control []byte, to *net.UnixAddr) (n, controlN int, err error)
}

// SendFiles writes all of data, with the descriptors attached to its start. Like a plain write, it waits while the
// socket is full. It may take several writes, so nobody else may write meanwhile.
func SendFiles(conn Sender, data []byte, fds ...int) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		n, _, err := conn.WriteMsgUnix(data, syscall.UnixRights(fds...), nil)
		// macOS answers EMSGSIZE if the socket has some room, but too little for the descriptors. Such a socket counts
		// as writable, so there is no event to wait for. Linux answers ETOOMANYREFS until the peer has taken some of the
		// descriptors that are on their way.
		if errors.Is(err, syscall.EMSGSIZE) || errors.Is(err, syscall.ETOOMANYREFS) {
			time.Sleep(pause)
			continue
		}
		if err == nil && n < len(data) {
			_, err = conn.Write(data[n:])
		}
		return err
	}
}
