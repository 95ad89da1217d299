package pty

import (
	"testing"

	"golang.org/x/sys/unix"

	"thole/internal/api"
)

// atDepth calls f with so many frames below it.
func atDepth(n int, f func()) {
	if n == 0 {
		f()
		return
	}
	atDepth(n-1, f)
}

// At one depth or another the goroutine's stack has to grow, and so moves, within each step of Open.
func TestBothSidesAreOfOneTerminalWhereverTheStackMoves(t *testing.T) {
	for depth := range 1000 {
		done := make(chan struct{})
		go atDepth(depth, func() {
			defer close(done)
			master, slave, err := Open(api.Size{Cols: depth + 1, Rows: 24})
			if err != nil {
				t.Error(err)
				return
			}
			defer master.Close()
			defer slave.Close()
			if size, err := unix.IoctlGetWinsize(int(master.Fd()), unix.TIOCGWINSZ); err != nil || int(size.Col) != depth+1 {
				t.Errorf("at depth %d the master of %s has the size %+v: %v", depth, slave.Name(), size, err)
			}
		})
		<-done
	}
}
