package clone

import (
	"errors"

	"golang.org/x/sys/unix"
)

// copyFile uses clonefile, which works within one APFS volume.
func copyFile(in int, stat *unix.Stat_t, to place) error {
	if unix.Fclonefileat(in, to.fd, to.name, 0) == nil {
		return nil
	}
	out, err := to.open(unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, uint32(stat.Mode&0o777))
	if err != nil {
		return err
	}
	return to.failure("write", errors.Join(copyBytes(in, out, stat.Size), unix.Close(out)))
}
