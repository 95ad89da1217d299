package remote

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestAddCopiesTholeAndTheHostIsRemembered(t *testing.T) {
	t.Parallel()
	laptop := harness.New(t)
	box := laptop.SSHHost("box")
	// The account's shell may print as it starts, with or without a last newline.
	box.Write("home/.bashrc", "echo Welcome; printf 'no newline'\n")

	added := laptop.Run("host", "add", "box", "box")
	equal(t, "the outcome of "+added.Stderr, added.Stdout, "box is online.\n")
	harness.Contains(t, added.Stderr, "Copying Thole "+api.Version)
	equal(t, "the host's ~/.local/bin", box.MustExec("ls", "-A", "home/.local/bin"), "thole\ntholed")
	equal(t, "the list", laptop.Thole("host", "list"), "box\tbox\tonline\t-")
	harness.Lacks(t, laptop.Run("host", "add", "box", "box").Stderr, "Copying")
	harness.Contains(t, laptop.Fails(1, "host", "add", "box", "other"), "box is already box")

	pane := laptop.Thole("new", "--host", "box:~", "--", "sh", "-c", "pwd; cat")
	laptop.Thole("daemon", "restart")
	laptop.Thole("wait", pane, "--text", "^"+box.Root+"/home$")

	laptop.Thole("host", "remove", "box")
	equal(t, "the list", laptop.Thole("host", "list"), "")
	harness.Contains(t, laptop.Fails(1, "capture", pane), `no host is called "box"`)
	harness.Contains(t, box.Thole("list"), "200x50")
	laptop.Thole("daemon", "restart")
	equal(t, "the list after a restart", laptop.Thole("host", "list"), "")
}

// elsewhere makes the host's uname report another platform, and returns the name of that platform's archive.
func elsewhere(box *harness.Host) (archive string) {
	uname, platform := "Darwin arm64", "darwin_arm64"
	if runtime.GOOS == "darwin" {
		uname, platform = "Linux x86_64", "linux_amd64"
	}
	box.Write("platform/uname", "#!/bin/sh\necho "+uname+"\n")
	box.Write("sshd_config", strings.Replace(box.Read("sshd_config"), " PATH=", " PATH="+box.Root+"/platform:", 1))
	return "thole_" + api.Version + "_" + platform
}

func TestAnOldTholeOnAnotherPlatformIsReplacedFromAnArchive(t *testing.T) {
	t.Parallel()
	laptop := harness.New(t)
	box := laptop.SSHHost("box")
	name := elsewhere(box)
	old := fmt.Sprintf("#!/bin/sh\necho %s 0.0.1 %d; exec cat >/dev/null\n", api.LinkMark, api.Protocol-1)
	box.Write("home/.local/bin/thole", old)
	pane := box.Thole("new", "--", "cat")
	before := harness.MustCall(box.Home, api.DaemonStatus, api.None{}).PID

	laptop.Write("dist/readme", "")
	harness.Contains(t, laptop.Fails(1, "host", "add", "box", "box", "--archives", "dist"), name+".tar.gz", "make dist")
	laptop.Write("dist/"+name+".tar.gz", "not an archive")
	harness.Contains(t, laptop.Fails(1, "host", "add", "box", "box", "--archives", "dist"), "copying Thole there", "tar")
	equal(t, "the old program", box.Read("home/.local/bin/thole"), old)
	equal(t, "the list", laptop.Thole("host", "list"), "")

	for _, program := range []string{"thole", "tholed"} {
		laptop.Write(name+"/"+program, "#!/bin/sh\nexec "+harness.Bin(t)+"/"+program+" \"$@\"\n")
	}
	laptop.MustExec("tar", "-czf", "dist/"+name+".tar.gz", name)
	laptop.Thole("host", "add", "box", "box", "--archives", "dist")
	equal(t, "the host's ~/.local/bin", box.MustExec("ls", "-A", "home/.local/bin"), "thole\ntholed")
	if harness.MustCall(box.Home, api.DaemonStatus, api.None{}).PID == before {
		t.Errorf("the old daemon still runs")
	}
	harness.Contains(t, laptop.Thole("list"), "box:"+pane+"\t")
}

