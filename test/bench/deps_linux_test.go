package bench

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"thole/test/harness"
)

// BenchmarkDependenciesSpace mounts an XFS image, so it needs root.
func BenchmarkDependenciesSpace(b *testing.B) {
	h := harness.New(b)
	disk := h.Path("disk")
	h.MustExec("sh", "-ec", `truncate -s 2G disk.img; mkfs.xfs -q -m reflink=1 disk.img; mkdir disk; mount -o loop disk.img disk`)
	b.Cleanup(func() { h.MustExec("umount", "--lazy", disk) })
	h.Configure(fmt.Sprintf("worktrees_dir = %q\n", disk+"/worktrees"))
	repo := reactApp(b, h, "disk/shop", "npm")
	used := func() float64 {
		syscall.Sync()
		var stat syscall.Statfs_t
		harness.Must(b, syscall.Statfs(disk, &stat))
		return float64(stat.Blocks-stat.Bfree) * float64(stat.Bsize) / (1 << 20)
	}
	size, err := strconv.ParseFloat(strings.Fields(repo.MustExec("du", "-sk", "node_modules"))[0], 64)
	harness.Must(b, err)
	before := used()
	harness.Contains(b, readySession(repo, "fix").Dir, disk)
	compare("Space that a session adds on XFS", "MiB", used()-before, "its packages", size/1024, atMost(0.1))
}
