package faults

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// inOwnLimits runs the test again in a user namespace of its own, and reports whether this is that run.
// There, the settings in /proc/sys/user apply to the namespace alone.
func inOwnLimits(t *testing.T) bool {
	const variable = "THOLE_TEST_OUTER_NAMESPACE"
	namespace, err := os.Readlink("/proc/self/ns/user")
	harness.Must(t, err)
	if outer := os.Getenv(variable); outer != "" {
		if outer == namespace {
			t.Fatal("the test is still in the outer user namespace")
		}
		return true
	}
	cmd := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"="+namespace, "THOLE_BIN="+harness.Bin(t))
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("in a user namespace: %v\n%s", err, out)
	}
	return false
}

func TestChangesAreSeenWithoutInotify(t *testing.T) {
	t.Parallel()
	for name, cause := range map[string]string{"watches": "no file watches left", "instances": "no file watcher left"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if !inOwnLimits(t) {
				return
			}
			setLimit := func(n string) { harness.Must(t, os.WriteFile("/proc/sys/user/max_inotify_"+name, []byte(n), 0)) }
			setLimit("0")
			shop := newShop(harness.New(t), "[servers.web]\ncommand = 'cat src/word; exec cat'\nwatch = ['src']\n")
			shop.Write("src/word", "first\n")
			shop.Thole("server", "start", "web", "--no-wait")
			w := shop.Window()
			w.Begin("thole/view/watch", api.ViewParams{View: api.ViewSessions})
			change := func(branch string, lines int) {
				shop.Git("checkout", "-qb", branch)
				shop.Write("src/word", strings.Repeat(branch+"\n", lines))
				harness.Await(t, "the branch, the counts and the restart", func() error {
					heard := w.Heard("thole/overview")
					all := strings.Join(heard[max(len(heard)-1, 0):], "") + shop.Thole("server", "logs", "web")
					for _, want := range []string{`"branch":"` + branch, fmt.Sprintf(`"added":%d`, lines), branch + "\n" + branch} {
						if !strings.Contains(all, want) {
							return fmt.Errorf("%q is not in %s", want, all)
						}
					}
					return nil
				})
			}
			change("polled", 2)
			harness.Contains(t, shop.Run("doctor").Stdout, cause, "fs.inotify.max_user_"+name)

			setLimit("1000")
			harness.Until(t, "the polling to end", func() bool {
				return !strings.Contains(fmt.Sprint(harness.MustCall(shop, api.DaemonStatus, api.None{}).Notes), "polls")
			})
			change("watched", 3)
		})
	}
}
