package clone

import (
	"errors"

	"golang.org/x/sys/unix"
)

// copyFile uses copy_file_range, which makes a reflink on XFS and btrfs, and copies inside the kernel elsewhere.
func copyFile(in int, stat *unix.Stat_t, to place) error {
	out, err := to.open(unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, stat.Mode&0o777)
	if err != nil {
		return err
	}
	for left := stat.Size; left > 0; {
		n, rangeErr := unix.CopyFileRange(in, nil, out, nil, int(min(left, 1<<30)), 0)
		if n <= 0 || rangeErr != nil { // It does not work between two file systems, for example.
			err = copyBytes(in, out, left)
			break
		}
		left -= int64(n)
	}
	return to.failure("write", errors.Join(err, unix.Close(out)))
}
