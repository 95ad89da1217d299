package keeper

import (
	"os"
	"runtime/debug"
	"sync"
	"testing"

	"github.com/creack/pty"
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

// growStack uses n frames of the stack, which the garbage collector then gives back by moving the stack.
func growStack(n int) {
	if n > 0 {
		growStack(n - 1)
	}
}

func TestBothSidesAreOfOneTerminalWhileStacksMove(t *testing.T) {
	newPTY(t) // If /dev/pts/0 is free, this takes it, so that there is a wrong terminal to open.
	defer debug.SetGCPercent(debug.SetGCPercent(0))
	var openers sync.WaitGroup
	for range 8 {
		openers.Go(func() {
			for i := range 500 {
				growStack(1000)
				master, slave, err := OpenPTY(api.Size{Cols: i + 1, Rows: 24})
				if err != nil {
					t.Error(err)
					return
				}
				want := unix.Winsize{Col: uint16(i + 1), Row: 24}
				if size, err := unix.IoctlGetWinsize(int(slave.Fd()), unix.TIOCGWINSZ); err != nil || *size != want {
					t.Errorf("%s has the size %+v, want %+v: %v", slave.Name(), size, want, err)
				}
				slave.Close()
				master.Close()
			}
		})
	}
	openers.Wait()
}

// The library's fault is too rare for the test above to meet on every run, so this one plays both of its forms.
func TestOpeningIsRepeatedAfterAFailureAndAfterAWrongSlave(t *testing.T) {
	firstMaster, _ := newPTY(t)
	otherMaster, otherSlave := newPTY(t)
	calls := 0
	master, slave, err := openWith(func() (*os.File, *os.File, error) {
		calls++
		switch calls {
		case 1:
			return nil, nil, unix.EIO
		case 2:
			return firstMaster, otherSlave, nil
		}
		return pty.Open()
	}, api.Size{Cols: 100, Rows: 30})
	must(t, err)
	defer master.Close()
	defer slave.Close()
	if size, err := unix.IoctlGetWinsize(int(slave.Fd()), unix.TIOCGWINSZ); err != nil || *size != (unix.Winsize{Col: 100, Row: 30}) {
		t.Errorf("the slave has the size %+v: %v", size, err)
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
