package locks

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// TryFile takes the lock of an open file or folder, and reports false if another process holds it. A child process
// that inherits the file keeps the lock for as long as it runs. On a filesystem without locks, TryFile reports true.
func TryFile(file *os.File) bool {
	return !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// AwaitFile is like [TryFile], but waits up to limit for the other process to release the lock.
func AwaitFile(file *os.File, limit time.Duration) bool {
	end := time.Now().Add(limit)
	for !TryFile(file) {
		if time.Now().After(end) {
			return false
		}
		<-time.After(10 * time.Millisecond)
	}
	return true
}
