package task

import "golang.org/x/sys/unix"

// ioctlUnread is FIONREAD.
const ioctlUnread = unix.TIOCINQ
