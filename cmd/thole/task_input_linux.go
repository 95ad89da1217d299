package main

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// peekPipe waits for the pipe on standard input, and copies what it holds into buffer without consuming it.
func peekPipe(buffer []byte) (n int, ok bool) {
	read, write, err := os.Pipe()
	if err != nil {
		return 0, false
	}
	defer read.Close()
	defer write.Close()
	for {
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(unix.Stdin), Events: unix.POLLIN}}, -1) // Tee reports any failure.
		copied, err := unix.Tee(unix.Stdin, int(write.Fd()), len(buffer), unix.SPLICE_F_NONBLOCK)
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
			continue
		}
		if err == nil && copied > 0 {
			n, err = read.Read(buffer)
		}
		return n, err == nil
	}
}
