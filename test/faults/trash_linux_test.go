package faults

import (
	"os"
	"syscall"
	"testing"

	"thole/test/harness"
)

// mountDisk mounts a new filesystem at dir. The two functions unmount it and mount it again, with its files.
func mountDisk(h *harness.Home, dir string) (unmount, mount func()) {
	t, disk := h.T, h.Root+"/disk"
	harness.Must(t, os.Mkdir(disk, 0o700))
	harness.Must(t, os.MkdirAll(dir, 0o700))
	harness.Must(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, ""))
	mount = func() { harness.Must(t, syscall.Mount(disk, dir, "", syscall.MS_BIND, "")) }
	unmount = func() { harness.Must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) }
	mount()
	t.Cleanup(func() {
		h.Run("daemon", "stop", "--force")
		unmount()
		harness.Must(t, syscall.Unmount(disk, syscall.MNT_DETACH))
	})
	return unmount, mount
}

func TestGitCleanSparesAClosedWorktree(t *testing.T) {
	t.Parallel()
	if !inOwnMounts(t) {
		return
	}
	for name, disk := range map[string]string{"data folder on another disk": "../thole/data", "worktrees on another disk": ".worktrees"} {
		t.Run(name, func(t *testing.T) {
			shop := harness.New(t).Repo("shop", map[string]string{".gitignore": ".worktrees\n"})
			mountDisk(shop, shop.Path(disk))
			shop.Git("worktree", "add", "-q", ".worktrees/fix")
			fix := shop.In(".worktrees/fix")
			fix.Write("work.txt", "unsaved work")
			fix.Thole("session", "close", "--force")
			shop.Git("clean", "-fdx")

			shop.Thole("session", "restore", "fix")
			harness.Contains(t, fix.Read("work.txt")+fix.Git("status", "--porcelain", "--branch"), "unsaved work", "## fix\n?? work.txt")
			harness.Lacks(t, shop.MustExec("ls", "-A", ".worktrees"), "closed")
		})
	}
}

func TestAClosedSessionOnAnUnmountedDiskIsNotDeleted(t *testing.T) {
	t.Parallel()
	if !inOwnMounts(t) {
		return
	}
	for name, paths := range map[string][2]string{"worktree": {"shop", "usb/fix"}, "repository": {"usb/shop", "fix"}} {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			unmount, mount := mountDisk(h, h.Path("usb"))
			h.Repo(paths[0], map[string]string{"cart.go": ""}).Git("worktree", "add", "-q", h.Path(paths[1]))
			fix := h.In(paths[1])
			fix.Write("work.txt", "unsaved work")
			fix.Thole("session", "close", "--force")

			unmount()
			for _, verb := range []string{"empty-trash", "restore"} {
				if r := h.Run("session", verb, "fix"); r.Code != 1 {
					t.Errorf("%s exits with %d", verb, r.Code)
				} else {
					harness.Contains(t, r.Stderr, "not mounted at "+h.Path("usb"))
				}
			}
			mount()
			h.Thole("session", "restore", "fix")
			harness.Contains(t, fix.Read("work.txt")+fix.Git("status", "--porcelain"), "unsaved work", "?? work.txt")
		})
	}
}
