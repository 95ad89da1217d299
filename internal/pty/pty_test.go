package pty

import (
	"testing"

	"golang.org/x/sys/unix"

	"thole/internal/api"
)

func TestEachMasterHasASlaveOfItsOwn(t *testing.T) {
	var masters []int
	for i := range 3 {
		master, slave, err := Open(api.Size{Cols: 80 + i, Rows: 24})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			slave.Close()
			master.Close()
		})
		masters = append(masters, int(master.Fd()))
	}
	// The size was set on the slave.
	for i, master := range masters {
		if size, err := unix.IoctlGetWinsize(master, unix.TIOCGWINSZ); err != nil || int(size.Col) != 80+i || size.Row != 24 {
			t.Errorf("master %d has the size %+v: %v", i, size, err)
		}
	}
}
