package caseless

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/hanwen/go-fuse/v2/fuse/nodefs"
	"github.com/hanwen/go-fuse/v2/fuse/pathfs"
)

const serveVariable = "THOLE_TEST_CASELESS_SERVE"

// command starts the test program as the mount's server, which then runs the tests in a child. A process that
// used its own mount could deadlock.
func command(dir string, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(env, serveVariable+"="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	return cmd
}

func init() {
	dir := os.Getenv(serveVariable)
	if dir == "" {
		return
	}
	if err := serve(dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(dir string) error {
	store, mount := dir+"/store", dir+"/mount"
	if err := errors.Join(os.Mkdir(store, 0o700), os.Mkdir(mount, 0o700), os.Unsetenv(serveVariable)); err != nil {
		return err
	}
	root := pathfs.NewPathNodeFs(disk{pathfs.NewLoopbackFileSystem(store), store}, nil).Root()
	// The empty options turn the kernel's caches off, which would keep each spelling apart.
	server, _, err := nodefs.Mount(mount, root, &fuse.MountOptions{DirectMountStrict: true, DisableXAttrs: true}, &nodefs.Options{})
	if err != nil {
		return fmt.Errorf("mounting, which takes /dev/fuse, and root or user namespaces: %w", err)
	}
	go server.Serve()
	if err := server.WaitMount(); err != nil {
		return err
	}
	tests := exec.Command(os.Args[0], os.Args[1:]...)
	tests.Env, tests.Stdout, tests.Stderr = within(mount, os.Environ()), os.Stdout, os.Stderr
	return errors.Join(tests.Run(), syscall.Unmount(mount, syscall.MNT_DETACH))
}
