package remove

import "golang.org/x/sys/unix"

// mountID identifies the mount of a file in the open folder dir. On macOS each mount has a device
// number of its own.
func mountID(dir int, name string) (uint64, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	return uint64(stat.Dev), err
}

func allMountPoints() ([]string, error) {
	count, err := unix.Getfsstat(nil, unix.MNT_NOWAIT)
	if err != nil {
		return nil, err
	}
	mounts := make([]unix.Statfs_t, count)
	count, err = unix.Getfsstat(mounts, unix.MNT_NOWAIT)
	if err != nil {
		return nil, err
	}
	var points []string
	for _, mount := range mounts[:count] {
		points = append(points, unix.ByteSliceToString(mount.Mntonname[:]))
	}
	return points, nil
}
