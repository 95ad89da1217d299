package keeper

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"thole/internal/api"
)

func newPTY(t *testing.T) (master, slave *os.File) {
	master, slave, err := OpenPTY(api.Size{Cols: 80, Rows: 24})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		slave.Close()
		master.Close()
	})
	return master, slave
}

// atDepth calls f with n frames below it.
func atDepth(n int, f func()) {
	if n == 0 {
		f()
		return
	}
	atDepth(n-1, f)
}

// At one depth or another the goroutine's stack has to grow, and so moves, within each step of OpenPTY.
func TestBothSidesAreOfOneTerminalWhereverTheStackMoves(t *testing.T) {
	newPTY(t) // If /dev/pts/0 is free, this takes it, so that there is a wrong terminal to open.
	for depth := range 1000 {
		done := make(chan struct{})
		go atDepth(depth, func() {
			defer close(done)
			master, slave, err := OpenPTY(api.Size{Cols: depth + 1, Rows: 24})
			if err != nil {
				t.Error(err)
				return
			}
			defer master.Close()
			defer slave.Close()
			want := unix.Winsize{Col: uint16(depth + 1), Row: 24}
			if size, err := unix.IoctlGetWinsize(int(slave.Fd()), unix.TIOCGWINSZ); err != nil || *size != want {
				t.Errorf("at depth %d, %s has the size %+v: %v", depth, slave.Name(), size, err)
			}
		})
		<-done
	}
}

func TestTheSlaveOfAnotherTerminalIsRefusedAndLeftAlone(t *testing.T) {
	master, _ := newPTY(t)
	otherMaster, otherSlave := newPTY(t)
	if _, _, err := openPair(func() (*os.File, *os.File, error) { return master, otherSlave, nil }); err == nil {
		t.Error("the sides of two terminals were taken for a pair")
	}
	if size, err := unix.IoctlGetWinsize(int(otherMaster.Fd()), unix.TIOCGWINSZ); err != nil || *size != (unix.Winsize{Col: 80, Row: 24}) {
		t.Errorf("the other terminal now has the size %+v: %v", size, err)
	}
}

func TestTheSlaveBlocksAndTheMasterStaysNonBlockingOnceSet(t *testing.T) {
	master, slave := newPTY(t)
	if err := unix.SetNonblock(int(master.Fd()), true); err != nil {
		t.Fatal(err)
	}
	for file, want := range map[*os.File]int{master: unix.O_NONBLOCK, slave: 0} {
		if flags, err := unix.FcntlInt(file.Fd(), unix.F_GETFL, 0); err != nil || flags&unix.O_NONBLOCK != want {
			t.Errorf("%s has the flags %#x: %v", file.Name(), flags, err)
		}
	}
}
