package rpc

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"syscall"
)

// A Receiver reads a unix socket, and can keep a file that the peer passes with its bytes.
type Receiver struct {
	Conn *net.UnixConn
	// control is nil while files are not accepted. The system then closes any that are passed.
	control []byte
	file    atomic.Pointer[os.File]
}

type receiverKey struct{}

// AcceptFiles returns a context in which [TakeFile] finds the files that are passed from now on. It
// must not be called during a read.
func (r *Receiver) AcceptFiles(ctx context.Context) context.Context {
	r.control = make([]byte, syscall.CmsgSpace(4))
	return context.WithValue(ctx, receiverKey{}, r)
}

func (r *Receiver) Read(p []byte) (int, error) {
	if r.control == nil {
		return r.Conn.Read(p)
	}
	n, controlLen, _, _, err := r.Conn.ReadMsgUnix(p, r.control)
	if errors.Is(err, io.EOF) {
		return 0, io.EOF
	} else if err != nil {
		return 0, err
	}
	messages, _ := syscall.ParseSocketControlMessage(r.control[:controlLen]) // What is unreadable holds no file.
	for _, message := range messages {
		fds, _ := syscall.ParseUnixRights(&message)
		for _, fd := range fds {
			r.file.Swap(os.NewFile(uintptr(fd), "the caller's file")).Close()
		}
	}
	return n, nil
}

// Close closes a file that nobody has taken.
func (r *Receiver) Close() { r.file.Swap(nil).Close() }

// TakeFile returns the last file that was passed on a call's connection, or nil. The caller closes it.
func TakeFile(ctx context.Context) *os.File {
	if r, ok := ctx.Value(receiverKey{}).(*Receiver); ok {
		return r.file.Swap(nil)
	}
	return nil
}