func TestSSHsOwnRefusalsAreShown(t *testing.T) {
	t.Parallel()
	laptop := harness.New(t)
	box := laptop.SSHHost("box")
	box.Install()
	refused := func(file, content, message string) {
		t.Helper()
		was := box.Read(file)
		box.Write(file, content)
		harness.Contains(t, laptop.Fails(1, "host", "add", "box", "box"), message)
		equal(t, file, box.Read(file), content)
		box.Write(file, was)
	}
	refused("known_hosts", "", "Host key verification failed.")
	refused("known_hosts", "box "+laptop.Read("ssh/key.pub"), "REMOTE HOST IDENTIFICATION HAS CHANGED")
	refused("authorized_keys", "", "Permission denied (publickey).")
	refused("sshd_config", strings.Replace(box.Read("sshd_config"), "Methods publickey", "Methods password", 1), "Permission denied (password).")
	harness.Contains(t, laptop.Fails(2, "host", "add", "box", "--", "-oProxyCommand=true"), "no ssh destination")
	equal(t, "the list", laptop.Thole("host", "list"), "")

	// When a host starts to refuse logins, the error is shown. Adding the host again retries at once.
	laptop.Thole("host", "add", "box", "box")
	harness.Must(t, os.Rename(box.Path("authorized_keys"), box.Path("keys")))
	box.Cut()
	box.Mend()
	harness.Until(t, "the refusal", func() bool { return strings.Contains(laptop.Thole("host", "list"), "Permission denied") })
	harness.Must(t, os.Rename(box.Path("keys"), box.Path("authorized_keys")))
	laptop.Thole("host", "add", "box", "box")
}

func TestTheUsersSSHConfigIsUsedButForwardsNothing(t *testing.T) {
	t.Parallel()
	laptop := harness.New(t)
	gate, box := laptop.SSHHost("gate"), laptop.SSHHost("box")
	box.Install()
	forwarded := box.Path("forwarded.sock")
	laptop.Write("ssh/hosts/box", laptop.Read("ssh/hosts/box")+" ProxyJump gate\n RequestTTY force\n RemoteCommand false\n"+
		" RemoteForward "+forwarded+" "+laptop.Path("nothing.sock")+"\n")

	known := gate.Read("known_hosts")
	gate.Write("known_hosts", "")
	harness.Contains(t, laptop.Fails(1, "host", "add", "box", "box"), "Host key verification failed.")
	gate.Write("known_hosts", known)
	laptop.Thole("host", "add", "box", "box")
	if _, err := os.Stat(forwarded); err == nil {
		t.Errorf("the config's forward was made")
	}
	gate.Cut()
	box.AwaitOnline(false)
}

func TestAnOpenControlMasterIsUsed(t *testing.T) {
	t.Parallel()
	laptop := harness.New(t)
	box := laptop.SSHHost("box")
	box.Install()
	laptop.Write("ssh/hosts/box", laptop.Read("ssh/hosts/box")+" ControlMaster auto\n ControlPath "+laptop.Path("master")+"\n")
	laptop.Launch(laptop.Command(laptop.SSH(), "box", "echo in; cat")).AwaitOutput("in")
	box.Write("authorized_keys", "")
	laptop.Thole("host", "add", "box", "box")
	harness.Contains(t, laptop.Thole("session", "info", "box:~"), box.Root+"/home")

	w := window(box)
	laptop.Thole("host", "remove", "box")
	awaitEvent(t, w, `"host.removed"`)
	harness.Until(t, "the host to lose the window", func() bool { return harness.MustCall(box.Home, api.DaemonStatus, api.None{}).Windows == 0 })
}
