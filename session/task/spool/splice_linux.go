package spool

import (
	"os"

	"golang.org/x/sys/unix"
)

// splice moves at most limit bytes from a pipe into a file. After a failure it returns 0.
func splice(pipe int, file *os.File, offset int64, limit int) int {
	n, _ := unix.Splice(pipe, nil, int(file.Fd()), &offset, limit, unix.SPLICE_F_NONBLOCK)
	return max(int(n), 0)
}
