// Package boundary tests the security boundaries: other users cannot reach the daemon, an agent cannot
// reach other sessions, and untrusted text is never interpreted.
package boundary

import (
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"thole/test/harness"
)

// busy returns a daemon that has written every kind of file, with the most permissive umask, in folders
// that were open to everyone.
func busy(t *testing.T) *harness.Home {
	h := harness.New(t)
	for _, dir := range []string{"", "thole", "thole/run", "thole/data"} {
		harness.Must(t, os.MkdirAll(h.Path(dir), 0o755))
		harness.Must(t, os.Chmod(h.Path(dir), 0o755))
	}
	shop := h.Repo("shop", map[string]string{"thole.toml": "[tasks.say]\ncommand = 'echo private'\n[servers.web]\ncommand = 'echo private; cat'\n"})
	shop.MustExec("sh", "-c", `umask 0; thole new -- cat; thole task run say; thole server start web --no-wait; thole share thole.toml
		thole session new closed; thole session close closed; thole session new fix`)
	return shop
}

func TestEveryFileIsTheUsersAlone(t *testing.T) {
	t.Parallel()
	shop := busy(t)
	seen := map[string]bool{}
	for _, top := range []string{"run", "data"} {
		harness.Must(t, filepath.WalkDir(shop.Root+"/thole/"+top, func(path string, entry fs.DirEntry, err error) error {
			harness.Must(t, err)
			info, err := entry.Info()
			harness.Must(t, err)
			name := strings.TrimPrefix(path, shop.Root+"/thole/")
			seen[name] = true
			if info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has mode %v", name, info.Mode())
			}
			if name == "data/worktrees" || name == "data/trash" { // Below these, the modes are the project's.
				return fs.SkipDir
			}
			return nil
		}))
	}
	for _, name := range strings.Fields("run/daemon.sock run/keeper data/store.db-wal data/panes/1 data/runs data/servers data/shares data/configs data/trash") {
		if !seen[name] {
			t.Errorf("there is no %s to check", name)
		}
	}
}

// TestMain lets a copy of this program run as another user and print what it reads from a socket.
func TestMain(m *testing.M) {
	if socket := os.Getenv("THOLE_TEST_KNOCK"); socket != "" {
		conn, err := net.Dial("unix", socket)
		if err == nil {
			_, _ = io.Copy(os.Stdout, conn)
			os.Stdout.WriteString("hung up on")
			return
		}
		os.Stdout.WriteString(err.Error())
		return
	}
	os.Exit(m.Run())
}

func TestAnotherUserGetsNothing(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Log("only root can be another user; the modes are tested on their own")
		return
	}
	shop := busy(t)
	self, err := os.Executable()
	harness.Must(t, err)
	shop.MustExec("sh", "-c", `cp "$1/thole" "$3/thole-copy" && cp "$2" "$3/knock" && chmod 755 "$3/thole-copy" "$3/knock"`, "sh", harness.Bin(t), self, shop.Root)
	stranger := func(env, program string, args ...string) harness.Result {
		cmd := shop.In("/").With(env).Command(program, args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		return shop.Launch(cmd).Wait()
	}
	refused := func(why string) {
		t.Helper()
		for _, verb := range []string{"list", "session list", "capture 1", "daemon stop --force"} {
			r := stranger("A=1", shop.Root+"/thole-copy", strings.Fields(verb)...)
			if harness.Contains(t, r.Stderr, why); r.Code != 4 || r.Stdout != "" {
				t.Errorf("%s gives %+v", verb, r)
			}
		}
	}
	run := shop.Root + "/thole/run"
	knock := func(socket string) string {
		return stranger("THOLE_TEST_KNOCK="+run+"/"+socket, shop.Root+"/knock").Stdout
	}

	refused("permission denied")
	harness.Contains(t, knock("daemon.sock"), "permission denied")
	harness.Contains(t, knock("keeper"), "permission denied")
	harness.Contains(t, stranger("A=1", "cat", shop.Root+"/thole/data/store.db").Stderr, "Permission denied")

	// Even if the files are made readable by mistake and the token leaks, each end checks the other's user id.
	shop.MustExec("chmod", "-R", "a+rwX", run)
	refused("each user runs their own daemon")
	harness.Contains(t, knock("daemon.sock"), "is user 65534", "hung up on")
	if got := knock("keeper"); got != "hung up on" {
		t.Errorf("the keeper gives %q", got)
	}
	harness.Contains(t, shop.Thole("list"), "cat")
}
