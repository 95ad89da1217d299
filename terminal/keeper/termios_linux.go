package keeper

import "golang.org/x/sys/unix"

// The requests that read and write a terminal's settings.
const (
	GetTermios = unix.TCGETS
	setTermios = unix.TCSETS
)
