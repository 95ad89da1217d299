package keeper

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"thole/internal/api"
)

// OpenPTY returns both sides of a new pseudo-terminal. They block, and Go's poller does not watch them.
//
// Version 1.1.24 of creack/pty gives the kernel the address of a variable on the stack. If the stack moves just
// then, the library fails or opens /dev/pts/0, which is another terminal. So OpenPTY checks the result and tries
// again. The library's pull request 215 mends this, but is not in a release yet.
func OpenPTY(size api.Size) (master, slave *os.File, err error) { return openWith(pty.Open, size) }

func openWith(open func() (master, slave *os.File, err error), size api.Size) (master, slave *os.File, err error) {
	const attempts = 5
	for range attempts {
		master, slave, err = openPair(open)
		if err == nil {
			Resize(int(master.Fd()), size)
			return master, slave, nil
		}
	}
	return nil, nil, fmt.Errorf("opening a terminal: %w", err)
}

// openPair returns copies of the files that open returns, if they belong to one terminal. The originals are
// registered with Go's poller, which would wake the keeper whenever a pane prints. Calling Fd on them would
// also undo the non-blocking mode that the daemon gives the master.
func openPair(open func() (master, slave *os.File, err error)) (*os.File, *os.File, error) {
	master, slave, err := open()
	if err != nil {
		return nil, nil, err
	}
	defer master.Close()
	defer slave.Close()
	if !paired(int(master.Fd()), int(slave.Fd())) {
		return nil, nil, errors.New("its two sides do not belong together")
	}
	masterCopy, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	slaveCopy, err := unix.FcntlInt(slave.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, nil, errors.Join(err, unix.Close(masterCopy))
	}
	return os.NewFile(uintptr(masterCopy), master.Name()), os.NewFile(uintptr(slaveCopy), slave.Name()), nil
}

// paired sets a random size through the master, and reports whether the slave then has that size. It
// changes nothing through the slave, which may belong to another terminal.
func paired(master, slave int) bool {
	set := unix.Winsize{Col: 1, Row: 1, Xpixel: rand.N[uint16](1 << 15), Ypixel: rand.N[uint16](1 << 15)}
	if unix.IoctlSetWinsize(master, unix.TIOCSWINSZ, &set) != nil {
		return false
	}
	got, err := unix.IoctlGetWinsize(slave, unix.TIOCGWINSZ)
	return err == nil && *got == set
}

// Resize sets a terminal's size, through either of its sides. It does not use pty.Setsize, which has the
// fault that [OpenPTY] describes.
func Resize(fd int, size api.Size) {
	_ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Cols), Row: uint16(size.Rows)}) // It fails only for a terminal that is gone.
}
