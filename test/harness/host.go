package harness

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/text"
)

// A Host is a second home behind a real sshd on loopback. Its Home methods act as a user on that machine.
type Host struct {
	*Home
	*Network
	// Name is its alias in the scratch ssh config, and its name as a host.
	Name string
	// Local is the local home, which connects to this host.
	Local *Home
}

// AddHost is [Home.SSHHost] with Thole installed there and `thole host add` done.
func (h *Home) AddHost(name string) *Host {
	h.T.Helper()
	host := h.SSHHost(name)
	host.Install()
	h.Thole("host", "add", name, name)
	return host
}

// SSHHost makes a machine that this home's ssh logs in to without a prompt. The real ~/.ssh is never
// read. The first call restarts a running local daemon, so that it finds the scratch config.
func (h *Home) SSHHost(name string) *Host {
	h.T.Helper()
	h.scratchSSH()
	remote := New(h.T)
	account, err := user.Current()
	Must(h.T, err)
	remote.MustExec("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", remote.Root+"/host_key")
	remote.Write("authorized_keys", h.Read(h.Root+"/ssh/key.pub"))
	config := remote.Write("sshd_config", fmt.Sprintf(`HostKey %[1]s/host_key
AuthorizedKeysFile %[1]s/authorized_keys
SetEnv HOME=%[1]s/home THOLE_HOME=%[1]s/thole PATH=/usr/bin:/bin LANG=C.UTF-8 DBUS_SESSION_BUS_ADDRESS=unix:path=%[1]s/bus
AuthenticationMethods publickey
PermitUserRC no
StrictModes no
PrintMotd no
LogLevel ERROR
`, remote.Root))
	network := listen(h.T, func() *exec.Cmd { return remote.Command("sshd", "-i", "-E", remote.Root+"/sshd.log", "-f", config) })
	h.Write(h.Root+"/ssh/hosts/"+name, fmt.Sprintf("Host %[1]s\n HostName 127.0.0.1\n Port %[2]d\n User %[3]s\n HostKeyAlias %[1]s\n UserKnownHostsFile %[4]s/known_hosts\n",
		name, network.listener.Addr().(*net.TCPAddr).Port, account.Username, remote.Root))
	remote.Write("known_hosts", name+" "+remote.Read("host_key.pub"))
	return &Host{Home: remote, Network: network, Name: name, Local: h}
}

// SSH returns the path of the ssh that knows only this home's hosts.
func (h *Home) SSH() string { return h.Root + "/ssh/bin/ssh" }

// scratchSSH puts [Home.SSH] on the login shell's PATH. OpenSSH finds its config by the account, not by HOME.
func (h *Home) scratchSSH() {
	h.T.Helper()
	if _, err := os.Stat(h.SSH()); err == nil {
		return
	}
	dir := h.Root + "/ssh"
	h.Write(dir+"/config", fmt.Sprintf("Include %[1]s/hosts/*\nHost *\n IdentityFile %[1]s/key\n IdentitiesOnly yes\n IdentityAgent none\n"+
		" UserKnownHostsFile /dev/null\n GlobalKnownHostsFile /dev/null\n", dir))
	h.Write(h.SSH(), fmt.Sprintf("#!/bin/sh\nexec %s -F %s/config \"$@\"\n", text.ShellWord(h.Command("ssh").Path), dir))
	h.MustExec("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", dir+"/key")
	profile := environ.Get(h.Env, "HOME") + "/.profile"
	h.Write(profile, h.Read(profile)+"export PATH="+dir+"/bin:$PATH\n")
	if h.Run("daemon", "status").Code == 0 {
		h.Thole("daemon", "restart")
	}
}

// Install makes the programs available where Thole would copy them, without spending the time to copy.
func (host *Host) Install() {
	host.T.Helper()
	bin := host.Root + "/home/.local/bin"
	Must(host.T, os.MkdirAll(bin, 0o755))
	Must(host.T, os.Symlink(Bin(host.T)+"/thole", bin+"/thole"))
}

// AwaitOnline waits until the local daemon lists the host as online, or as offline, and returns that entry.
func (host *Host) AwaitOnline(online bool) (state api.Host) {
	host.T.Helper()
	Await(host.T, fmt.Sprint(host.Name, " to be online: ", online), func() error {
		hosts := MustCall(host.Local, api.HostList, api.None{})
		if i := slices.IndexFunc(hosts, func(h api.Host) bool { return h.Name == host.Name && h.Online == online }); i >= 0 {
			state = hosts[i]
			return nil
		}
		log, _ := os.ReadFile(host.Root + "/sshd.log")
		return fmt.Errorf("the hosts are %+v, and sshd says: %s", hosts, strings.TrimSpace(string(log)))
	})
	return state
}

// AwaitWindow waits until the host knows of a window that has just connected to the local daemon.
func (host *Host) AwaitWindow() {
	host.T.Helper()
	Until(host.T, "the window to count on "+host.Name, func() bool {
		return MustCall(host.Home, api.DaemonStatus, api.None{}).Windows > 0 &&
			MustCall(host.Home, api.SessionInfo, api.Target{Session: host.firstSession()}).Screen != nil
	})
}

// firstSession returns the folder of a session that is open, or else the working directory.
func (host *Host) firstSession() string {
	if sessions := MustCall(host.Home, api.SessionList, api.None{}); len(sessions) > 0 {
		return sessions[0].Dir
	}
	return host.Dir
}
