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

// A Host is a second home behind a real sshd on loopback. Its own methods act as a user who sits there.
type Host struct {
	*Home
	*Network
	// Name is its alias in the scratch ssh config, and its name as a host.
	Name string
	// Near is the home that reaches it.
	Near *Home
}

// AddHost is [Home.SSHHost] with Thole installed there and `thole host add` done.
func (h *Home) AddHost(name string) *Host {
	h.T.Helper()
	host := h.SSHHost(name)
	host.Install()
	h.Thole("host", "add", name, name)
	return host
}

// SSHHost makes a machine that this home's ssh logs in to with no question. Nothing of the real ~/.ssh
// is read. A daemon that already runs here is restarted the first time, to find the scratch config.
func (h *Home) SSHHost(name string) *Host {
	h.T.Helper()
	h.scratchSSH()
	far := New(h.T)
	account, err := user.Current()
	Must(h.T, err)
	far.MustExec("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", far.Root+"/host_key")
	far.Write("authorized_keys", h.Read(h.Root+"/ssh/key.pub"))
	config := far.Write("sshd_config", fmt.Sprintf(`HostKey %[1]s/host_key
AuthorizedKeysFile %[1]s/authorized_keys
SetEnv HOME=%[1]s/home THOLE_HOME=%[1]s/thole PATH=/usr/bin:/bin LANG=C.UTF-8 DBUS_SESSION_BUS_ADDRESS=unix:path=%[1]s/bus
AuthenticationMethods publickey
PermitUserRC no
StrictModes no
PrintMotd no
LogLevel ERROR
`, far.Root))
	network := listen(h.T, func() *exec.Cmd { return far.Command("sshd", "-i", "-E", far.Root+"/sshd.log", "-f", config) })
	h.Write(h.Root+"/ssh/hosts/"+name, fmt.Sprintf("Host %[1]s\n HostName 127.0.0.1\n Port %[2]d\n User %[3]s\n HostKeyAlias %[1]s\n UserKnownHostsFile %[4]s/known_hosts\n",
		name, network.listener.Addr().(*net.TCPAddr).Port, account.Username, far.Root))
	far.Write("known_hosts", name+" "+far.Read("host_key.pub"))
	return &Host{Home: far, Network: network, Name: name, Near: h}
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

// Install puts the programs where a copy of them would go, without the time that one takes.
func (host *Host) Install() {
	host.T.Helper()
	bin := host.Root + "/home/.local/bin"
	Must(host.T, os.MkdirAll(bin, 0o755))
	Must(host.T, os.Symlink(Bin(host.T)+"/thole", bin+"/thole"))
}

// AwaitOnline returns the host as the near daemon has it, once it is online or else offline.
func (host *Host) AwaitOnline(online bool) (state api.Host) {
	host.T.Helper()
	Await(host.T, fmt.Sprint(host.Name, " to be online: ", online), func() error {
		hosts := MustCall(host.Near, api.HostList, api.None{})
		if i := slices.IndexFunc(hosts, func(h api.Host) bool { return h.Name == host.Name && h.Online == online }); i >= 0 {
			state = hosts[i]
			return nil
		}
		log, _ := os.ReadFile(host.Root + "/sshd.log")
		return fmt.Errorf("the hosts are %+v, and sshd says: %s", hosts, strings.TrimSpace(string(log)))
	})
	return state
}

// AwaitWindow returns once a window that has just connected to the near daemon counts on the host.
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
