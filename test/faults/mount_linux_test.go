package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"thole/test/harness"
)

// bind mounts source at target, on the same filesystem and so under the same device number.
func bind(h *harness.Home, source, target string) {
	harness.Must(h.T, os.MkdirAll(h.Path(target), 0o755))
	harness.Must(h.T, syscall.Mount(source, h.Path(target), "", syscall.MS_BIND, ""))
}

func TestNoDeletionCrossesAMount(t *testing.T) {
	t.Parallel()
	if !inOwnMounts(t) {
		return
	}
	h := harness.New(t)
	shop := h.Repo("shop", map[string]string{".gitignore": "data set\n"})
	photo := h.Write("photos/2026/cat.jpg", "the only copy")
	fix := shop.In(shop.Thole("session", "new", "fix"))
	bind(fix, h.Path("photos"), "data set")
	// The mount moves with the worktree, and an open descriptor still refers to it after the move.
	mounted, err := os.Open(fix.Path("data set"))
	harness.Must(t, err)
	unmount := func() error {
		return syscall.Unmount(fmt.Sprintf("/proc/self/fd/%d", mounted.Fd()), syscall.MNT_DETACH)
	}
	t.Cleanup(func() { _, _ = unmount(), mounted.Close() })

	harness.Contains(t, shop.Run("session", "close", "fix", "--dry-run").Stdout, "a mount at data set")
	shop.Thole("session", "close", "fix", "--force")
	emptied := shop.Run("session", "empty-trash")
	harness.Contains(t, h.Read(photo), "the only copy")
	if emptied.Code != 1 || !strings.Contains(emptied.Stderr, "data set") || !strings.Contains(emptied.Stderr, "unmount") {
		t.Errorf("emptying the trash does not name the mount: %+v", emptied)
	}

	harness.Must(t, unmount())
	shop.Thole("session", "empty-trash")
	harness.Lacks(t, shop.Thole("session", "list", "--closed"), "fix")
	harness.Lacks(t, h.MustExec("find", h.Root+"/thole/data/trash"), "data set")
	harness.Contains(t, h.Read(photo), "the only copy")
}

func TestAWorktreeThatIsAMountPointIsNotClosed(t *testing.T) {
	t.Parallel()
	if !inOwnMounts(t) {
		return
	}
	shop := harness.New(t).Repo("shop", nil)
	fix := shop.In(shop.Thole("session", "new", "fix"))
	bind(fix, fix.Dir, fix.Dir)
	t.Cleanup(func() { harness.Must(t, syscall.Unmount(fix.Dir, syscall.MNT_DETACH)) })
	harness.Contains(t, shop.Fails(1, "session", "close", "fix", "--force"), "is a mount point")
}

func TestUndoingAStartLeavesWhatAHookMounted(t *testing.T) {
	t.Parallel()
	if !inOwnMounts(t) {
		return
	}
	h := harness.New(t)
	shop := newShop(h, project)
	photo, setting := h.Write("photos/cat.jpg", "the only copy"), h.Write("setting", "the only copy")
	shop.Write(".git/hooks/post-checkout", "#!/bin/sh\nmkdir cache; touch setting\n"+
		"mount --bind "+filepath.Dir(photo)+" cache; mount --bind "+setting+" setting; kill -KILL $PPID\n") // A hook that only fails undoes nothing.
	fix := h.In("thole/data/worktrees/shop/fix")
	t.Cleanup(func() {
		for _, name := range []string{"cache", "setting"} {
			harness.Must(t, syscall.Unmount(fix.Path(name), syscall.MNT_DETACH))
		}
	})
	complaint := shop.Fails(1, "session", "new", "fix")
	harness.Contains(t, h.Read(photo), "the only copy")
	harness.Contains(t, complaint, "mounted at "+fix.Path("cache")+" and at "+fix.Path("setting"))
	harness.Lacks(t, fix.MustExec("ls"), "cart.go")
}
